/* Discovers the fabric by directed routes, which need no subnet manager. */
#ifndef TOPOLOGY_WALK_H
#define TOPOLOGY_WALK_H

#include "mad/transport.h"
#include "topology/topology.h"

/* Returns the fabric, its nodes not yet named. Or returns NULL, and sets *failure to what is wrong
 * with the local port: "is down". */
struct topology *walk_fabric(struct mad_transport *transport, struct mad_port *via,
                             const char **failure);

#endif
