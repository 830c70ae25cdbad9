/* Reads that take several queries: a port's counters, and who a node is.
 *
 * Fill in the first fields, start the read, and call mad_run(). `done` is called once, from there,
 * and may start the read again. A read has one query in flight at a time, and must stay in place
 * until it is done or its local port is closed. */
#ifndef MAD_READ_H
#define MAD_READ_H

#include "mad/decode.h"
#include "mad/transport.h"

enum mad_group {
    MAD_READ_ERRORS = 1 << 0, /* with the transmit wait */
    MAD_READ_TRAFFIC = 1 << 1,
    MAD_READ_FEC = 1 << 2,
};

struct mad_counter_read {
    struct mad_query query; /* the read's own */

    struct mad_port *via;
    uint16_t lid; /* the local port's own, to read that */
    uint8_t port;
    unsigned groups; /* of enum mad_group; values of other groups may come along */
    void (*done)(struct mad_counter_read *read);
    void *owner;

    /* Asked for while zero, so keep them from read to read. Zero `fec` when the link retrains. */
    struct mad_abilities abilities;
    enum mad_fec fec;

    /* The first failure; FEC's is kept apart. What was read before a timeout, or around a
     * refusal, is still given. */
    enum mad_status status, fec_status;
    uint64_t began, ended;                         /* around the queries for errors and traffic */
    struct plugin_value values[MAD_COUNTER_COUNT]; /* readings, or absent */
};

/* Errors and traffic take two queries, or one where errors have 64 bits. FEC takes one more. */
void mad_read_counters(struct mad_counter_read *read);

struct mad_node_read {
    struct mad_query query; /* the read's own */

    struct mad_port *via;
    struct mad_address to;
    void (*done)(struct mad_node_read *read);
    void *owner;

    enum mad_status status; /* the rest holds only if it is MAD_OK */
    struct mad_node_info info;
    char description[MAD_DESCRIPTION_SIZE]; /* any bytes */
};

void mad_read_node(struct mad_node_read *read);

#endif
