/* Directed routes from where discovery began, for asking its nodes more. */
#ifndef TOPOLOGY_DIRECTED_ROUTE_H
#define TOPOLOGY_DIRECTED_ROUTE_H

#include "mad/transport.h"
#include "topology/topology.h"

/* A tree of shortest routes: for each switch by index, the port by which the last hop to it leaves.
 * The caller frees it. */
const struct topology_port **directed_route_tree(const struct topology *fabric);

/* The directed route whose final hop leaves by `last`; with NULL, that of no hops. Fails if it is
 * too long. */
bool directed_route_through(const struct topology_port *const *tree,
                            const struct topology_port *last, struct mad_address *to);

#endif
