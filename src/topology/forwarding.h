/* Reads switches' linear forwarding tables, a block at a time and each block once. It asks by
 * directed routes, which work where the tables are wrong. */
#ifndef TOPOLOGY_FORWARDING_H
#define TOPOLOGY_FORWARDING_H

#include "topology/route.h"

/* For a fabric that topology_discover() found with these options, and that outlives the tables.
 * NULL if the local port cannot be opened. */
struct forwarding *forwarding_open(const struct topology *fabric,
                                   const struct topology_options *options);
void forwarding_close(struct forwarding *tables);

route_lookup forwarding_lookup;

#endif
