/* Prints what libmad reads of a port, for tests to compare with perfquery and smpquery.
 * Usage: mad_probe LID PORT [LOCAL_PORTS [READS]] */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "mad/read.h"

static void print_counters(struct mad_counter_read *read) {
    printf("counters %s:", mad_status_text(read->status));
    for (int i = 0; i < MAD_COUNTER_COUNT; i++)
        if (read->values[i].kind == PLUGIN_VALUE_READING)
            printf(" %d=%" PRIu64, i, read->values[i].count);
    printf("\n");
}

static void print_node(struct mad_node_read *read) {
    printf("%s %s: %#" PRIx64 " port %u \"%s\"\n", (const char *)read->owner,
           mad_status_text(read->status), read->info.node_guid, read->info.local_port,
           read->description);
}

static void print_manager(struct mad_query *query, enum mad_status status, const uint8_t *data) {
    (void)query;
    struct mad_sm_info sm = data ? mad_decode_sm_info(data) : (struct mad_sm_info){0};
    printf("manager %s: %#" PRIx64 " priority %u %s\n", mad_status_text(status), sm.guid,
           sm.priority, mad_sm_state_name(sm.state));
}

static void print_port(struct mad_query *query, enum mad_status status, const uint8_t *data) {
    struct mad_port_info info = data ? mad_decode_port_info(data, data) : (struct mad_port_info){0};
    printf("port %s: lid %u state %u/%u %ux%s\n", mad_status_text(status), info.lid, info.state,
           info.physical_state, info.lanes, info.speed ? info.speed : "?");
    printf("master %u, itself %d\n", info.master_sm_lid, info.is_sm);
    if (info.is_sm) {
        query->attribute = MAD_SM_INFO;
        query->done = print_manager;
        mad_get(query);
    }
}

static unsigned argument(int count, char **words, int index) {
    return index < count ? (unsigned)strtoul(words[index], NULL, 0) : 1;
}

int main(int count, char **words) {
    uint16_t lid = (uint16_t)argument(count, words, 1);
    uint8_t port = (uint8_t)argument(count, words, 2);
    unsigned locals = argument(count, words, 3), each = argument(count, words, 4);
    struct mad_transport *transport =
        mad_transport_new(mad_wire_umad(), (struct mad_options){.timeout = 5 * PLUGIN_SECOND});
    struct mad_counter_read *reads = memory_new((size_t)locals * each, sizeof *reads),
                            *read = reads;
    struct mad_port *via = NULL;
    while (locals-- && (via = mad_port_open(transport, NULL, 0)))
        for (unsigned i = 0; i < each; i++, read++) {
            *read = (struct mad_counter_read){
                .via = via, .lid = lid, .port = port, .groups = ~0U, .done = print_counters};
            mad_read_counters(read);
        }
    if (via) {
        struct mad_node_read node = {
            .via = via, .to.lid = lid, .done = print_node, .owner = "node"};
        struct mad_node_read peer = {
            .via = via, .to = {.hops = 1, .path = {1}}, .done = print_node, .owner = "peer"};
        struct mad_query info = {.via = via,
                                 .to.lid = lid,
                                 .attribute = MAD_PORT_INFO,
                                 .port = port,
                                 .done = print_port};
        mad_read_node(&node);
        mad_read_node(&peer);
        mad_get(&info);
        mad_run(transport, UINT64_MAX);
    } else {
        printf("cannot open: %s\n", strerror(errno));
    }
    mad_transport_free(transport);
    free(reads);
    return !via;
}
