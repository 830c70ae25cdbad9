/* Judges the unmatched nodes: which are the cause, and which only lie behind one. */
#include <stdlib.h>

#include "topology/comparison.h"
#include "topology/index.h"

/* What the present part of the fabric sees where the plan has a node's links. */
struct view {
    unsigned dead, mute, blind;
};

const struct topology_port *comparison_facing_port(const struct comparison *comparison,
                                                   const struct topology_port *planned) {
    const struct topology_port *port = match_actual_port(&comparison->match, planned->peer);
    return port && (model_is_switch(port->node) || port->node == comparison->match.actual->origin)
               ? port
               : NULL;
}

bool comparison_is_blind(const struct comparison *comparison, const struct topology_port *actual) {
    return actual->mute && actual->state == TOPOLOGY_STATE_UNKNOWN &&
           comparison->match.actual->format == TOPOLOGY_LIVE;
}

static bool is_host_cable(const struct topology_port *port) {
    return !model_is_switch(port->node) || !model_is_switch(port->peer->node);
}

bool comparison_covers(const struct comparison *comparison, const struct topology_port *actual) {
    if (comparison->match.plan->format != TOPOLOGY_CABLE_LIST)
        return true;
    const struct topology_port *near = match_planned_port(&comparison->match, actual);
    const struct topology_port *far = match_planned_port(&comparison->match, actual->peer);
    if ((near && near->disconnected) || (far && far->disconnected))
        return true;
    return !model_is_internal(actual) && !(near && near->unchecked) && !(far && far->unchecked) &&
           (is_host_cable(actual) ? comparison->covers_hosts : comparison->covers_switches);
}

/* The node to ask for a planned one's type; NULL if the plan only guesses and the fabric lacks it.
 */
static const struct topology_node *typed(const struct match *match,
                                         const struct topology_node *planned) {
    return planned->guessed ? match->actual_of[planned->index] : planned;
}

static void find_coverage(struct comparison *comparison) {
    const struct topology *plan = comparison->match.plan;
    for (size_t i = 0; i < plan->node_count; i++) {
        const struct topology_node *near = typed(&comparison->match, plan->nodes[i]);
        for (unsigned number = 1; near && number <= plan->nodes[i]->port_count; number++) {
            const struct topology_port *peer = plan->nodes[i]->ports[number].peer;
            const struct topology_node *far = peer ? typed(&comparison->match, peer->node) : NULL;
            if (far && model_is_switch(near) && model_is_switch(far))
                comparison->covers_switches = true;
            else if (far)
                comparison->covers_hosts = true;
        }
    }
}

/* Whether the planned cable leads to a switch that is present, even one that turns out to have no
 * such port. */
static bool leads_to_present_switch(const struct comparison *comparison,
                                    const struct topology_port *planned) {
    return planned->peer && model_is_switch(planned->peer->node) &&
           comparison->match.actual_of[planned->peer->node->index];
}

static struct view look_at(const struct comparison *comparison,
                           const struct topology_node *planned) {
    struct view view = {0};
    for (unsigned number = 1; number <= planned->port_count; number++) {
        const struct topology_port *port = &planned->ports[number];
        const struct topology_port *facing = comparison_facing_port(comparison, port);
        if (facing && comparison_is_blind(comparison, facing))
            view.blind++;
        else if (facing && facing->mute)
            view.mute++;
        else if (facing || leads_to_present_switch(comparison, port))
            view.dead++;
    }
    return view;
}

/* Gives `behind` to each undecided node that switches lead to from one whose fate is `start`. */
static void spread(const struct topology *topology, enum fate *fates, enum fate start,
                   enum fate behind) {
    const struct topology_node **queue =
        memory_new(topology->node_count, sizeof(struct topology_node *));
    size_t length = 0;
    for (size_t i = 0; i < topology->node_count; i++)
        if (fates[i] == start)
            queue[length++] = topology->nodes[i];
    while (length) {
        const struct topology_node *node = queue[--length];
        for (unsigned number = 1; model_is_switch(node) && number <= node->port_count; number++) {
            const struct topology_port *peer = node->ports[number].peer;
            if (peer && fates[peer->node->index] == FATE_UNDECIDED) {
                fates[peer->node->index] = behind;
                queue[length++] = peer->node;
            }
        }
    }
    free(queue);
}

/* What is left has no tie to anything present. Its switches are causes, and explain their hosts. */
static void judge_islands(const struct topology *topology, enum fate *fates) {
    spread(topology, fates, FATE_CAUSE, FATE_EXPLAINED);
    for (size_t i = 0; i < topology->node_count; i++)
        if (fates[i] == FATE_UNDECIDED && model_is_switch(topology->nodes[i]))
            fates[i] = FATE_CAUSE;
    spread(topology, fates, FATE_CAUSE, FATE_EXPLAINED);
    for (size_t i = 0; i < topology->node_count; i++)
        if (fates[i] == FATE_UNDECIDED)
            fates[i] = FATE_CAUSE;
}

static bool is_cabled(const struct topology_node *node) {
    for (unsigned number = 1; number <= node->port_count; number++)
        if (node->ports[number].peer && !node->ports[number].peer->node->vacant)
            return true;
    return false;
}

/* A planned node's fate by its own links alone. Several dead links make it a cause. One may be only
 * its cable, with the node alive behind a mute switch, so that is decided later. */
static enum fate first_fate(const struct comparison *comparison,
                            const struct topology_node *planned) {
    if (comparison->match.actual_of[planned->index])
        return FATE_PRESENT;
    enum topology_format format = comparison->match.plan->format;
    bool lists_cables = format == TOPOLOGY_TOPO || format == TOPOLOGY_CABLE_LIST;
    if (planned->vacant || (lists_cables && !is_cabled(planned)))
        return FATE_IGNORED;
    struct view view = look_at(comparison, planned);
    if (view.mute)
        return FATE_MUTE;
    if (view.dead > 1)
        return FATE_CAUSE;
    return view.blind ? FATE_HIDDEN : FATE_UNDECIDED;
}

static void judge_planned(struct comparison *comparison) {
    const struct topology *plan = comparison->match.plan;
    enum fate *fates = comparison->planned_fates;
    for (size_t i = 0; i < plan->node_count; i++)
        fates[i] = first_fate(comparison, plan->nodes[i]);
    spread(plan, fates, FATE_MUTE, FATE_HIDDEN);
    spread(plan, fates, FATE_HIDDEN, FATE_HIDDEN);
    for (size_t i = 0; i < plan->node_count; i++)
        if (fates[i] == FATE_UNDECIDED && look_at(comparison, plan->nodes[i]).dead)
            fates[i] = FATE_CAUSE;
    judge_islands(plan, fates);
}

static bool hangs_on_plan(const struct comparison *comparison, const struct topology_node *actual) {
    for (unsigned number = 1; number <= actual->port_count; number++) {
        const struct topology_port *port = &actual->ports[number];
        if (port->peer && comparison->match.plan_of[port->peer->node->index] &&
            comparison_covers(comparison, port))
            return true;
    }
    return false;
}

/* A cable list leaves out a director's spines, its unused leaves, and whole kinds of node. */
static void ignore_unlisted(struct comparison *comparison) {
    const struct topology *actual = comparison->match.actual;
    enum fate *fates = comparison->actual_fates;
    struct index listed = {0};
    for (size_t i = 0; i < actual->node_count; i++)
        if (fates[i] == FATE_PRESENT)
            index_add(&listed, 0, actual->nodes[i]->system, actual->nodes[i]);
    for (size_t i = 0; i < actual->node_count; i++)
        if (fates[i] == FATE_UNDECIDED ||
            (fates[i] == FATE_CAUSE && model_is_switch(actual->nodes[i]) &&
             index_get(&listed, 0, actual->nodes[i]->system)))
            fates[i] = FATE_IGNORED;
    index_free(&listed);
}

static void judge_actual(struct comparison *comparison) {
    const struct topology *actual = comparison->match.actual;
    enum topology_format format = comparison->match.plan->format;
    bool lists_aggregation = format != TOPOLOGY_TOPO && format != TOPOLOGY_CABLE_LIST;
    enum fate *fates = comparison->actual_fates;
    for (size_t i = 0; i < actual->node_count; i++) {
        if (comparison->match.plan_of[i])
            fates[i] = FATE_PRESENT;
        else if (actual->nodes[i]->aggregation && !lists_aggregation)
            fates[i] = FATE_IGNORED;
        else
            fates[i] = hangs_on_plan(comparison, actual->nodes[i]) ? FATE_CAUSE : FATE_UNDECIDED;
    }
    if (format == TOPOLOGY_CABLE_LIST)
        ignore_unlisted(comparison);
    judge_islands(actual, fates);
}

void comparison_judge_nodes(struct comparison *comparison) {
    const struct match *match = &comparison->match;
    comparison->planned_fates =
        arena_allocate(comparison->scratch, match->plan->node_count, sizeof(enum fate));
    comparison->actual_fates =
        arena_allocate(comparison->scratch, match->actual->node_count, sizeof(enum fate));
    find_coverage(comparison);
    judge_planned(comparison);
    judge_actual(comparison);
}
