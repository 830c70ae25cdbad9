/* Decides which port of a matched node is which port of the plan. */
#include "topology/match.h"

enum { HDR_PORTS = 40 };

/* 0 if there is no such port. */
static unsigned renumber(unsigned number, enum numbering numbering) {
    switch (numbering) {
    case NUMBERING_CROSSED:
        return number <= 2 ? 3 - number : number;
    case NUMBERING_DOUBLED:
        return 2 * number - 1;
    case NUMBERING_HALVED:
        return number % 2 ? (number + 1) / 2 : 0;
    default:
        return number;
    }
}

/* A cage is the same cage, however many ports the switch is set to have in it. */
static enum numbering numbering_of(const struct match *match, const struct topology_node *planned,
                                   const struct topology_node *actual) {
    if (!planned->ports_per_cage || !actual->ports_per_cage ||
        planned->ports_per_cage == actual->ports_per_cage)
        return match->numbering[planned->index];
    return planned->ports_per_cage < actual->ports_per_cage ? NUMBERING_DOUBLED : NUMBERING_HALVED;
}

struct topology_port *match_actual_port(const struct match *match,
                                        const struct topology_port *planned) {
    const struct topology_node *node = planned ? match->actual_of[planned->node->index] : NULL;
    if (!node)
        return NULL;
    return model_port(node, renumber(planned->number, numbering_of(match, planned->node, node)));
}

struct topology_port *match_planned_port(const struct match *match,
                                         const struct topology_port *actual) {
    static const enum numbering reverse[] = {NUMBERING_SAME, NUMBERING_CROSSED, NUMBERING_HALVED,
                                             NUMBERING_DOUBLED};
    const struct topology_node *node = actual ? match->plan_of[actual->node->index] : NULL;
    if (!node)
        return NULL;
    return model_port(node,
                      renumber(actual->number, reverse[numbering_of(match, node, actual->node)]));
}

static unsigned agreement(const struct match *match, const struct topology_node *planned,
                          enum numbering numbering) {
    unsigned points = 0;
    for (unsigned number = 1; number <= planned->port_count; number++) {
        const struct topology_port *port =
            model_port(match->actual_of[planned->index], renumber(number, numbering));
        const struct topology_port *far = planned->ports[number].peer;
        if (port && port->peer && far)
            points += 1U + (port->peer->node == match->actual_of[far->node->index]) +
                      (port->peer == match_actual_port(match, far));
    }
    return points;
}

/* A list may not say which of an adapter's ports a cable is in. Its "Port 21" on an HDR switch that
 * is ready to split may be the chip's number, or the panel's. */
static enum numbering alternative(const struct topology_node *planned,
                                  const struct topology_node *actual) {
    if (model_is_switch(actual))
        return !planned->ports_per_cage && !*planned->board && planned->port_count <= HDR_PORTS &&
                       actual->port_count / 2 == HDR_PORTS
                   ? NUMBERING_DOUBLED
                   : NUMBERING_SAME;
    const struct topology_port *last = model_port(planned, planned->port_count);
    bool stated = last && last->connector && planned->port_count <= actual->port_count;
    return stated ? NUMBERING_SAME : NUMBERING_CROSSED;
}

void match_choose_numbering(struct match *match) {
    for (size_t i = 0; i < match->plan->node_count; i++) {
        const struct topology_node *planned = match->plan->nodes[i];
        enum numbering other =
            match->actual_of[i] ? alternative(planned, match->actual_of[i]) : NUMBERING_SAME;
        if (other && agreement(match, planned, other) > agreement(match, planned, NUMBERING_SAME))
            match->numbering[i] = other;
    }
}
