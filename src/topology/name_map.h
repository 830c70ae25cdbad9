/* A node-name-map, as the infiniband-diags tools read it: 0x0002c90200000100 "core1/L01/U1". */
#ifndef TOPOLOGY_NAME_MAP_H
#define TOPOLOGY_NAME_MAP_H

#include "topology/index.h"
#include "topology/model.h"

/* Adds the names to `names` by GUID, with an empty name as the rest of the key. */
bool name_map_read(const char *path, struct arena *arena, struct index *names, char **error);

#endif
