/* A port as MADs show it, with its peer and its subnet manager.
 *
 * Each query has one try, and a node that ignores a subnet query is asked no other: it may want an
 * M_Key, and then counts a violation and sends a trap for each. */
#include <errno.h>
#include <infiniband/mad.h>
#include <stdlib.h>
#include <string.h>

#include "bundle/source.h"
#include "mad/read.h"
#include "topology/topology.h"

enum { M_KEY_OFFSET = 24, KEY_SIZE = 8, FULL_MEMBER = 0x8000 };

#define AT(offset) (MAD_DATA_OFFSET + (offset))

static const struct source_attribute ATTRIBUTES[] = {
    {"NodeInfo", IB_ATTR_NODE_INFO, true, .guids = {AT(4), AT(12), AT(20)}},
    {"NodeDescription", IB_ATTR_NODE_DESC, .subnet = true},
    {"PortInfo", IB_ATTR_PORT_INFO, true, .guids = {AT(8)}, .key = AT(0)},
    {"PortInfoExtended", IB_ATTR_PORT_INFO_EXT, .subnet = true},
    {"SMInfo", IB_ATTR_SMINFO, true, .guids = {AT(0)}, .key = AT(8)},
    {"ClassPortInfo", CLASS_PORT_INFO, .guids = {AT(16), AT(48)}},
    {"PortCounters", .id = IB_GSI_PORT_COUNTERS},
    {"PortCountersExtended", .id = IB_GSI_PORT_COUNTERS_EXT},
    {"PortExtendedSpeedsCounters", .id = IB_GSI_PORT_EXT_SPEEDS_COUNTERS},
};

static const char *const COUNTER_FILES[] = {MAD_ERRORS(MAD_ERROR_FILE) "port_xmit_wait",
                                            "port_xmit_data",
                                            "port_rcv_data",
                                            "port_xmit_packets",
                                            "port_rcv_packets",
                                            "unicast_xmit_packets",
                                            "unicast_rcv_packets",
                                            "multicast_xmit_packets",
                                            "multicast_rcv_packets"};

/* It stands between the transport and the wire, to keep whole packets, refusals too. */
static struct {
    const struct source_port *port;
    const char *node; /* that is being asked */
    void (*receive)(struct mad_wire *wire, uint64_t deadline, struct mad_event *event);
} tap;

struct exchange {
    struct mad_query query;
    struct mad_transport *transport;
    enum mad_status status;
    uint8_t data[MAD_SUBNET_DATA_SIZE];
};

const struct source_attribute *source_attribute_of(const uint8_t *packet) {
    uint32_t id = mad_get_field((void *)packet, 0, IB_MAD_ATTRID_F);
    bool subnet = mad_get_field((void *)packet, 0, IB_MAD_MGMTCLASS_F) != IB_PERFORMANCE_CLASS;
    for (size_t i = 0; i < PLUGIN_COUNT(ATTRIBUTES); i++)
        if (ATTRIBUTES[i].id == id && ATTRIBUTES[i].subnet == subnet)
            return &ATTRIBUTES[i];
    return NULL;
}

static struct path folder_of(const char *node) {
    return files_path("mad/%s/%u/%s", tap.port->device, tap.port->number, node);
}

static void receive_and_keep(struct mad_wire *wire, uint64_t deadline, struct mad_event *event) {
    tap.receive(wire, deadline, event);
    if (event->kind != MAD_EVENT_REPLY || event->length != MAD_PACKET_SIZE)
        return;
    const struct source_attribute *attribute = source_attribute_of(event->packet);
    if (!attribute)
        return;
    char packet[MAD_PACKET_SIZE];
    memcpy(packet, event->packet, sizeof packet);
    memset(packet + M_KEY_OFFSET, 0, KEY_SIZE);
    if (attribute->key)
        memset(packet + attribute->key, 0, KEY_SIZE);
    worker_add(tap.port->worker,
               files_path("%s/%s", folder_of(tap.node).text, attribute->name).text,
               (struct entry){ENTRY_FILE, packet, sizeof packet});
}

static bool turn_to(const char *node) {
    tap.node = node;
    return worker_begin(tap.port->worker, folder_of(node).text);
}

static void take_answer(struct mad_query *query, enum mad_status status, const uint8_t *data) {
    struct exchange *exchange = (struct exchange *)query;
    exchange->status = status;
    if (data)
        memcpy(exchange->data, data, sizeof exchange->data);
}

static bool ask(struct exchange *exchange, const char *node, enum mad_attribute attribute) {
    exchange->status = MAD_TIMED_OUT;
    if (!turn_to(node))
        return false;
    exchange->query.attribute = attribute;
    exchange->query.done = take_answer;
    mad_get(&exchange->query);
    mad_run(exchange->transport, UINT64_MAX);
    if (exchange->status == MAD_TIMED_OUT)
        worker_add_problem(
            tap.port->worker, folder_of(node).text,
            attribute == MAD_SM_INFO
                ? "no subnet manager answers at the port's SM LID"
                : "a subnet query timed out; if the subnet has an M_Key, give --m-key-file");
    return exchange->status == MAD_OK;
}

/* Leaves the node's PortInfo in `data`. */
static bool ask_node(struct exchange *exchange, const char *node, struct mad_address to) {
    exchange->query.to = to;
    if (!ask(exchange, node, MAD_NODE_INFO))
        return false;
    exchange->query.port = mad_decode_node_info(exchange->data).local_port;
    ask(exchange, node, MAD_NODE_DESCRIPTION);
    return ask(exchange, node, MAD_PORT_INFO);
}

static void set_link(json_t *values, struct mad_port_info info) {
    source_set_number(values, "state", info.state);
    source_set_number(values, "phys_state", info.physical_state);
    source_set_number(values, "lid", info.lid);
    if (info.physical_state == TOPOLOGY_PHYSICAL_LINK_UP && info.lanes && info.speed)
        json_object_set_new(values, "rate", json_sprintf("%uX %s", info.lanes, info.speed));
}

/* Returns whether the local port answered. */
static bool ask_subnet(struct exchange *exchange, json_t *values) {
    if (!ask_node(exchange, "local", (struct mad_address){0}))
        return false;
    struct mad_port_info info = mad_decode_port_info(exchange->data, exchange->data);
    set_link(values, info);
    struct mad_address peer = {.hops = 1, .path = {(uint8_t)tap.port->number}};
    if (info.physical_state != TOPOLOGY_PHYSICAL_LINK_UP || !ask_node(exchange, "peer", peer))
        return true;
    exchange->query.to = (struct mad_address){.lid = info.master_sm_lid};
    if (info.state == TOPOLOGY_ACTIVE && info.master_sm_lid)
        ask(exchange, "manager", MAD_SM_INFO);
    return true;
}

static void counters_read(struct mad_counter_read *read) {
    (void)read;
}

static unsigned long number_in(const char *file) {
    return strtoul(files_copied(tap.port->worker, tap.port->folder.text, file).text, NULL, 0);
}

/* The FEC mode takes a subnet query. */
static const char *ask_counters(struct exchange *exchange, bool with_fec, json_t *values) {
    unsigned long lid = number_in("lid"), first_key = number_in("pkeys/0");
    if (number_in("state") != TOPOLOGY_ACTIVE || !lid || lid > UINT16_MAX)
        return "counters are not asked for, as the port is not active";
    if (first_key && !(first_key & FULL_MEMBER))
        return "counters are not asked for, as that would count a P_Key violation";
    if (!turn_to("counters"))
        return "a query hangs";
    struct mad_counter_read read = {.via = exchange->query.via,
                                    .lid = (uint16_t)lid,
                                    .port = (uint8_t)tap.port->number,
                                    .groups = MAD_READ_ERRORS | MAD_READ_TRAFFIC |
                                              (with_fec ? MAD_READ_FEC : 0),
                                    .done = counters_read};
    mad_read_counters(&read);
    mad_run(exchange->transport, UINT64_MAX);
    for (size_t i = 0; i < PLUGIN_COUNT(COUNTER_FILES); i++)
        if (read.values[i].kind == PLUGIN_VALUE_READING)
            source_set_number(values, files_path("counters/%s", COUNTER_FILES[i]).text,
                              read.values[i].count);
    return read.status == MAD_OK ? NULL : mad_status_text(read.status);
}

const char *source_mad(const struct source_port *port, json_t *values) {
    struct mad_wire *wire = mad_wire_umad();
    tap.port = port;
    tap.receive = wire->receive;
    wire->receive = receive_and_keep;
    if (!turn_to("umad")) {
        wire->destroy(wire);
        return "opening the port hangs";
    }
    struct mad_options options = {
        .timeout = port->worker->timeout / 4, .tries = 1, .m_key = port->worker->m_key};
    struct exchange exchange = {.transport = mad_transport_new(wire, options)};
    exchange.query.via = mad_port_open(exchange.transport, port->device, port->number);
    const char *failure = exchange.query.via ? NULL : strerror(errno);
    if (exchange.query.via) {
        bool answered = ask_subnet(&exchange, values);
        failure = ask_counters(&exchange, answered, values);
        failure = failure || answered ? failure : "subnet queries are not answered";
    }
    mad_transport_free(exchange.transport);
    return failure;
}
