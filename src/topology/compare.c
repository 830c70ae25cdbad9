/* Compares a fabric with its plan, step by step, and keeps the findings. */
#include <stdlib.h>
#include <string.h>

#include "topology/comparison.h"
#include "topology/panel.h"

static const char *const kind_names[FINDING_KINDS] = {
    [FINDING_MISSING_SYSTEM] = "missing_system", [FINDING_MISSING_BOARD] = "missing_board",
    [FINDING_MISSING_CHIP] = "missing_chip",     [FINDING_MISSING_CABLE] = "missing_cable",
    [FINDING_EXTRA_SYSTEM] = "extra_system",     [FINDING_EXTRA_BOARD] = "extra_board",
    [FINDING_EXTRA_CHIP] = "extra_chip",         [FINDING_EXTRA_CABLE] = "extra_cable",
    [FINDING_WRONG_CABLE] = "wrong_cable",       [FINDING_WRONG_WIDTH] = "wrong_width",
    [FINDING_WRONG_SPEED] = "wrong_speed",       [FINDING_UNREACHABLE] = "unreachable",
};

const char *finding_kind_name(enum finding_kind kind) {
    return kind_names[kind];
}

struct finding *comparison_add(struct comparison *comparison, enum finding_kind kind,
                               const struct topology_node *node, const struct topology_port *port,
                               const char *message) {
    struct findings *findings = comparison->findings;
    findings->items = memory_grow(findings->items, &findings->capacity, findings->count + 1,
                                  sizeof *findings->items);
    struct finding *finding = &findings->items[findings->count++];
    const char *cage = port ? panel_cage_name(findings->arena, port) : NULL;
    *finding = (struct finding){
        .kind = kind,
        .message = arena_text(findings->arena, message),
        .system = arena_text(findings->arena, node->system),
        .board = arena_text(findings->arena, node->board),
        .chip = arena_text(findings->arena, node->chip),
        .port = port ? port->number : 0,
        .connector = port && port->connector ? arena_text(findings->arena, port->connector) : "",
        .cage = cage ? cage : "",
        .label = "",
        .place = model_copy_place(findings->arena, node->place),
        .peer_system = "",
        .peer_board = "",
    };
    return finding;
}

/* A mute node has been reported already. Two saved files that share a mute port do not differ. */
static bool is_mute_port_explained(const struct comparison *comparison,
                                   const struct topology_port *port) {
    const struct match *match = &comparison->match;
    const struct topology_port *planned = match->plan ? match_planned_port(match, port) : NULL;
    if (!planned)
        return false;
    if (planned->unchecked)
        return true;
    if (planned->peer)
        return comparison->planned_fates[planned->peer->node->index] == FATE_MUTE;
    return planned->mute && match->actual->format != TOPOLOGY_LIVE;
}

/* A link that is up at both ends and carries nothing is one fault, reported at its first end. */
static const struct topology_port *mute_far_end(const struct match *match,
                                                const struct topology_port *port, bool *first) {
    const struct topology_port *planned = match->plan ? match_planned_port(match, port) : NULL;
    const struct topology_port *far = planned ? match_actual_port(match, planned->peer) : NULL;
    *first = !far || model_is_first_end(planned);
    return far && far->mute ? far : NULL;
}

static void report_mute_port(struct comparison *comparison, const struct topology_port *port) {
    struct arena *arena = comparison->scratch;
    bool first;
    const struct topology_port *far = mute_far_end(&comparison->match, port, &first);
    const char *name = model_port_name(arena, port);
    if (!far || comparison_is_blind(comparison, far))
        comparison_add(comparison, FINDING_UNREACHABLE, port->node, port,
                       arena_format(arena, "the link on %s is up, but nothing answers", name));
    else if (first)
        comparison_add(comparison, FINDING_UNREACHABLE, port->node, port,
                       arena_format(arena, "the link between %s and %s is up, but nothing answers",
                                    name, model_port_name(arena, far)));
}

static void report_mute_ports(struct comparison *comparison, const struct topology_node *node) {
    struct arena *arena = comparison->scratch;
    unsigned blind = 0;
    for (unsigned number = 1; number <= node->port_count; number++) {
        const struct topology_port *port = &node->ports[number];
        if (comparison_is_blind(comparison, port))
            blind++;
        else if (port->mute && !is_mute_port_explained(comparison, port))
            report_mute_port(comparison, port);
    }
    if (blind)
        comparison_add(comparison, FINDING_UNREACHABLE, node, NULL,
                       arena_format(arena, "%s did not answer for %u of its %u ports",
                                    model_node_name(arena, node), blind, node->port_count));
}

static enum topology_planned planned_use(const struct comparison *comparison,
                                         const struct topology_port *planned) {
    const struct match *match = &comparison->match;
    if (!planned || planned->unchecked)
        return TOPOLOGY_PLAN_SILENT;
    if (planned->peer)
        return match->actual_of[planned->peer->node->index] ? TOPOLOGY_PLAN_CABLE
                                                            : TOPOLOGY_PLAN_CABLE_TO_ABSENT;
    return match->plan->format == TOPOLOGY_CABLE_LIST || planned->mute ? TOPOLOGY_PLAN_SILENT
                                                                       : TOPOLOGY_PLAN_EMPTY;
}

static void mark_ports(const struct comparison *comparison) {
    const struct topology *actual = comparison->match.actual;
    for (size_t i = 0; i < actual->node_count; i++) {
        for (unsigned number = 1; number <= actual->nodes[i]->port_count; number++) {
            struct topology_port *port = &actual->nodes[i]->ports[number];
            port->planned =
                (uint8_t)planned_use(comparison, match_planned_port(&comparison->match, port));
        }
    }
}

static void list_absent(const struct comparison *comparison) {
    const struct topology *plan = comparison->match.plan;
    struct findings *findings = comparison->findings;
    size_t capacity = 0;
    for (size_t i = 0; i < plan->node_count; i++) {
        enum fate fate = comparison->planned_fates[i];
        if (fate == FATE_PRESENT || fate == FATE_IGNORED)
            continue;
        findings->absent = memory_grow(findings->absent, &capacity, findings->absent_count + 1,
                                       sizeof *findings->absent);
        findings->absent[findings->absent_count++] =
            (struct topology_node){.system = arena_text(findings->arena, plan->nodes[i]->system),
                                   .board = arena_text(findings->arena, plan->nodes[i]->board),
                                   .chip = arena_text(findings->arena, plan->nodes[i]->chip)};
    }
}

static void compare_with_plan(struct comparison *comparison, const struct topology *plan) {
    struct match *match = &comparison->match;
    match_nodes(match, plan, match->actual);
    match_rename(match);
    /* What is in a slot that should be empty now has its name, and is not in the plan. */
    for (size_t i = 0; i < plan->node_count; i++) {
        comparison->findings->recognised += match->actual_of[i] != NULL;
        if (plan->nodes[i]->vacant)
            match_part(match, plan->nodes[i]);
    }
    comparison_judge_nodes(comparison);
    comparison_report_units(comparison);
    comparison_report_cables(comparison);
    mark_ports(comparison);
    list_absent(comparison);
}

static int by_kind_and_place(const void *left, const void *right) {
    const struct finding *one = left;
    const struct finding *other = right;
    int order = (int)one->kind - (int)other->kind;
    order = order ? order : strverscmp(one->system, other->system);
    order = order ? order : strverscmp(one->board, other->board);
    order = order ? order : strverscmp(one->chip, other->chip);
    return order ? order : (int)one->port - (int)other->port;
}

static void compare(struct comparison *comparison, const struct topology *plan,
                    struct topology *actual) {
    comparison->match.actual = actual;
    if (plan)
        compare_with_plan(comparison, plan);
    for (size_t i = 0; i < actual->node_count; i++)
        report_mute_ports(comparison, actual->nodes[i]);
}

static void compare_folded(struct comparison *comparison, const struct topology *plan,
                           struct topology *actual) {
    struct folded planned = {0};
    struct folded found;
    if (plan)
        planes_fold(&planned, plan, actual);
    planes_fold(&found, actual, plan);
    compare(comparison, planned.topology, found.topology);
    comparison_report_planes(comparison, plan ? &planned : NULL, &found);
    if (plan)
        planes_copy_names(&found, actual);
    planes_free(&planned);
    planes_free(&found);
}

struct findings *topology_compare(const struct topology *plan, struct topology *actual) {
    struct findings *findings = memory_new(1, sizeof *findings);
    findings->arena = arena_new();
    struct comparison comparison = {.findings = findings, .scratch = arena_new()};
    model_drop_vacant(actual);
    if (planes_present(plan) || planes_present(actual))
        compare_folded(&comparison, plan, actual);
    else
        compare(&comparison, plan, actual);
    match_free(&comparison.match);
    arena_free(comparison.scratch);
    if (findings->count)
        qsort(findings->items, findings->count, sizeof *findings->items, by_kind_and_place);
    return findings;
}

void findings_free(struct findings *findings) {
    if (!findings)
        return;
    arena_free(findings->arena);
    free(findings->items);
    free(findings->absent);
    free(findings);
}
