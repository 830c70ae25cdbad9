/* Blames the largest unit that is wholly absent: a system, else a board, else a chip. That takes
 * two links to it that are down, since one may be its cable's fault, and none that is up, since
 * that shows it has power. What lies further behind is unknown. A switch that is there, but does
 * not give its counters, is named once too. */
#include "plugins/fabric/outages.h"

#include "topology/model.h"

enum { LEVELS = 3 };

struct unit {
    struct unit *next;
    const char *keys[LEVELS];
    bool present, powered;
    unsigned down, planned;           /* links to it that are down: ours to judge, and the plan's */
    const struct cable_end *near_end; /* of the first of ours, the end that is in sight */
    unsigned asked, unread;           /* of a system's ports, in this sweep */
};

struct units {
    struct arena *arena;
    struct index by_name; /* within the unit that holds them */
    struct index counted; /* cables by name, which an XDR cable's lanes share */
    struct unit *first;
};

bool outages_left_to_plan(const struct plugin_host *host, const struct cable *cable) {
    bool planned = false;
    for (size_t side = 0; side < 2; side++)
        planned |= cable->ends[side].port && cable->ends[side].port->planned;
    return planned && host->number(FLAG("findings")) != 0;
}

/* Adds the chip's units as needed. Returns the largest that is absent, or NULL. */
static struct unit *visit(struct units *units, const char *const names[LEVELS], bool present) {
    struct unit *outer = NULL, *absent = NULL;
    for (size_t level = 0; level < LEVELS; level++) {
        if (!*names[level])
            continue;
        struct unit *unit = index_get(&units->by_name, INDEX_WITHIN(outer), names[level]);
        if (!unit) {
            unit = arena_allocate(units->arena, 1, sizeof *unit);
            for (size_t i = 0; i < LEVELS; i++)
                unit->keys[i] = i <= level ? names[i] : "";
            unit->next = units->first;
            units->first = unit;
            index_add(&units->by_name, INDEX_WITHIN(outer), names[level], unit);
        }
        unit->present |= present;
        absent = absent || unit->present ? absent : unit;
        outer = unit;
    }
    return absent;
}

static struct unit *absent_unit(struct units *units, const struct cable_end *end) {
    return end->port || !end->is_switch
               ? NULL
               : visit(units, (const char *[]){end->system, end->board, end->chip}, false);
}

static void count_link(struct units *units, const struct plugin_host *host,
                       const struct cable_end *end) {
    struct unit *unit = absent_unit(units, end);
    struct cable *cable = end->cable;
    if (!unit)
        return;
    unit->powered |= cable->sight == CABLE_MUTE;
    if (cable->sight != CABLE_DOWN || index_add(&units->counted, 0, cable->name, cable))
        return;
    if (outages_left_to_plan(host, cable))
        unit->planned++;
    else if (!unit->down++)
        unit->near_end = cables_other_end(end);
}

static void count_reading(struct units *units, const struct cable_end *end) {
    struct unit *unit =
        end->asked && end->is_switch ? index_get(&units->by_name, 0, end->system) : NULL;
    if (!unit)
        return;
    unit->asked++;
    unit->unread += !end->counters[END_ERROR_SYMBOL].kind;
}

/* Counters are asked for by LID. With no manager to mend the routes, silence is not the switch's
 * fault. */
static struct plugin_value judge_reading(struct arena *arena, const struct unit *unit,
                                         bool managed) {
    if (unit->unread && !managed)
        return (struct plugin_value){0};
    if (!unit->asked)
        return unit->present ? plugin_not_applicable() : (struct plugin_value){0};
    return unit->unread
               ? plugin_evidence(arena_format(
                     arena, "the error counters of %u of its %u cabled ports cannot be read",
                     unit->unread, unit->asked))
               : plugin_verdict(false);
}

static bool is_lost(const struct unit *unit) {
    return unit && !unit->powered && unit->down + unit->planned > 1;
}

static const char *unit_words(struct arena *arena, const struct unit *unit) {
    const char *words = arena_format(arena, "switch %s", unit->keys[0]);
    if (*unit->keys[1])
        words = arena_format(arena, "board %s of %s", unit->keys[1], words);
    return *unit->keys[2] ? arena_format(arena, "chip %s of %s", unit->keys[2], words) : words;
}

static struct plugin_value judge(struct arena *arena, const struct unit *unit) {
    if (unit->present)
        return plugin_verdict(false);
    if (unit->planned)
        return plugin_not_applicable();
    return is_lost(unit)
               ? plugin_evidence(arena_format(arena, "%u links to it are down, one of them on %s",
                                              unit->down, unit->near_end->words))
               : (struct plugin_value){0};
}

void outages_submit(const struct plugin_host *host, uint64_t interval, const struct cables *cables,
                    bool managed) {
    struct units units = {.arena = arena_new()};
    for (size_t i = 0; i < cables->fabric->node_count; i++) {
        const struct topology_node *node = cables->fabric->nodes[i];
        if (model_is_switch(node))
            visit(&units, (const char *[]){node->system, node->board, node->chip}, true);
    }
    for (size_t i = 0; i < 2 * cables->count; i++) {
        count_link(&units, host, &cables->items[i / 2]->ends[i % 2]);
        count_reading(&units, &cables->items[i / 2]->ends[i % 2]);
    }
    for (size_t i = 0; i < 2 * cables->count; i++)
        cables->items[i / 2]->explained |=
            is_lost(absent_unit(&units, &cables->items[i / 2]->ends[i % 2]));
    for (const struct unit *unit = units.first; unit; unit = unit->next) {
        struct plugin_value values[SWITCH_COLUMNS] = {
            [SWITCH_SUBJECT] = plugin_text(unit_words(units.arena, unit)),
            [SWITCH_LOST] = judge(units.arena, unit),
            [SWITCH_COUNTERS_UNREAD] = judge_reading(units.arena, unit, managed)};
        host->submit(&(struct plugin_sample){.table = TABLE_SWITCHES,
                                             .keys = {unit->keys[0], unit->keys[1], unit->keys[2]},
                                             .values = values,
                                             .interval = interval});
    }
    host->sweep(TABLE_SWITCHES);
    index_free(&units.by_name);
    index_free(&units.counted);
    arena_free(units.arena);
}
