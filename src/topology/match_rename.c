/* Gives the fabric's nodes and ports the names that the plan has for them. */
#include <strings.h>

#include "topology/index.h"
#include "topology/match.h"
#include "topology/naming.h"

static bool takes_planned_name(const struct match *match, const struct topology_node *planned,
                               const struct topology_node *actual) {
    /* A cable list spells in capitals what the node says of itself. */
    if (match->plan->format == TOPOLOGY_CABLE_LIST)
        return planned->named &&
               (!actual->named || (planned->type == actual->type &&
                                   strcasecmp(planned->system, actual->system) != 0));
    /* The GUID of a part that has been replaced would name nothing. */
    return planned->named || (!actual->named && *planned->board && !planned->aggregation);
}

static void rename_ports(const struct match *match, const struct topology_node *planned,
                         struct topology_node *actual) {
    struct arena *arena = match->actual->arena;
    /* "Port 1" of what was taken for a switch would not say which adapter's it is. */
    bool mistaken = planned->guessed && *planned->description && planned->type != actual->type;
    actual->place = model_copy_place(arena, planned->place);
    for (unsigned number = 1; number <= actual->port_count; number++) {
        struct topology_port *port = &actual->ports[number];
        const struct topology_port *planned_port = match_planned_port(match, port);
        if (planned_port && planned_port->connector && !mistaken)
            port->connector = arena_text(arena, planned_port->connector);
        else if (planned->guessed && model_is_switch(actual) &&
                 match->plan->format == TOPOLOGY_TOPO)
            port->connector = arena_format(arena, "P%u", number);
        /* A cable that is in the wrong port does not bear that port's label. */
        if (planned_port &&
            (!port->peer || port->peer == match_actual_port(match, planned_port->peer)))
            port->label = model_copy_text(arena, planned_port->label);
    }
}

void match_rename(struct match *match) {
    struct topology *topology = match->actual;
    struct index new_systems = {0}; /* by the old name */
    for (size_t i = 0; i < topology->node_count; i++) {
        struct topology_node *node = topology->nodes[i];
        const struct topology_node *planned = match->plan_of[i];
        if (planned)
            rename_ports(match, planned, node);
        if (!planned || !takes_planned_name(match, planned, node))
            continue;
        const char *system = arena_text(topology->arena, planned->system);
        index_add(&new_systems, node->type, node->system, (void *)system);
        node->system = system;
        node->board = arena_text(topology->arena, planned->board);
        node->chip = arena_text(topology->arena, planned->chip);
        node->named = planned->named;
    }
    /* What is not in the plan still belongs to the same system as its siblings. */
    for (size_t i = 0; i < topology->node_count; i++) {
        struct topology_node *node = topology->nodes[i];
        const char *system =
            match->plan_of[i] ? NULL : index_get(&new_systems, node->type, node->system);
        if (system)
            node->system = system;
    }
    index_free(&new_systems);
    naming_follow_switches(topology);
    naming_make_unique(topology, match->plan_of);
}
