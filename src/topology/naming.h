/* Gives a system, board and chip to nodes that have only GUIDs and descriptions. */
#ifndef TOPOLOGY_NAMING_H
#define TOPOLOGY_NAMING_H

#include "topology/model.h"

/* Only a bad node-name-map makes this fail. */
bool naming_apply(struct topology *topology, const struct topology_options *options, char **error);

/* Names each aggregation node and router after the switch chip that it is in. False if there is
 * none. */
bool naming_follow_switches(struct topology *topology);

/* Adds a GUID to names that are not unique. The nodes for which `settled`, which is by index and
 * may be NULL, holds anything are changed last. */
void naming_make_unique(struct topology *topology, struct topology_node *const *settled);

#endif
