/* Discovers the fabric by directed routes, which need no subnet manager. */
#ifndef TOPOLOGY_WALK_H
#define TOPOLOGY_WALK_H

#include "mad/transport.h"
#include "topology/topology.h"

/* The real transport, as a command wants it: three tries, each of `timeout_ms`. */
struct mad_transport *walk_transport(unsigned timeout_ms, uint64_t m_key);

/* Returns the fabric, its nodes not yet named. Or returns NULL, and sets *failure to what is wrong
 * with the local port: "is down". */
struct topology *walk_fabric(struct mad_transport *transport, struct mad_port *via,
                             const char **failure);

#endif
