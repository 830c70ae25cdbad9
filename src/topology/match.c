/* Matches nodes by what identifies them, GUIDs and names, and leaves the rest to their position. */
#include "topology/match.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "topology/index.h"
#include "topology/source.h"

/* One side's nodes by their names, where those are unique. */
struct names {
    const char **chips, **systems; /* the keys, by index; NULL for a node without a name */
    struct index by_chip, by_system;
};

void match_pair(struct match *match, struct topology_node *planned, struct topology_node *actual) {
    match->actual_of[planned->index] = actual;
    match->plan_of[actual->index] = planned;
}

void match_part(struct match *match, const struct topology_node *planned) {
    const struct topology_node *actual = match->actual_of[planned->index];
    if (actual)
        match->plan_of[actual->index] = NULL;
    match->actual_of[planned->index] = NULL;
}

/* A plan's leaf3 is the vendor's L03. Both give one number; a board named otherwise gives 0. */
static int slot_number(const char *board) {
    static const struct {
        const char *word;
        int sign;
    } slots[] = {{"leaf", 1}, {"L", 1}, {"spine", -1}, {"S", -1}};
    for (size_t i = 0; *board && i < sizeof slots / sizeof *slots; i++) {
        char *at = (char *)board;
        unsigned number;
        if (source_take(&at, slots[i].word) && source_take_number(&at, &number) && !*at)
            return slots[i].sign * (int)(number + 1);
    }
    return 0;
}

/* A host may be known with or without its domain. */
static size_t system_length(const struct topology_node *node) {
    bool has_domain = !model_is_switch(node) && !isdigit((unsigned char)node->system[0]);
    return strcspn(node->system, has_domain ? "." : "");
}

static bool same_system(const struct topology_node *one, const struct topology_node *other) {
    return system_length(one) == system_length(other) &&
           strncasecmp(one->system, other->system, system_length(one)) == 0;
}

static bool in_other_slot(const struct topology_node *planned, const struct topology_node *actual) {
    int planned_slot = slot_number(planned->board);
    int actual_slot = slot_number(actual->board);
    return planned_slot && actual_slot && planned_slot != actual_slot &&
           same_system(planned, actual);
}

static bool same_type(const struct topology_node *planned, const struct topology_node *actual) {
    return model_is_switch(planned) == model_is_switch(actual);
}

/* A switch is known by its place, whatever it calls itself; a host by its name, if it has one. */
bool match_is_plausible(const struct topology_node *planned, const struct topology_node *actual) {
    if (planned->guessed && model_is_switch(actual) && planned->port_count > 1)
        return true;
    /* A cable list's "node1, Port 1" was read as a switch. */
    if (planned->guessed && *planned->description && !model_is_switch(actual))
        return !actual->named || same_system(planned, actual);
    if (!same_type(planned, actual) || in_other_slot(planned, actual))
        return false;
    return model_is_switch(actual) || !planned->named || !actual->named ||
           same_system(planned, actual);
}

/* IBDM's U2 is a host's HCA-2. */
static const char *chip_key(struct arena *arena, const struct topology_node *node,
                            const char *system) {
    char *chip = (char *)node->chip;
    const char *prefix = source_take(&chip, "HCA-") ? "U" : "";
    int slot = slot_number(node->board);
    return arena_format(arena, "%s/%d%s/%s%s", system, slot, slot ? "" : node->board, prefix, chip);
}

static void index_names(struct names *names, const struct topology *topology, struct arena *arena) {
    *names = (struct names){.chips = arena_allocate(arena, topology->node_count, sizeof(char *)),
                            .systems = arena_allocate(arena, topology->node_count, sizeof(char *))};
    for (size_t i = 0; i < topology->node_count; i++) {
        struct topology_node *node = topology->nodes[i];
        if (!node->named)
            continue;
        names->systems[i] = arena_format(arena, "%.*s", (int)system_length(node), node->system);
        names->chips[i] = chip_key(arena, node, names->systems[i]);
        index_add_unique(&names->by_chip, 0, names->chips[i], node);
        index_add_unique(&names->by_system, 0, names->systems[i], node);
    }
}

static void anchor(struct match *match, struct topology_node *planned,
                   struct topology_node *actual) {
    if (actual && !match->actual_of[planned->index] && !match->plan_of[actual->index] &&
        (same_type(planned, actual) || planned->guessed) && !in_other_slot(planned, actual)) {
        match_pair(match, planned, actual);
        match->anchored[planned->index] = true;
    }
}

/* A port list knows an adapter only by its ports' GUIDs. */
static uint64_t guid_at(const struct match *match, const struct topology_node *node, unsigned at) {
    bool by_port = !model_is_switch(node) && (match->plan->format == TOPOLOGY_PORT_LIST ||
                                              match->actual->format == TOPOLOGY_PORT_LIST);
    if (by_port)
        return at ? node->ports[at].guid : 0;
    return at ? 0 : node->guid;
}

static void index_guids(struct index *guids, const struct match *match,
                        const struct topology *topology) {
    for (size_t i = 0; i < topology->node_count; i++) {
        struct topology_node *node = topology->nodes[i];
        for (unsigned at = 0; at <= node->port_count; at++)
            if (guid_at(match, node, at))
                index_add_unique(guids, guid_at(match, node, at), "", node);
    }
}

/* A board or an adapter that now bears the name of another place in the plan was moved there, and
 * stands in for what was there. Within one host the GUID wins, because adapters get renumbered. */
static bool was_moved(const struct topology_node *planned, const struct topology_node *actual,
                      const struct names *plan_names, const struct names *actual_names) {
    const char *key = actual_names->chips[actual->index];
    return planned->named && key && !same_system(planned, actual) &&
           index_get(&plan_names->by_chip, 0, key);
}

static void match_by_guid(struct match *match, const struct names *plan_names,
                          const struct names *actual_names) {
    struct index plan_guids = {0};
    struct index actual_guids = {0};
    index_guids(&plan_guids, match, match->plan);
    if (plan_guids.count)
        index_guids(&actual_guids, match, match->actual);
    for (size_t i = 0; i < match->plan->node_count; i++) {
        struct topology_node *planned = match->plan->nodes[i];
        for (unsigned at = 0; at <= planned->port_count; at++) {
            uint64_t guid = guid_at(match, planned, at);
            struct topology_node *actual = guid && index_get(&plan_guids, guid, "")
                                               ? index_get(&actual_guids, guid, "")
                                               : NULL;
            if (actual && !was_moved(planned, actual, plan_names, actual_names))
                anchor(match, planned, actual);
        }
    }
    index_free(&plan_guids);
    index_free(&actual_guids);
}

static void match_by_key(struct match *match, const char **keys, const struct index *plan_index,
                         const struct index *actual_index) {
    for (size_t i = 0; i < match->plan->node_count; i++)
        if (!match->actual_of[i] && keys[i] && index_get(plan_index, 0, keys[i]))
            anchor(match, match->plan->nodes[i], index_get(actual_index, 0, keys[i]));
}

/* A cable list has whole descriptions, from which it could not always tell the names. */
static void match_by_description(struct match *match) {
    struct index described = {0};
    for (size_t i = 0; i < match->actual->node_count; i++)
        index_add_unique(&described, 0, match->actual->nodes[i]->description,
                         match->actual->nodes[i]);
    for (size_t i = 0; i < match->plan->node_count; i++) {
        struct topology_node *planned = match->plan->nodes[i];
        if (planned->guessed && *planned->description)
            anchor(match, planned, index_get(&described, 0, planned->description));
    }
    index_free(&described);
}

/* A .topo need not call a host's adapters what the host does. If one on each side is left over,
 * it is the same one, cabled to the wrong place. */
static void match_leftover_adapters(struct match *match, const struct names *plan_names,
                                    const struct names *actual_names) {
    struct index leftovers = {0};
    for (size_t i = 0; i < match->actual->node_count; i++)
        if (!match->plan_of[i] && actual_names->systems[i] &&
            !model_is_switch(match->actual->nodes[i]))
            index_add_unique(&leftovers, 0, actual_names->systems[i], match->actual->nodes[i]);
    for (size_t i = 0; i < match->plan->node_count; i++)
        if (!match->actual_of[i] && !model_is_switch(match->plan->nodes[i]))
            anchor(match, match->plan->nodes[i], index_get(&leftovers, 0, plan_names->systems[i]));
    index_free(&leftovers);
}

void match_nodes(struct match *match, const struct topology *plan, struct topology *actual) {
    *match = (struct match){
        .plan = plan,
        .actual = actual,
        .actual_of = memory_new(plan->node_count, sizeof(struct topology_node *)),
        .plan_of = memory_new(actual->node_count, sizeof(struct topology_node *)),
        .anchored = memory_new(plan->node_count, sizeof(bool)),
        .numbering = memory_new(plan->node_count, sizeof(enum numbering)),
    };
    struct arena *scratch = arena_new();
    struct names sides[2];
    struct names *plan_names = &sides[0];
    struct names *actual_names = &sides[1];
    index_names(plan_names, plan, scratch);
    index_names(actual_names, actual, scratch);

    match_by_guid(match, plan_names, actual_names);
    if (plan->format == TOPOLOGY_CABLE_LIST)
        match_by_description(match);
    match_by_key(match, plan_names->chips, &plan_names->by_chip, &actual_names->by_chip);
    match_by_key(match, plan_names->systems, &plan_names->by_system, &actual_names->by_system);
    match_by_position(match);
    if (plan->format == TOPOLOGY_TOPO)
        match_leftover_adapters(match, plan_names, actual_names);
    if (plan->format == TOPOLOGY_CABLE_LIST)
        match_choose_numbering(match);

    for (size_t i = 0; i < 2; i++) {
        index_free(&sides[i].by_chip);
        index_free(&sides[i].by_system);
    }
    arena_free(scratch);
}

void match_free(struct match *match) {
    free(match->actual_of);
    free(match->plan_of);
    free(match->anchored);
    free(match->numbering);
}
