/* A list of cables between being read and being built. What a name or a port means shows only when
 * all of a device's rows are known. */
#ifndef TOPOLOGY_CABLE_LIST_H
#define TOPOLOGY_CABLE_LIST_H

#include "topology/source.h"

/* The cells for one end of a cable. The last two may hold NULLs. */
struct listed_end {
    const char *device, *port;
    const char *label;
    struct topology_place place;
};

struct listed_cable {
    struct listed_end ends[2];
    unsigned line;
    bool unchecked;    /* its port is disabled or at the plan's boundary; ends[1] may be "" */
    bool disconnected; /* its ports are to be empty; likewise */
};

bool cable_list_build(struct source *source, struct topology *topology,
                      const struct listed_cable *cables, size_t count);

#endif
