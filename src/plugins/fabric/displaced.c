/* Tells a cable that was moved from one that was displaced. */
#include "plugins/fabric/displaced.h"

#include <string.h>

static void count_gain(struct displaced *displaced, const struct topology_port *port) {
    const struct topology_node *node = port->node;
    if (!port->peer || !model_is_switch(port->peer->node) || model_is_internal(port) ||
        index_get(&displaced->known, INDEX_WITHIN(port), ""))
        return;
    unsigned *gain = index_get(&displaced->gains, model_is_switch(node), node->system);
    if (!gain)
        index_add(&displaced->gains, model_is_switch(node), node->system,
                  gain = arena_allocate(displaced->arena, 1, sizeof *gain));
    ++*gain;
}

void displaced_begin(struct displaced *displaced, const struct cables *cables) {
    for (size_t i = 0; i < 2 * cables->count; i++) {
        struct cable_end *end = &cables->items[i / 2]->ends[i % 2];
        if (end->port && end->port->node->guid == end->guid && cables_other_end(end)->is_switch)
            index_add(&displaced->known, INDEX_WITHIN(end->port), "", end);
    }
    for (size_t i = 0; i < cables->fabric->node_count; i++)
        for (unsigned number = 1; number <= cables->fabric->nodes[i]->port_count; number++)
            count_gain(displaced, &cables->fabric->nodes[i]->ports[number]);
}

void displaced_free(struct displaced *displaced) {
    index_free(&displaced->known);
    index_free(&displaced->gains);
}

bool displaced_is_missed(struct displaced *displaced, const struct cable_end *end) {
    const struct cable_end *far = cables_other_end(end);
    if (!far->is_switch) /* the host on the taken port has a link elsewhere */
        return false;
    /* What is gone has been replaced, unless a known adapter has moved into its port. */
    if (!far->taken && !end->port &&
        (end->is_switch || !index_get(&displaced->known, INDEX_WITHIN(far->port->peer), "")))
        return false;
    unsigned *gain = index_get(&displaced->gains, end->is_switch,
                               end->port ? end->port->node->system : end->system);
    if (!gain || !*gain)
        return true;
    --*gain;
    return false;
}

static const struct topology_port *taken_port(const struct cable *cable) {
    return cables_is_displaced(cable) && cable->sight == CABLE_DOWN
               ? cables_other_end(cables_first_end(cable))->port
               : NULL;
}

void displaced_mark_duplicates(const struct cables *cables) {
    struct index by_taken = {0};
    for (size_t i = 0; i < cables->count; i++) {
        struct cable *cable = cables->items[i];
        const struct topology_port *port = taken_port(cable);
        if (!port)
            continue;
        struct cable *other = index_get(&by_taken, INDEX_WITHIN(port->peer), "");
        if (other)
            (strcmp(cable->identity, other->identity) > 0 ? cable : other)->duplicate = true;
        index_add(&by_taken, INDEX_WITHIN(port), "", cable);
    }
    index_free(&by_taken);
}
