/* Directed routes from where discovery began, for asking its nodes more. */
#ifndef TOPOLOGY_DIRECTED_ROUTE_H
#define TOPOLOGY_DIRECTED_ROUTE_H

#include "mad/transport.h"
#include "topology/topology.h"

/* For each switch by index, the port that leads to it on a shortest way. The caller frees it. */
const struct topology_port **directed_route_tree(const struct topology *fabric);

/* `last` is the port by which the final hop leaves, or NULL for no hop. Fails if it is too far. */
bool directed_route_through(const struct topology_port *const *tree,
                            const struct topology_port *last, struct mad_address *to);

#endif
