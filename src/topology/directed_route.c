/* Finds directed routes breadth first, so that each is a shortest. */
#include "topology/directed_route.h"

#include <stdlib.h>

#include "topology/model.h"

const struct topology_port **directed_route_tree(const struct topology *fabric) {
    const struct topology_port **tree =
        memory_new(fabric->node_count, sizeof(struct topology_port *));
    const struct topology_node **queue =
        memory_new(fabric->node_count, sizeof(struct topology_node *));
    size_t length = 0;
    queue[length++] = fabric->origin;
    for (size_t next = 0; next < length; next++) {
        const struct topology_node *node = queue[next];
        for (unsigned number = 1; number <= node->port_count; number++) {
            const struct topology_port *port = &node->ports[number];
            const struct topology_node *far = port->peer ? port->peer->node : NULL;
            if (far && far != fabric->origin && model_is_switch(far) && !tree[far->index] &&
                (model_is_switch(node) || number == fabric->origin_port)) {
                tree[far->index] = port;
                queue[length++] = far;
            }
        }
    }
    free(queue);
    return tree;
}

bool directed_route_through(const struct topology_port *const *tree,
                            const struct topology_port *last, struct mad_address *to) {
    *to = (struct mad_address){0};
    for (const struct topology_port *hop = last; hop; hop = tree[hop->node->index])
        if (to->hops++ == MAD_MAX_HOPS)
            return false;
    for (size_t i = to->hops; i > 0 && last; i--, last = tree[last->node->index])
        to->path[i - 1] = last->number;
    return true;
}
