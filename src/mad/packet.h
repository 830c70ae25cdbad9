/* A query as a packet, and the check of a packet that claims to answer it. */
#ifndef MAD_PACKET_H
#define MAD_PACKET_H

#include "mad/transport.h"

enum mad_verdict {
    MAD_REPLY_GOOD,
    MAD_REPLY_BUSY,
    MAD_REPLY_UNSUPPORTED, /* it does not know the class, the method or the attribute */
    MAD_REPLY_FAILED,      /* any other error */
    MAD_REPLY_ODD,         /* short, or not what was asked for */
};

bool mad_is_subnet_attribute(enum mad_attribute attribute);

/* Fills MAD_PACKET_SIZE bytes and returns the LID to send them to, or 0 for a bad address. */
uint16_t mad_packet_build(uint8_t *packet, const struct mad_query *query, uint64_t m_key);

/* The id of the query that an event is about; 0 if it is too short to say. */
uint32_t mad_packet_id(struct mad_event *event);

enum mad_verdict mad_packet_check(struct mad_event *event, const struct mad_query *query);
/* The attribute or the register in a good reply. */
const uint8_t *mad_packet_data(const struct mad_event *event, const struct mad_query *query);

#endif
