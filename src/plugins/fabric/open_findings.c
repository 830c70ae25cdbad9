/* Tells a finding that has been mended from one that is out of sight. */
#include "plugins/fabric/open_findings.h"

#include <stdlib.h>
#include <string.h>

#include "topology/model.h"

static const char *unit_name(struct arena *arena, const char *system, const char *board,
                             const char *chip) {
    return model_node_name(arena,
                           &(struct topology_node){.system = system, .board = board, .chip = chip});
}

static uint64_t number_of(const struct finding *finding) {
    return (uint64_t)finding->port * FINDING_KINDS + finding->kind;
}

void open_findings_add(struct open_findings *list, const struct finding *finding) {
    struct arena *arena = list->arena = list->arena ? list->arena : arena_new();
    struct finding *copy = arena_allocate(arena, 1, sizeof *copy);
    *copy = (struct finding){.kind = finding->kind,
                             .system = arena_text(arena, finding->system),
                             .board = arena_text(arena, finding->board),
                             .chip = arena_text(arena, finding->chip),
                             .port = finding->port};
    copy->message = unit_name(arena, copy->system, copy->board, copy->chip);
    if (index_add(&list->by_place, number_of(copy), copy->message, copy))
        return;
    list->items =
        memory_grow(list->items, &list->capacity, list->count + 1, sizeof(struct finding *));
    list->items[list->count++] = copy;
}

static void take_recalled(const struct plugin_sample *row, void *list) {
    for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
        if (strcmp(row->keys[0], finding_kind_name(kind)) == 0)
            open_findings_add(list,
                              &(struct finding){.kind = kind,
                                                .system = row->keys[1],
                                                .board = row->keys[2],
                                                .chip = row->keys[3],
                                                .port = (unsigned)strtoul(row->keys[4], NULL, 10)});
}

void open_findings_recall(struct open_findings *list, const struct plugin_host *host) {
    host->recall(TABLE_FINDINGS, take_recalled, list);
}

/* Each index has a node under its own name, and under those of its system and boards. */
struct sight {
    struct arena *arena;
    struct index present, absent;
    struct index missing; /* the systems of which a finding says so */
    const struct cables *cables;
};

static void index_node(struct arena *arena, struct index *index, struct topology_node *node) {
    const char *name = model_node_name(arena, node);
    index_add(index, 0, name, node);
    for (const char *slash = name + strlen(node->system); (slash = strchr(slash, '/')); slash++)
        index_add(index, 0, arena_format(arena, "%.*s", (int)(slash - name), name), node);
}

static void open_sight(struct sight *sight, const struct findings *findings) {
    const struct topology *fabric = sight->cables->fabric;
    sight->arena = arena_new();
    for (size_t i = 0; i < fabric->node_count; i++)
        index_node(sight->arena, &sight->present, fabric->nodes[i]);
    for (size_t i = 0; i < findings->absent_count; i++)
        index_node(sight->arena, &sight->absent, &findings->absent[i]);
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].kind <= FINDING_MISSING_CHIP)
            index_add(&sight->missing, 0, findings->items[i].system, &findings->items[i]);
}

/* A link that is down does not show its rate, and one that is mute does not show where it leads. */
static bool is_port_unseen(enum finding_kind kind, const struct topology_port *port) {
    if (!port || port->peer)
        return false;
    bool unknown = port->state == TOPOLOGY_STATE_UNKNOWN;
    bool to_absent = port->planned == TOPOLOGY_PLAN_CABLE_TO_ABSENT;
    if (unknown && (port->mute || to_absent))
        return true;
    switch (kind) {
    case FINDING_MISSING_CABLE:
        return to_absent && !port->mute;
    case FINDING_WRONG_WIDTH:
    case FINDING_WRONG_SPEED:
        return port->planned >= TOPOLOGY_PLAN_CABLE;
    default:
        return kind != FINDING_UNREACHABLE && port->mute;
    }
}

static bool is_unseen(const struct sight *sight, const struct finding *finding) {
    const struct topology_node *node = index_get(&sight->present, 0, finding->message);
    if (node)
        return is_port_unseen(finding->kind, model_port(node, finding->port));
    if (finding->kind == FINDING_UNREACHABLE && !finding->port &&
        index_get(&sight->missing, 0, finding->system))
        return false; /* the links that were up are down */
    bool system_present = index_get(&sight->present, 0, finding->system);
    bool of_plan = finding->kind <= FINDING_MISSING_CHIP; /* which may have let it go */
    return index_get(&sight->absent, 0, finding->message) ||
           (!system_present && index_get(&sight->absent, 0, finding->system)) ||
           (!of_plan && index_get(&sight->cables->hidden, 0, finding->system));
}

void open_findings_carry(struct open_findings *list, const struct open_findings *earlier,
                         const struct findings *findings, const struct cables *cables) {
    struct sight sight = {.cables = cables};
    for (size_t i = 0; i < earlier->count; i++) {
        const struct finding *finding = earlier->items[i];
        if (index_get(&list->by_place, number_of(finding), finding->message))
            continue;
        if (findings && !sight.arena)
            open_sight(&sight, findings);
        if (!findings || is_unseen(&sight, finding))
            open_findings_add(list, finding);
    }
    index_free(&sight.present);
    index_free(&sight.absent);
    index_free(&sight.missing);
    if (sight.arena)
        arena_free(sight.arena);
}

void open_findings_free(struct open_findings *list) {
    free(list->items);
    index_free(&list->by_place);
    if (list->arena)
        arena_free(list->arena);
    *list = (struct open_findings){0};
}
