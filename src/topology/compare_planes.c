/* Reports the faults of one plane's chip, which do not show when a switch is compared whole. */
#include "topology/comparison.h"

/* What the neighbours of a switch see of its chip in one plane. */
struct plane_view {
    unsigned lanes, mute;
};

static struct plane_view look_at(const struct folded *actual, const struct topology_node *whole,
                                 unsigned plane) {
    struct plane_view view = {0};
    for (unsigned number = 1; number <= whole->port_count; number++) {
        const struct topology_port *far = whole->ports[number].peer;
        const struct topology_port *lane =
            far ? model_port(actual->parts[far->node->index].chips[plane], far->number) : NULL;
        view.lanes += lane != NULL;
        view.mute += lane && lane->mute;
    }
    return view;
}

static bool is_planned(const struct comparison *comparison, const struct folded *plan,
                       const struct topology_node *whole, unsigned plane) {
    const struct topology_node *planned = plan ? comparison->match.plan_of[whole->index] : NULL;
    if (!planned)
        return false;
    const struct plane_chips *parts = &plan->parts[planned->index];
    return plan->seen_count <= 1 || parts->chips[0] || parts->chips[plane];
}

static void add(struct comparison *comparison, enum finding_kind kind,
                const struct topology_node *whole, unsigned plane, const char *verdict) {
    struct arena *arena = comparison->scratch;
    struct topology_node chip = *whole;
    chip.chip = arena_format(arena, "U%u", plane);
    comparison_add(comparison, kind, &chip, NULL,
                   arena_format(arena, "chip %s of system %s %s", chip.chip,
                                model_with_place(arena, chip.system, "", chip.place), verdict));
}

/* The lanes to a chip that is absent are told with that chip. */
static unsigned count_mute_lanes(const struct folded *actual, const struct topology_node *whole,
                                 unsigned plane) {
    const struct topology_node *chip = actual->parts[whole->index].chips[plane];
    unsigned count = 0;
    for (unsigned number = 1; number <= chip->port_count; number++) {
        const struct topology_port *far = whole->ports[number].peer;
        const struct plane_chips *parts = far ? &actual->parts[far->node->index] : NULL;
        count += chip->ports[number].mute && parts && (parts->chips[0] || parts->chips[plane]);
    }
    return count;
}

/* Whether discovery entered the fabric here. True of all, if it is unknown where it began. */
static bool is_first_switch(const struct topology *topology, const struct topology_node *whole) {
    const struct topology_node *origin = topology->origin;
    return !origin || whole == (model_is_switch(origin) ? origin : model_first_peer(origin));
}

static void check_plane(struct comparison *comparison, const struct folded *plan,
                        const struct folded *actual, const struct topology_node *whole,
                        unsigned plane) {
    bool present = actual->parts[whole->index].chips[plane];
    struct plane_view view = look_at(actual, whole, plane);
    unsigned mute = present ? count_mute_lanes(actual, whole, plane) : view.mute;
    const char *lanes =
        arena_format(comparison->scratch, "%u %s", mute, mute == 1 ? "lane" : "lanes");
    /* A chip whose plane ends further off may well be there. */
    bool behind_another =
        actual->seen[plane] ? !view.lanes : !is_first_switch(actual->topology, whole);
    if (mute)
        add(comparison, FINDING_UNREACHABLE, whole, plane,
            arena_format(comparison->scratch,
                         present ? "gets no answer on %s" : "is unreachable: no answer on %s to it",
                         lanes));
    else if (!present && actual->seen_count > 1 && !behind_another &&
             is_planned(comparison, plan, whole, plane))
        add(comparison, FINDING_MISSING_CHIP, whole, plane, "is missing");
}

void comparison_report_planes(struct comparison *comparison, const struct folded *plan,
                              const struct folded *actual) {
    for (size_t i = 0; i < actual->topology->node_count; i++)
        for (unsigned plane = 1; !actual->parts[i].chips[0] && plane <= TOPOLOGY_PLANES; plane++)
            check_plane(comparison, plan, actual, actual->topology->nodes[i], plane);
}
