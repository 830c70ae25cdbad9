/* Directed routes from where discovery began, for asking its nodes more. */
#ifndef TOPOLOGY_WAYS_H
#define TOPOLOGY_WAYS_H

#include "mad/transport.h"
#include "topology/topology.h"

/* For each switch by index, the port that leads to it on a shortest way. The caller frees it. */
const struct topology_port **ways_find(const struct topology *fabric);

/* `last` is the port by which the final hop leaves, or NULL for no hop. Fails if it is too far. */
bool ways_route(const struct topology_port *const *ways, const struct topology_port *last,
                struct mad_address *to);

#endif
