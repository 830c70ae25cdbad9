/* The way that packets take between two ports, by the switches' linear forwarding tables. */
#ifndef TOPOLOGY_ROUTE_H
#define TOPOLOGY_ROUTE_H

#include "topology/model.h"

enum { ROUTE_MAX_HOPS = 64, ROUTE_NO_PORT = 255, ROUTE_NO_ANSWER = -1 };

/* Gives the port by which a switch forwards a LID, ROUTE_NO_PORT or ROUTE_NO_ANSWER. */
typedef int route_lookup(void *tables, const struct topology_node *node, uint16_t lid);

struct route {
    const struct topology_port *from, *to; /* any port of a switch stands for the switch */
    const struct topology_port *hops[ROUTE_MAX_HOPS]; /* by which each cable is entered */
    size_t hop_count;
    const char *problem; /* why it ends early; NULL if it arrives */
};

/* The problem's text is in `arena`. */
void route_trace(struct route *route, const struct topology_port *from,
                 const struct topology_port *to, route_lookup *lookup, void *tables,
                 struct arena *arena);

/* A switch's name, or an adapter's port's. */
const char *route_end_name(struct arena *arena, const struct topology_port *end);

#endif
