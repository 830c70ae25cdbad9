/* Looks up a GUID in a node-name-map. */
#ifndef TOPOLOGY_NAME_MAP_H
#define TOPOLOGY_NAME_MAP_H

#include "topology/topology.h"

/* NULL if it has no name for this one, or if the map is NULL. */
const char *name_map_find(const struct name_map *map, uint64_t guid);

#endif
