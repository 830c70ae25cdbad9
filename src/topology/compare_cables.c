/* Reports the cables that are missing, extra, misplaced or slow between nodes that are present. */
#include <stdlib.h>
#include <string.h>

#include "topology/comparison.h"
#include "topology/index.h"
#include "topology/panel.h"

/* How well one end of a planned cable serves as the end that stayed put: see fit_of(). */
enum { FIT_SAME_SYSTEM = 1, FIT_SAME_CHIP = 2, FIT_HOST = 4, FIT_BEST = 7 };

struct cabling {
    struct comparison *comparison;
    const struct match *match;
    const struct topology_port **broken; /* planned cables that are not there, by one end */
    size_t broken_count, broken_capacity;
    struct index claimed; /* ports of the fabric's cables that are those, misplaced */
};

/* The port to name in a finding: the fabric's, if it has one, since that has the names that its
 * counters bear. */
static const struct topology_port *shown(const struct cabling *cabling,
                                         const struct topology_port *planned) {
    const struct topology_port *actual = match_actual_port(cabling->match, planned);
    return actual ? actual : planned;
}

/* `planned` is the plan's port for `port`, or NULL for a cable that is not in the plan. */
static void add(struct comparison *comparison, enum finding_kind kind,
                const struct topology_port *port, const struct topology_port *far,
                const struct topology_port *planned, const char *message) {
    struct finding *finding = comparison_add(comparison, kind, port->node, port, message);
    finding->peer_system = arena_text(comparison->findings->arena, far->node->system);
    finding->peer_board = arena_text(comparison->findings->arena, far->node->board);
    if (planned && planned->label)
        finding->label = arena_text(comparison->findings->arena, planned->label);
}

static void add_between(struct comparison *comparison, enum finding_kind kind,
                        const struct topology_port *port, const struct topology_port *far,
                        const struct topology_port *planned, const char *verdict) {
    struct arena *arena = comparison->scratch;
    const char *link = !planned                     ? "cable"
                       : model_is_internal(planned) ? "internal link"
                                                    : model_cable_phrase(arena, planned);
    add(comparison, kind, port, far, planned,
        arena_format(arena, "%s between %s and %s %s", link, model_port_name(arena, port),
                     model_port_name(arena, far), verdict));
}

static void add_missing(struct cabling *cabling, const struct topology_port *planned) {
    add_between(cabling->comparison, FINDING_MISSING_CABLE, shown(cabling, planned),
                shown(cabling, planned->peer), planned, "is missing");
}

static void check_rate(struct cabling *cabling, const struct topology_port *planned,
                       struct topology_port *actual) {
    struct comparison *comparison = cabling->comparison;
    size_t before = comparison->findings->count;
    struct rate wanted = model_link_rate(planned);
    struct rate found = model_link_rate(actual);
    /* A .topo's 10G is a lane's nominal rate, which FDR10 shares with QDR. */
    if (cabling->match->plan->format == TOPOLOGY_TOPO && wanted.speed == LINK_SPEED_QDR &&
        found.speed == LINK_SPEED_FDR10)
        wanted.speed = found.speed;
    if (wanted.width && found.width && wanted.width != found.width)
        add_between(
            comparison, FINDING_WRONG_WIDTH, actual, actual->peer, planned,
            arena_format(comparison->scratch, "runs at %ux, not %ux", found.width, wanted.width));
    if (wanted.speed && found.speed && wanted.speed != found.speed)
        add_between(comparison, FINDING_WRONG_SPEED, actual, actual->peer, planned,
                    arena_format(comparison->scratch, "runs at %s, not %s",
                                 link_speeds[found.speed].name, link_speeds[wanted.speed].name));
    actual->rate_compared = actual->peer->rate_compared =
        (wanted.width && wanted.speed) || comparison->findings->count > before;
}

/* A node that cannot be asked may well be there, but a link to it that is down is down. */
static bool is_down_to_silent_node(const struct comparison *comparison,
                                   const struct topology_port *planned) {
    enum fate fate = comparison->planned_fates[planned->node->index];
    const struct topology_port *facing = comparison_facing_port(comparison, planned);
    return (fate == FATE_MUTE || fate == FATE_HIDDEN) && facing && !facing->mute;
}

/* Reports a planned cable in a cage that the switch does not have. Its number cannot be compared as
 * usual, since it may be that of the aggregation node's port. */
static bool report_lacked_cage(struct cabling *cabling, const struct topology_port *planned) {
    const struct topology_node *actual = cabling->match->actual_of[planned->node->index];
    unsigned cage = panel_lacked_cage(actual, planned->connector);
    if (cage)
        add_between(cabling->comparison, FINDING_MISSING_CABLE, shown(cabling, planned),
                    shown(cabling, planned->peer), planned,
                    arena_format(cabling->comparison->scratch,
                                 "cannot be there: %s has no cage %u, only %u cages",
                                 actual->system, cage, actual->cage_count));
    return cage;
}

static void check_planned(struct cabling *cabling, const struct topology_port *planned) {
    if (report_lacked_cage(cabling, planned) || report_lacked_cage(cabling, planned->peer))
        return;
    const struct comparison *comparison = cabling->comparison;
    struct topology_port *near = match_actual_port(cabling->match, planned);
    const struct topology_port *far = match_actual_port(cabling->match, planned->peer);
    if (near && far && near->peer == far) {
        check_rate(cabling, planned, near);
    } else if (comparison->planned_fates[planned->node->index] != FATE_PRESENT ||
               comparison->planned_fates[planned->peer->node->index] != FATE_PRESENT) {
        if (is_down_to_silent_node(comparison, planned) ||
            is_down_to_silent_node(comparison, planned->peer))
            add_missing(cabling, planned);
    } else {
        cabling->broken = memory_grow(cabling->broken, &cabling->broken_capacity,
                                      cabling->broken_count + 1, sizeof(struct topology_port *));
        cabling->broken[cabling->broken_count++] = planned;
    }
}

static bool is_claimed(const struct cabling *cabling, const struct topology_port *actual) {
    return index_get(&cabling->claimed, INDEX_WITHIN(actual), "");
}

/* People think of a host's cable as the host's, and a plug tends to stray to a port nearby.
 * Negative if the fabric has no unclaimed cable at this end. */
static int fit_of(const struct cabling *cabling, const struct topology_port *planned) {
    const struct topology_port *actual = match_actual_port(cabling->match, planned);
    if (!actual || !actual->peer || is_claimed(cabling, actual))
        return -1;
    const struct topology_node *wanted = cabling->match->actual_of[planned->peer->node->index];
    const struct topology_node *found = actual->peer->node;
    return (model_is_switch(actual->node) ? 0 : FIT_HOST) + (found == wanted ? FIT_SAME_CHIP : 0) +
           (strcmp(found->system, wanted->system) == 0 ? FIT_SAME_SYSTEM : 0);
}

static void add_misplaced(struct cabling *cabling, const struct topology_port *planned) {
    struct arena *arena = cabling->comparison->scratch;
    struct topology_port *actual = match_actual_port(cabling->match, planned);
    index_add(&cabling->claimed, INDEX_WITHIN(actual), "", actual);
    index_add(&cabling->claimed, INDEX_WITHIN(actual->peer), "", actual);
    add(cabling->comparison, FINDING_WRONG_CABLE, actual, actual->peer, planned,
        arena_format(arena, "%s from %s is in %s but belongs in %s",
                     model_cable_phrase(arena, planned), model_port_name(arena, actual),
                     model_port_name(arena, actual->peer),
                     model_port_name(arena, shown(cabling, planned->peer))));
}

static bool is_mute(const struct topology_port *actual) {
    return actual && actual->mute;
}

/* Each broken cable claims one of the fabric's that shares an end with it, the best fits first. */
static void explain_broken(struct cabling *cabling) {
    for (int fit = FIT_BEST; fit >= 0; fit--) {
        for (size_t i = 0; i < cabling->broken_count; i++) {
            const struct topology_port *planned = cabling->broken[i];
            if (planned && fit_of(cabling, planned) != fit)
                planned = fit_of(cabling, planned->peer) == fit ? planned->peer : NULL;
            if (planned) {
                add_misplaced(cabling, planned);
                cabling->broken[i] = NULL;
            }
        }
    }
    for (size_t i = 0; i < cabling->broken_count; i++) {
        const struct topology_port *planned = cabling->broken[i];
        if (planned && !is_mute(match_actual_port(cabling->match, planned)) &&
            !is_mute(match_actual_port(cabling->match, planned->peer)))
            add_missing(cabling, planned);
    }
}

static bool can_bear_extra_cable(const struct comparison *comparison,
                                 const struct topology_node *node) {
    enum fate fate = comparison->actual_fates[node->index];
    return fate == FATE_PRESENT || (fate == FATE_IGNORED && model_is_switch(node));
}

static void check_actual(struct cabling *cabling, const struct topology_port *actual) {
    struct comparison *comparison = cabling->comparison;
    const struct topology_port *planned = match_planned_port(cabling->match, actual);
    if (planned && match_actual_port(cabling->match, planned->peer) == actual->peer)
        return;
    bool touches_plan = cabling->match->plan_of[actual->node->index] ||
                        cabling->match->plan_of[actual->peer->node->index];
    if (touches_plan && can_bear_extra_cable(comparison, actual->node) &&
        can_bear_extra_cable(comparison, actual->peer->node) && !is_claimed(cabling, actual) &&
        comparison_covers(comparison, actual))
        add_between(comparison, FINDING_EXTRA_CABLE, actual, actual->peer, NULL,
                    "is not in the plan");
}

static void each_cable(struct cabling *cabling, const struct topology *topology,
                       void (*check)(struct cabling *, const struct topology_port *)) {
    for (size_t i = 0; i < topology->node_count; i++) {
        for (unsigned number = 1; number <= topology->nodes[i]->port_count; number++) {
            const struct topology_port *port = &topology->nodes[i]->ports[number];
            if (port->peer && model_is_first_end(port))
                check(cabling, port);
        }
    }
}

void comparison_report_cables(struct comparison *comparison) {
    struct cabling cabling = {.comparison = comparison, .match = &comparison->match};
    each_cable(&cabling, comparison->match.plan, check_planned);
    explain_broken(&cabling);
    each_cable(&cabling, comparison->match.actual, check_actual);
    free(cabling.broken);
    index_free(&cabling.claimed);
}
