/* Finds the ports that a person means by a host's name, a pattern, a LID or a GUID. */
#ifndef TOPOLOGY_ROUTE_ENDS_H
#define TOPOLOGY_ROUTE_ENDS_H

#include "topology/model.h"

/* Sorted by name. A switch is there by its first port. */
struct route_ends {
    const struct topology_port **ports;
    size_t count, capacity;
    bool one_host; /* all are one host's */
};

/* The caller frees `ports`. */
struct route_ends route_ends_find(const struct topology *fabric, const char *word);

/* Whether the route between these two is wanted. Between two hosts it is not if both ports have a
 * namesake on the other host, unless they are each other's: a job keeps to its rails. */
bool route_ends_pair(const struct route_ends *from, const struct topology_port *start,
                     const struct route_ends *to, const struct topology_port *end);

bool route_ends_has(const struct route_ends *ends, const struct topology_port *port);

#endif
