/* Feeds arbitrary replies to reads in progress. Every read must end, once, with sound values.
 *
 * The input is a run of events: a byte of the flags below, a length, and that many bytes, which
 * overwrite a true reply from its status on, or from its start. */
#include <stdlib.h>
#include <string.h>

#include "mad/read.h"

enum { WHOLE = 1, EXPIRED = 2, SHORT = 4, DATA_ONLY = 8, BROKEN = 16, SILENT = 32 };

struct script {
    struct mad_wire wire;
    const uint8_t *next, *end;
    uint8_t request[MAD_PACKET_SIZE];
    uint64_t now;
};

static unsigned pending;

static void require(bool holds) {
    if (!holds)
        abort();
}

static int open_port(struct mad_wire *wire, const char *device, unsigned port) {
    (void)wire, (void)device, (void)port;
    return 0;
}

static void close_port(struct mad_wire *wire, int handle) {
    (void)wire, (void)handle;
}

static bool send_packet(struct mad_wire *wire, int handle, uint16_t lid, const uint8_t *packet,
                        uint64_t timeout) {
    (void)handle, (void)lid, (void)timeout;
    require(packet[3] == 1); /* Get */
    memcpy(((struct script *)wire)->request, packet, MAD_PACKET_SIZE);
    return true;
}

static uint8_t take(struct script *script, uint8_t fallback) {
    return script->next < script->end ? *script->next++ : fallback;
}

static void receive(struct mad_wire *wire, uint64_t deadline, struct mad_event *event) {
    struct script *script = (struct script *)wire;
    uint8_t flags = take(script, SILENT), length = take(script, 0);
    *event = (struct mad_event){.kind = flags & EXPIRED ? MAD_EVENT_EXPIRED : MAD_EVENT_REPLY,
                                .length = flags & SHORT ? length : MAD_PACKET_SIZE};
    if (flags & (SILENT | BROKEN)) {
        event->kind = flags & SILENT ? MAD_EVENT_NONE : MAD_EVENT_BROKEN;
        script->now = deadline;
        return;
    }
    memcpy(event->packet, script->request, MAD_PACKET_SIZE);
    event->packet[3] |= 0x80;
    size_t first = flags & WHOLE ? 0 : flags & DATA_ONLY ? MAD_DATA_OFFSET : 4;
    for (size_t i = first; i < first + length && i < MAD_PACKET_SIZE; i++)
        event->packet[i] = take(script, 0);
}

static uint64_t read_clock(struct mad_wire *wire) {
    return ((struct script *)wire)->now;
}

static void destroy(struct mad_wire *wire) {
    (void)wire;
}

static void check_counters(struct mad_counter_read *read) {
    pending--;
    require(read->began <= read->ended);
    for (const struct plugin_value *value = read->values; value < read->values + MAD_COUNTER_COUNT;
         value++)
        require(value->kind == PLUGIN_VALUE_ABSENT || value->format.bits == 64 ||
                value->count >> value->format.bits == 0);
}

static void check_node(struct mad_node_read *read) {
    pending--;
    require(strlen(read->description) < MAD_DESCRIPTION_SIZE);
}

static void check_port(struct mad_query *query, enum mad_status status, const uint8_t *data) {
    (void)query;
    pending--;
    require(status != MAD_OK || mad_decode_port_info(data, data).lanes <= 12);
    require(status != MAD_OK || mad_decode_sm_info(data).priority <= 15);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct script script = {
        .wire = {open_port, close_port, send_packet, receive, read_clock, destroy},
        .next = data,
        .end = data + size,
        .now = 1};
    struct mad_transport *transport = mad_transport_new(&script.wire, (struct mad_options){0});
    struct mad_port *via = mad_port_open(transport, NULL, 0);
    struct mad_counter_read counters = {
        .via = via, .lid = 2, .port = 1, .groups = ~0U, .done = check_counters};
    struct mad_node_read node = {.via = via, .to = {.hops = 1, .path = {1}}, .done = check_node};
    struct mad_query port = {
        .via = via, .to.lid = 2, .attribute = MAD_PORT_INFO, .done = check_port};
    pending = 3;
    mad_read_counters(&counters);
    mad_run(transport, UINT64_MAX);
    mad_read_node(&node);
    mad_run(transport, UINT64_MAX);
    mad_get(&port);
    mad_run(transport, UINT64_MAX);
    require(pending == 0);
    mad_transport_free(transport);
    return 0;
}
