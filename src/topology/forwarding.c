/* Reads switches' linear forwarding tables, a block at a time and each block once. */
#include "topology/forwarding.h"

#include <infiniband/mad.h>
#include <stdlib.h>

#include "topology/index.h"

enum { LIDS_IN_BLOCK = IB_SMP_DATA_SIZE, BLOCK_BITS = 16 };

/* How discovery's origin reaches a switch. */
struct approach {
    const struct topology_port *last; /* the port that leads to it */
    unsigned hops;
    bool silent;
};

struct forwarding {
    struct ibmad_port *local;
    unsigned timeout_ms;
    struct arena *arena;
    struct approach *approaches; /* by index */
    struct index blocks;         /* by the node's index and the block's number */
};

/* Breadth first, so that each way is a shortest. */
static void find_approaches(struct forwarding *tables, const struct topology *fabric) {
    const struct topology_node **queue =
        arena_allocate(tables->arena, fabric->node_count, sizeof(struct topology_node *));
    size_t length = 0;
    queue[length++] = fabric->origin;
    for (size_t next = 0; next < length; next++) {
        const struct topology_node *node = queue[next];
        for (unsigned number = 1; number <= node->port_count; number++) {
            const struct topology_port *port = &node->ports[number];
            const struct topology_node *far = port->peer ? port->peer->node : NULL;
            if (!far || !model_is_switch(far) || far == fabric->origin ||
                tables->approaches[far->index].last ||
                (!model_is_switch(node) && number != fabric->origin_port))
                continue;
            tables->approaches[far->index] =
                (struct approach){.last = port, .hops = tables->approaches[node->index].hops + 1};
            queue[length++] = far;
        }
    }
}

struct forwarding *forwarding_open(const struct topology *fabric,
                                   const struct topology_options *options) {
    int classes[] = {IB_SMI_CLASS, IB_SMI_DIRECT_CLASS};
    struct ibmad_port *local = mad_rpc_open_port((char *)options->device, (int)options->port,
                                                 classes, sizeof classes / sizeof *classes);
    if (!local)
        return NULL;
    struct forwarding *tables = memory_new(1, sizeof *tables);
    *tables = (struct forwarding){
        .local = local, .timeout_ms = options->timeout_ms, .arena = arena_new()};
    tables->approaches = arena_allocate(tables->arena, fabric->node_count, sizeof(struct approach));
    find_approaches(tables, fabric);
    return tables;
}

void forwarding_close(struct forwarding *tables) {
    mad_rpc_close_port(tables->local);
    index_free(&tables->blocks);
    arena_free(tables->arena);
    free(tables);
}

static uint8_t *read_block(struct forwarding *tables, const struct topology_node *node,
                           unsigned block) {
    struct approach *approach = &tables->approaches[node->index];
    if (approach->silent || approach->hops >= IB_SUBNET_PATH_HOPS_MAX)
        return NULL;
    ib_portid_t target = {.drpath.cnt = (int)approach->hops};
    for (const struct approach *step = approach; step->last;
         step = &tables->approaches[step->last->node->index])
        target.drpath.p[step->hops] = step->last->number;
    int status = 0;
    uint8_t *ports = smp_query_status_via(arena_allocate(tables->arena, LIDS_IN_BLOCK, 1), &target,
                                          IB_ATTR_LINEARFORWTBL, block, tables->timeout_ms, &status,
                                          tables->local);
    approach->silent = !ports && !status;
    return ports;
}

int forwarding_lookup(void *tables, const struct topology_node *node, uint16_t lid) {
    struct index *blocks = &((struct forwarding *)tables)->blocks;
    unsigned block = lid / LIDS_IN_BLOCK;
    uint64_t key = (uint64_t)node->index << BLOCK_BITS | block;
    uint8_t *ports = index_get(blocks, key, "");
    if (!ports && (ports = read_block(tables, node, block)))
        index_add(blocks, key, "", ports);
    return ports ? ports[lid % LIDS_IN_BLOCK] : ROUTE_NO_ANSWER;
}
