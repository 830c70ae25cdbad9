/* Lays out Get requests, and checks the headers of replies. */
#include "mad/packet.h"

#include <infiniband/mad.h>
#include <string.h>

#define HEADER_SIZE 24
#define STATUS_CODE 0x1c
#define PERMISSIVE_LID 0xffff
#define FIRST_MULTICAST_LID 0xc000

static const struct {
    uint16_t id;
    bool subnet, of_a_port;
} attributes[MAD_ATTRIBUTE_COUNT] = {
    [MAD_CLASS_PORT_INFO] = {CLASS_PORT_INFO, false, false},
    [MAD_PORT_COUNTERS] = {IB_GSI_PORT_COUNTERS, false, true},
    [MAD_PORT_COUNTERS_EXTENDED] = {IB_GSI_PORT_COUNTERS_EXT, false, true},
    [MAD_EXTENDED_SPEEDS_COUNTERS] = {IB_GSI_PORT_EXT_SPEEDS_COUNTERS, false, true},
    [MAD_NODE_INFO] = {IB_ATTR_NODE_INFO, true, false},
    [MAD_NODE_DESCRIPTION] = {IB_ATTR_NODE_DESC, true, false},
    [MAD_PORT_INFO] = {IB_ATTR_PORT_INFO, true, true},
    [MAD_PORT_INFO_EXTENDED] = {IB_ATTR_PORT_INFO_EXT, true, true},
    [MAD_VENDOR_PORT_INFO] = {IB_ATTR_MLNX_EXT_PORT_INFO, true, true},
    [MAD_SM_INFO] = {IB_ATTR_SMINFO, true, false},
    [MAD_LINEAR_FORWARDING_TABLE] = {IB_ATTR_LINEARFORWTBL, true, false},
};

bool mad_is_subnet_attribute(enum mad_attribute attribute) {
    return attributes[attribute].subnet;
}

static uint32_t class_of(const struct mad_query *query) {
    if (query->attribute == MAD_REGISTER)
        return MAD_REGISTER_CLASS;
    if (!attributes[query->attribute].subnet)
        return IB_PERFORMANCE_CLASS;
    return query->to.lid ? IB_SMI_CLASS : IB_SMI_DIRECT_CLASS;
}

static uint16_t add_route(uint8_t *packet, const struct mad_address *to) {
    if (to->hops > MAD_MAX_HOPS)
        return 0;
    uint8_t path[IB_SUBNET_PATH_HOPS_MAX] = {0};
    memcpy(path + 1, to->path, to->hops);
    mad_set_array(packet, 0, IB_DRSMP_PATH_F, path);
    mad_set_field(packet, 0, IB_DRSMP_HOPCNT_F, to->hops);
    mad_set_field(packet, 0, IB_DRSMP_DRSLID_F, PERMISSIVE_LID);
    mad_set_field(packet, 0, IB_DRSMP_DRDLID_F, PERMISSIVE_LID);
    return PERMISSIVE_LID;
}

uint16_t mad_packet_build(uint8_t *packet, const struct mad_query *query, uint64_t m_key) {
    uint8_t port = attributes[query->attribute].of_a_port ? query->port : 0;
    memset(packet, 0, MAD_PACKET_SIZE);
    mad_set_field(packet, 0, IB_MAD_BASEVER_F, 1);
    mad_set_field(packet, 0, IB_MAD_MGMTCLASS_F, class_of(query));
    mad_set_field(packet, 0, IB_MAD_CLASSVER_F, 1);
    mad_set_field(packet, 0, IB_MAD_METHOD_F, IB_MAD_METHOD_GET);
    mad_set_field64(packet, 0, IB_MAD_TRID_F, query->id);
    mad_set_field(packet, 0, IB_MAD_ATTRID_F, attributes[query->attribute].id);
    if (query->attribute == MAD_REGISTER) {
        mad_register_build(packet, query->request);
    } else if (attributes[query->attribute].subnet) {
        bool by_block = query->attribute == MAD_LINEAR_FORWARDING_TABLE;
        mad_set_field(packet, 0, IB_MAD_ATTRMOD_F, by_block ? query->block : port);
        mad_set_field64(packet, 0, IB_MAD_MKEY_F, m_key);
    } else {
        mad_set_field(packet, MAD_DATA_OFFSET, IB_PC_PORT_SELECT_F, port);
    }
    if (class_of(query) == IB_SMI_DIRECT_CLASS)
        return add_route(packet, &query->to);
    return query->to.lid < FIRST_MULTICAST_LID ? query->to.lid : 0;
}

uint32_t mad_packet_id(struct mad_event *event) {
    /* The kernel keeps the high half for itself. */
    return event->length < HEADER_SIZE ? 0
                                       : (uint32_t)mad_get_field64(event->packet, 0, IB_MAD_TRID_F);
}

enum mad_verdict mad_packet_check(struct mad_event *event, const struct mad_query *query) {
    uint8_t *packet = event->packet;
    if (event->length < MAD_PACKET_SIZE || !mad_get_field(packet, 0, IB_MAD_RESPONSE_F) ||
        mad_get_field(packet, 0, IB_MAD_MGMTCLASS_F) != class_of(query))
        return MAD_REPLY_ODD;
    /* This field leaves out the top bit, which is a directed route's direction. */
    uint32_t status = mad_get_field(packet, 0, IB_DRSMP_STATUS_F);
    if (status == IB_MAD_STS_BUSY)
        return MAD_REPLY_BUSY;
    uint32_t code = status & STATUS_CODE;
    if (status != IB_MAD_STS_OK)
        return code && code != IB_MAD_STS_INV_ATTR_VALUE ? MAD_REPLY_UNSUPPORTED : MAD_REPLY_FAILED;
    bool as_asked = query->attribute == MAD_REGISTER ? mad_register_matches(packet, query->request)
                                                     : mad_get_field(packet, 0, IB_MAD_ATTRID_F) ==
                                                           attributes[query->attribute].id;
    return as_asked ? MAD_REPLY_GOOD : MAD_REPLY_ODD;
}

const uint8_t *mad_packet_data(const struct mad_event *event, const struct mad_query *query) {
    return event->packet +
           (query->attribute == MAD_REGISTER ? MAD_REGISTER_OFFSET : MAD_DATA_OFFSET);
}
