/* Reports each missing, extra or mute node as the largest unit that shares its fate. */
#include <string.h>

#include "topology/comparison.h"
#include "topology/index.h"

enum level { LEVEL_SYSTEM, LEVEL_BOARD, LEVEL_CHIP };

/* A system, a board (which may be on a board) or a chip. */
struct unit {
    struct unit *outer, *next_reported;
    enum level level;
    const char *board;
    const struct topology_node *node; /* one of those in it */
    unsigned total, lost, silent;     /* nodes: all, missing or extra, and mute or hidden */
    bool reported, mute;
    unsigned link_count; /* from what is present */
    const struct topology_port *link;
};

struct side {
    struct comparison *comparison;
    const struct topology *topology;
    const enum fate *fates;
    bool planned;
    struct index units; /* by the outer unit and the name */
    struct unit *reported, **next_reported;
};

static bool is_lost(enum fate fate) {
    return fate == FATE_CAUSE || fate == FATE_EXPLAINED;
}

static struct unit *new_unit(struct side *side, struct unit *outer, enum level level,
                             const char *board, const struct topology_node *node) {
    struct unit *unit = arena_allocate(side->comparison->scratch, 1, sizeof *unit);
    *unit = (struct unit){.outer = outer, .level = level, .board = board, .node = node};
    return unit;
}

static struct unit *find_unit(struct side *side, struct unit *outer, const char *name,
                              const struct topology_node *node) {
    struct unit *unit = index_get(&side->units, INDEX_WITHIN(outer), name);
    if (!unit) {
        unit = new_unit(side, outer, outer ? LEVEL_BOARD : LEVEL_SYSTEM, outer ? name : "", node);
        index_add(&side->units, INDEX_WITHIN(outer), name, unit);
    }
    return unit;
}

/* The innermost board that a node is on, or else its system. */
static struct unit *holder_of(struct side *side, const struct topology_node *node) {
    struct unit *unit = find_unit(side, NULL, node->system, node);
    for (const char *slash = node->board; (slash = strchr(slash, '/')); slash++)
        unit = find_unit(side, unit,
                         arena_format(side->comparison->scratch, "%.*s", (int)(slash - node->board),
                                      node->board),
                         node);
    return *node->board ? find_unit(side, unit, node->board, node) : unit;
}

static void count_nodes(struct side *side) {
    for (size_t i = 0; i < side->topology->node_count; i++) {
        enum fate fate = side->fates[i];
        if (fate == FATE_IGNORED)
            continue;
        for (struct unit *unit = holder_of(side, side->topology->nodes[i]); unit;
             unit = unit->outer) {
            unit->total++;
            unit->lost += is_lost(fate);
            unit->silent += fate == FATE_MUTE || fate == FATE_HIDDEN;
        }
    }
}

/* The present port that a link of a lost or mute node should lead to, or does. */
static const struct topology_port *link_from_present(const struct side *side,
                                                     const struct topology_port *port, bool mute) {
    if (!side->planned)
        return port->peer && side->fates[port->peer->node->index] == FATE_PRESENT ? port->peer
                                                                                  : NULL;
    const struct topology_port *facing = comparison_facing_port(side->comparison, port);
    return facing && facing->mute == mute ? facing : NULL;
}

static void blame(struct side *side, const struct topology_node *node, bool mute) {
    struct unit *unit = new_unit(side, holder_of(side, node), LEVEL_CHIP, node->board, node);
    while (unit->outer && (mute ? unit->outer->silent : unit->outer->lost) == unit->outer->total)
        unit = unit->outer;
    if (!unit->reported) {
        unit->reported = true;
        unit->mute = mute;
        unit->node = node;
        *side->next_reported = unit;
        side->next_reported = &unit->next_reported;
    }
    for (unsigned number = 1; number <= node->port_count; number++) {
        const struct topology_port *link = link_from_present(side, &node->ports[number], mute);
        unit->link_count += link != NULL;
        unit->link = link ? link : unit->link;
    }
}

static const char *unit_phrase(struct arena *arena, const struct unit *unit) {
    const struct topology_node *node = unit->node;
    const char *phrase = arena_format(arena, "system %s", node->system);
    if (*unit->board)
        phrase = arena_format(arena, "board %s of %s", unit->board, phrase);
    if (unit->level == LEVEL_CHIP)
        phrase = arena_format(arena, "%s%s%s of %s", model_is_switch(node) ? "chip" : "adapter",
                              *node->chip ? " " : "", node->chip, phrase);
    /* A GUID alone does not tell anyone what to look for. */
    if (!node->named && *node->description && strncmp(node->system, "0x", 2) == 0)
        phrase = arena_format(arena, "%s (\"%s\")", phrase, node->description);
    return model_with_place(arena, phrase, "", node->place);
}

/* Of the one planned cable that leads to it; else empty. */
static const char *label_of(const struct side *side, const struct unit *unit) {
    const struct topology_port *planned =
        side->planned && unit->link_count == 1
            ? match_planned_port(&side->comparison->match, unit->link)
            : NULL;
    return planned && planned->label ? planned->label : "";
}

static const char *verdict_phrase(const struct side *side, const struct unit *unit) {
    struct arena *arena = side->comparison->scratch;
    const char *port = unit->link_count == 1 ? model_port_name(arena, unit->link) : NULL;
    if (unit->mute && port)
        return arena_format(arena, "is unreachable: the link on %s is up, but nothing answers",
                            port);
    if (unit->mute)
        return arena_format(arena, "is unreachable: %u links to it are up, but nothing answers",
                            unit->link_count);
    const char *by_cable =
        *label_of(side, unit) ? arena_format(arena, ", on cable \"%s\"", label_of(side, unit)) : "";
    if (side->planned)
        return port ? arena_format(arena, "is missing from %s%s", port, by_cable) : "is missing";
    return port ? arena_format(arena, "is on %s, but not in the plan", port) : "is not in the plan";
}

static void report(struct side *side, const struct unit *unit) {
    struct comparison *comparison = side->comparison;
    static const enum finding_kind missing[] = {FINDING_MISSING_SYSTEM, FINDING_MISSING_BOARD,
                                                FINDING_MISSING_CHIP};
    static const enum finding_kind extra[] = {FINDING_EXTRA_SYSTEM, FINDING_EXTRA_BOARD,
                                              FINDING_EXTRA_CHIP};
    enum finding_kind kind = (side->planned ? missing : extra)[unit->level];
    struct topology_node subject = {.system = unit->node->system,
                                    .board = unit->board,
                                    .chip = unit->level == LEVEL_CHIP ? unit->node->chip : "",
                                    .place = unit->node->place};
    struct finding *finding = comparison_add(
        comparison, unit->mute ? FINDING_UNREACHABLE : kind, &subject, NULL,
        arena_format(comparison->scratch, "%s %s", unit_phrase(comparison->scratch, unit),
                     verdict_phrase(side, unit)));
    finding->label = arena_text(comparison->findings->arena, label_of(side, unit));
}

static void report_side(struct side *side) {
    side->next_reported = &side->reported;
    for (size_t i = 0; i < side->topology->node_count; i++) {
        if (side->fates[i] != FATE_CAUSE && side->fates[i] != FATE_MUTE)
            continue;
        if (!side->units.count)
            count_nodes(side);
        blame(side, side->topology->nodes[i], side->fates[i] == FATE_MUTE);
    }
    for (const struct unit *unit = side->reported; unit; unit = unit->next_reported)
        report(side, unit);
    index_free(&side->units);
}

void comparison_report_units(struct comparison *comparison) {
    report_side(&(struct side){.comparison = comparison,
                               .topology = comparison->match.plan,
                               .fates = comparison->planned_fates,
                               .planned = true});
    report_side(&(struct side){.comparison = comparison,
                               .topology = comparison->match.actual,
                               .fates = comparison->actual_fates});
}
