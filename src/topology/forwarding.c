/* Reads switches' linear forwarding tables, a block at a time and each block once. */
#include "topology/forwarding.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "mad/decode.h"
#include "topology/directed_route.h"
#include "topology/index.h"
#include "topology/walk.h"

enum { BLOCK_BITS = 16 };

struct forwarding {
    struct mad_transport *transport;
    struct mad_port *local;
    struct arena *arena;
    const struct topology_port **tree;
    bool *silent;        /* by a switch's index */
    struct index blocks; /* by the node's index and the block's number */
};

struct forwarding *forwarding_open(const struct topology *fabric,
                                   const struct topology_options *options) {
    struct mad_transport *transport = walk_transport(options->timeout_ms, fabric->m_key);
    struct mad_port *local = mad_port_open(transport, options->device, options->port);
    if (!local) {
        int error = errno;
        mad_transport_free(transport);
        errno = error;
        return NULL;
    }
    struct forwarding *tables = memory_new(1, sizeof *tables);
    *tables = (struct forwarding){.transport = transport, .local = local, .arena = arena_new()};
    tables->tree = directed_route_tree(fabric);
    tables->silent = arena_allocate(tables->arena, fabric->node_count, sizeof *tables->silent);
    return tables;
}

void forwarding_close(struct forwarding *tables) {
    mad_transport_free(tables->transport);
    index_free(&tables->blocks);
    arena_free(tables->arena);
    free(tables->tree);
    free(tables);
}

struct block_read {
    struct mad_query query;
    struct arena *arena;
    enum mad_status status;
    uint8_t *ports;
};

static void take_block(struct mad_query *query, enum mad_status status, const uint8_t *data) {
    struct block_read *read = (struct block_read *)query;
    read->status = status;
    if (status == MAD_OK)
        read->ports =
            memcpy(arena_allocate(read->arena, MAD_LIDS_IN_BLOCK, 1), data, MAD_LIDS_IN_BLOCK);
}

static uint8_t *read_block(struct forwarding *tables, const struct topology_node *node,
                           uint16_t block) {
    struct block_read read = {.query = {.via = tables->local,
                                        .attribute = MAD_LINEAR_FORWARDING_TABLE,
                                        .block = block,
                                        .done = take_block},
                              .arena = tables->arena};
    if (tables->silent[node->index] ||
        !directed_route_through(tables->tree, tables->tree[node->index], &read.query.to))
        return NULL;
    mad_get(&read.query);
    mad_run(tables->transport, UINT64_MAX);
    tables->silent[node->index] = read.status == MAD_TIMED_OUT;
    return read.ports;
}

int forwarding_lookup(void *tables, const struct topology_node *node, uint16_t lid) {
    struct index *blocks = &((struct forwarding *)tables)->blocks;
    uint16_t block = lid / MAD_LIDS_IN_BLOCK;
    uint64_t key = (uint64_t)node->index << BLOCK_BITS | block;
    uint8_t *ports = index_get(blocks, key, "");
    if (!ports && (ports = read_block(tables, node, block)))
        index_add(blocks, key, "", ports);
    return ports ? ports[lid % MAD_LIDS_IN_BLOCK] : ROUTE_NO_ANSWER;
}
