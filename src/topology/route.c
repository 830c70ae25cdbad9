/* The way that packets take between two ports, by the switches' linear forwarding tables. */
#include "topology/route.h"

const char *route_end_name(struct arena *arena, const struct topology_port *end) {
    return model_is_switch(end->node) ? model_node_name(arena, end->node)
                                      : model_port_name(arena, end);
}

/* Takes the cable on `port`. Returns why not, or NULL. */
static const char *cross(struct route *route, const struct topology_port *port,
                         struct arena *arena) {
    if (!port->peer)
        return arena_format(arena, "the route leads to %s, %s", model_port_name(arena, port),
                            port->mute ? "where nothing answers" : "which is down");
    for (size_t i = 0; i < route->hop_count; i++)
        if (route->hops[i] == port)
            return arena_format(arena, "the route runs in a loop, back to %s",
                                model_node_name(arena, port->node));
    if (route->hop_count == ROUTE_MAX_HOPS)
        return arena_format(arena, "the route is longer than %d cables", ROUTE_MAX_HOPS);
    route->hops[route->hop_count++] = port;
    if (port->state != TOPOLOGY_ACTIVE && port->state != TOPOLOGY_STATE_UNKNOWN)
        return arena_format(arena, "the link on %s is up, but no subnet manager has made it active",
                            model_port_name(arena, port));
    return NULL;
}

static const char *forward(struct route *route, const struct topology_node *node,
                           route_lookup *lookup, void *tables, struct arena *arena) {
    int number = lookup(tables, node, route->to->lid);
    const struct topology_port *port = number > 0 ? model_port(node, (unsigned)number) : NULL;
    if (port)
        return cross(route, port, arena);
    return arena_format(arena, "%s %s LID %u", model_node_name(arena, node),
                        number == ROUTE_NO_ANSWER ? "did not tell its route to" : "has no route to",
                        route->to->lid);
}

static const char *follow(struct route *route, route_lookup *lookup, void *tables,
                          struct arena *arena) {
    if (!route->to->lid)
        return arena_format(arena, "%s has no LID; is a subnet manager running?",
                            route_end_name(arena, route->to));
    const char *problem =
        model_is_switch(route->from->node) ? NULL : cross(route, route->from, arena);
    while (!problem) {
        const struct topology_port *at =
            route->hop_count ? route->hops[route->hop_count - 1]->peer : route->from;
        if (model_is_switch(at->node) ? at->node == route->to->node : at == route->to)
            return NULL;
        if (!model_is_switch(at->node))
            return arena_format(arena, "the route ends at %s instead", model_port_name(arena, at));
        problem = forward(route, at->node, lookup, tables, arena);
    }
    return problem;
}

void route_trace(struct route *route, const struct topology_port *from,
                 const struct topology_port *to, route_lookup *lookup, void *tables,
                 struct arena *arena) {
    *route = (struct route){.from = from, .to = to};
    route->problem = follow(route, lookup, tables, arena);
}
