/* Keeps the list of cables up to date with each discovery. */
#include "plugins/fabric/cables.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "plugins/fabric/displaced.h"
#include "topology/rate.h"

enum { END_TEXTS = 5 };

/* In the order of their fields. NULL is empty. */
static void set_texts(struct cable_end *end, const char *const texts[END_TEXTS]) {
    size_t size = END_TEXTS;
    for (size_t i = 0; i < END_TEXTS; i++)
        size += texts[i] ? strlen(texts[i]) : 0;
    free(end->system);
    char *room = end->system = memory_new(1, size);
    const char **next[END_TEXTS] = {&end->board, &end->chip, &end->words, &end->label};
    for (size_t i = 0; i < END_TEXTS; i++) {
        room = stpcpy(room, texts[i] ? texts[i] : "") + 1;
        if (next[i])
            *next[i] = room;
    }
}

static struct cable *add(struct cables *cables, const struct cable *model) {
    struct cable *cable = memory_new(1, sizeof *cable);
    *cable = *model;
    struct cable_end *ends = cable->ends;
    ends[0].cable = ends[1].cable = cable;
    snprintf(cable->identity, sizeof cable->identity, "%016" PRIx64 "/%u/%c %016" PRIx64 "/%u/%c",
             ends[0].guid, ends[0].number, ends[0].is_switch ? 's' : 'h', ends[1].guid,
             ends[1].number,
             cable->internal     ? 'i'
             : ends[1].is_switch ? 's'
                                 : 'h');
    cables->items =
        memory_grow(cables->items, &cables->capacity, cables->count + 1, sizeof(struct cable *));
    return cables->items[cables->count++] = cable;
}

static void free_cable(struct cable *cable) {
    free(cable->ends[0].system);
    free(cable->ends[1].system);
    free(cable);
}

/* Reads one end of an identity. Returns what follows it, or NULL. */
static const char *parse_end(const char *text, struct cable_end *end) {
    char *at;
    end->guid = strtoull(text, &at, 16);
    if (*at != '/')
        return NULL;
    end->number = (uint8_t)strtoul(at + 1, &at, 10);
    if (*at != '/' || !at[1])
        return NULL;
    end->is_switch = at[1] != 'h';
    return at + 2;
}

static const char *text_in(const struct plugin_sample *row, unsigned column) {
    return row->values[column].kind == PLUGIN_VALUE_TEXT ? row->values[column].text : "";
}

static void recall_rate(struct cable *cable, const struct plugin_sample *row) {
    const char *width = text_in(row, CABLE_RATE), *speed = strchr(width, ' ');
    if (!speed || !rate_parse(width, (size_t)(speed - width), &cable->rate) ||
        !rate_parse(speed + 1, strlen(speed + 1), &cable->rate))
        return;
    char *rest;
    cable->kind = strtoull(text_in(row, CABLE_LIKENESS), &rest, 16);
    cable->top_gigabits = (unsigned)strtoul(rest, NULL, 10);
}

static void take_recalled(const struct plugin_sample *row, void *cables) {
    struct cable model = {0};
    const char *rest = parse_end(text_in(row, CABLE_IDENTITY), &model.ends[0]);
    if (!rest || !(rest = parse_end(rest, &model.ends[1])))
        return;
    model.internal = rest[-1] == 'i';
    snprintf(model.name, sizeof model.name, "%s", text_in(row, CABLE_NAME));
    recall_rate(&model, row);
    model.ends[0].taken = *text_in(row, CABLE_TAKEN) == '1';
    model.ends[1].taken = *text_in(row, CABLE_TAKEN) == '2';
    model.ends[0].alarmed = strstr(text_in(row, CABLE_ALARMED), "first");
    model.ends[1].alarmed = strstr(text_in(row, CABLE_ALARMED), "second");
    struct cable *cable = add(cables, &model);
    for (unsigned side = 0; side < 2; side++) {
        struct cable_end *end = &cable->ends[side ^ model.ends[0].taken];
        const char *texts[END_TEXTS] = {[3] = text_in(row, CABLE_END + side),
                                        text_in(row, CABLE_LABEL + side)};
        for (unsigned i = 0; i < 3; i++)
            texts[i] = side ? text_in(row, CABLE_PEER_SYSTEM + i) : row->keys[i];
        set_texts(end, texts);
        end->counted = *text_in(row, CABLE_LAST_DOWNED + side);
        char *damage;
        end->link_downed = strtoull(text_in(row, CABLE_LAST_DOWNED + side), &damage, 10);
        end->damage = strtoull(damage, NULL, 10);
    }
}

void cables_recall(struct cables *cables, const struct plugin_host *host) {
    host->recall(TABLE_CABLES, take_recalled, cables);
}

static struct cable_end **place_of(const struct cables *cables, const struct topology_port *port) {
    return &cables->by_port[cables->first_port[port->node->index] + port->number];
}

struct cable_end *cables_end(const struct cables *cables, const struct topology_port *port) {
    return port && cables->by_port ? *place_of(cables, port) : NULL;
}

struct update {
    struct cables *cables;
    struct arena *arena;
    struct index by_guid, switches_by_name;
    struct displaced displaced;
    struct index
        replaced; /* by GUID, absent switches whose neighbour now has another on that port */
};

static void index_fabric(struct update *update, const struct topology *fabric) {
    struct cables *cables = update->cables;
    free(cables->first_port);
    free(cables->by_port);
    index_free(&cables->hidden);
    cables->fabric = fabric;
    cables->first_port = memory_new(fabric->node_count + 1, sizeof *cables->first_port);
    for (size_t i = 0; i < fabric->node_count; i++) {
        struct topology_node *node = fabric->nodes[i];
        cables->first_port[i + 1] = cables->first_port[i] + node->port_count + 1;
        index_add(&update->by_guid, node->guid, "", node);
        if (model_is_switch(node))
            index_add(&update->switches_by_name, 0, model_node_name(update->arena, node), node);
    }
    cables->by_port =
        memory_new(cables->first_port[fabric->node_count] + 1, sizeof(struct cable_end *));
}

/* A switch that has taken the name of an absent one stands in for it, so that a cable which was not
 * plugged into the new one is missed. Hosts' names repeat too often for that. */
static void find_port(const struct update *update, struct cable_end *end) {
    const struct topology_node *node = index_get(&update->by_guid, end->guid, "");
    if (!node && end->is_switch) {
        struct topology_node named = {
            .system = end->system, .board = end->board, .chip = end->chip};
        node = index_get(&update->switches_by_name, 0, model_node_name(update->arena, &named));
    }
    end->port = model_port(node, end->number);
    end->losses = end->new_damage = 0;
    end->asked = false;
    end->phy = NULL;
    memset(end->counters, 0, sizeof end->counters);
}

static void look_at(struct cable *cable) {
    cable->sight = CABLE_HIDDEN;
    cable->witness = NULL;
    for (size_t side = 0; side < 2 && cable->sight > CABLE_DOWN; side++) {
        const struct topology_port *port = cable->ends[side].port;
        if (!port || cable->ends[side].taken ||
            (!port->peer && port->state == TOPOLOGY_STATE_UNKNOWN))
            continue;
        cable->witness = port;
        cable->sight = port->peer                     ? CABLE_JOINED
                       : port->state == TOPOLOGY_DOWN ? CABLE_DOWN
                                                      : CABLE_MUTE;
    }
    /* A host whose cable was displaced cannot be asked. But the switch port that it had is in
     * sight, with another cable in it, which shows that this link is down. */
    const struct cable_end *first = cables_first_end(cable);
    if (cables_is_displaced(cable) && !first->is_switch && !first->port &&
        cables_other_end(first)->port)
        cable->sight = CABLE_DOWN;
    cable->explained = cable->duplicate = false;
    cable->like_gigabits = 0;
    cable->by_design = false;
}

static bool has_another_cable(const struct cable_end *end) {
    const struct cable_end *far = cables_other_end(end);
    const struct topology_port *port = end->port;
    return port && port->peer &&
           (port->node->guid != end->guid || port->peer->node->guid != far->guid ||
            port->peer->number != far->number);
}

/* Gives the cable its ports, unless another cable has one of them. */
static bool take_ports(struct update *update, struct cable *cable) {
    struct cable_end *ends = cable->ends;
    for (size_t side = 0; side < 2; side++)
        if (!ends[side].taken && cables_end(update->cables, ends[side].port))
            return false;
    for (size_t side = 0; side < 2; side++)
        if (!ends[side].taken && ends[side].port)
            *place_of(update->cables, ends[side].port) = &ends[side];
    look_at(cable);
    return true;
}

static bool is_disturbed(const struct cable *cable) {
    return cables_is_displaced(cable) || has_another_cable(&cable->ends[0]) ||
           has_another_cable(&cable->ends[1]);
}

static void set_taken(struct cable *cable, struct cable_end *taken) {
    cable->ends[0].taken = cable->ends[1].taken = false;
    if (taken)
        taken->taken = true;
    const struct cable_end *first = cables_first_end(cable);
    if (!first->port || !cable_name(first->port, cable->name))
        snprintf(cable->name, sizeof cable->name, "0x%016" PRIx64 "/%u", first->guid,
                 first->number);
}

/* These three return whether the cable stays, and have their turns in this order. */
static bool follow_whole(struct update *update, struct cable *cable) {
    return is_disturbed(cable) || take_ports(update, cable);
}

/* A displaced cable whose taken port is free again is an ordinary cable, whether it is up or
 * down. */
static bool follow_freed(struct update *update, struct cable *cable) {
    if (!cables_is_displaced(cable))
        return true;
    const struct cable_end *first = cables_first_end(cable), *taken = cables_other_end(first);
    if (!taken->port || has_another_cable(first) || has_another_cable(taken) ||
        cables_end(update->cables, taken->port))
        return true;
    set_taken(cable, NULL);
    return take_ports(update, cable);
}

static bool follow_disturbed(struct update *update, struct cable *cable) {
    if (!is_disturbed(cable))
        return true;
    struct cable_end *ends = cable->ends;
    size_t taken = cables_is_displaced(cable) ? ends[1].taken : has_another_cable(&ends[1]);
    if (!has_another_cable(&ends[!taken]) &&
        displaced_is_missed(&update->displaced, &ends[!taken])) {
        if (!ends[taken].taken)
            set_taken(cable, &ends[taken]);
        return take_ports(update, cable);
    }
    for (size_t side = 0; side < 2; side++)
        if (!ends[side].port && ends[0].is_switch && ends[1].is_switch)
            index_add(&update->replaced, ends[side].guid, "", update);
    return false;
}

/* Drops a cable of a replaced switch if neither of its ends is in sight: it will never be seen
 * again under that switch's GUID. */
static bool outlives_replacement(struct update *update, struct cable *cable) {
    return cable->ends[0].port || cable->ends[1].port ||
           !(index_get(&update->replaced, cable->ends[0].guid, "") ||
             index_get(&update->replaced, cable->ends[1].guid, ""));
}

static void keep_cables(struct update *update, bool (*stays)(struct update *, struct cable *)) {
    struct cables *cables = update->cables;
    size_t kept = 0;
    for (size_t i = 0; i < cables->count; i++) {
        if (stays(update, cables->items[i]))
            cables->items[kept++] = cables->items[i];
        else
            free_cable(cables->items[i]);
    }
    cables->count = kept;
}

static void follow_displaced(struct update *update) {
    update->displaced.arena = update->arena;
    displaced_begin(&update->displaced, update->cables);
    keep_cables(update, follow_freed);
    keep_cables(update, follow_disturbed);
    displaced_mark_duplicates(update->cables);
    displaced_free(&update->displaced);
}

/* The link to an aggregation node or a router inside a chip is no cable, and comes and goes with a
 * setting. */
static void add_if_new(struct cables *cables, const struct topology_port *port) {
    if (!port->peer || cables_end(cables, port) || port->node->aggregation ||
        port->peer->node->aggregation || cable_naming_end(port) != port)
        return;
    struct cable model = {.internal = model_is_internal(port)};
    if (!cable_name(port, model.name))
        return;
    const struct topology_port *ports[] = {port, port->peer};
    for (size_t side = 0; side < 2; side++)
        model.ends[side] = (struct cable_end){.guid = ports[side]->node->guid,
                                              .number = ports[side]->number,
                                              .is_switch = model_is_switch(ports[side]->node),
                                              .port = ports[side]};
    struct cable *cable = add(cables, &model);
    for (size_t side = 0; side < 2; side++)
        *place_of(cables, ports[side]) = &cable->ends[side];
    look_at(cable);
}

static uint32_t hash_names(const struct topology_port *port) {
    const struct topology_node *node = port->node;
    const char *texts[] = {node->system,     node->board,        node->chip,
                           node->place.rack, node->place.height, node->place.location,
                           port->connector,  port->label};
    uint32_t hash = node->ports_per_cage;
    for (size_t i = 0; i < PLUGIN_COUNT(texts); i++)
        hash = 31 * hash + (texts[i] ? text_hash(texts[i], strlen(texts[i])) : 0);
    return hash;
}

/* Renews the texts of an end only if what they are made from has changed: making them costs more
 * than all the rest of a cable. */
static void rename_end(struct update *update, struct cable_end *end) {
    const struct topology_port *port = end->port;
    if (!port) {
        if (end->cable->sight != CABLE_DOWN)
            index_add(&update->cables->hidden, 0, end->system, end);
        return;
    }
    uint32_t hash = hash_names(port);
    if (end->system && hash == end->names_hash)
        return;
    end->names_hash = hash;
    set_texts(end, (const char *[]){port->node->system, port->node->board, port->node->chip,
                                    model_port_name(update->arena, port), port->label});
}

void cables_update(struct cables *cables, const struct topology *fabric) {
    struct update update = {.cables = cables, .arena = arena_new()};
    index_fabric(&update, fabric);
    bool disturbed = false;
    for (size_t i = 0; i < cables->count; i++) {
        find_port(&update, &cables->items[i]->ends[0]);
        find_port(&update, &cables->items[i]->ends[1]);
        disturbed |= is_disturbed(cables->items[i]);
    }
    keep_cables(&update, follow_whole);
    if (disturbed)
        follow_displaced(&update);
    keep_cables(&update, outlives_replacement);
    for (size_t i = 0; i < fabric->node_count; i++)
        for (unsigned number = 1; number <= fabric->nodes[i]->port_count; number++)
            add_if_new(cables, &fabric->nodes[i]->ports[number]);
    for (size_t i = 0; i < 2 * cables->count; i++)
        rename_end(&update, &cables->items[i / 2]->ends[i % 2]);
    index_free(&update.by_guid);
    index_free(&update.switches_by_name);
    index_free(&update.replaced);
    arena_free(update.arena);
}

#define TAKE_COUNTER(id, name) end->counters[END_##id] = values[MAD_##id];

void cables_take_counters(struct cable_end *end, const struct plugin_value *values,
                          struct plugin_value fec_uncorrectable) {
    END_COUNTERS(TAKE_COUNTER)
    end->asked = true;
    end->counters[END_FEC_UNCORRECTABLE] = fec_uncorrectable;
    struct plugin_value downed = values[MAD_ERROR_LINK_DOWNED];
    if (downed.kind != PLUGIN_VALUE_READING)
        return;
    if (end->counted && downed.count > end->link_downed)
        end->losses = downed.count - end->link_downed;
    uint64_t damage = values[MAD_ERROR_RECEIVE].count + values[MAD_ERROR_LINK_RECOVERY].count +
                      values[MAD_ERROR_LOCAL_LINK_INTEGRITY].count +
                      values[MAD_ERROR_EXCESSIVE_BUFFER_OVERRUN].count;
    if (end->counted && damage > end->damage)
        end->new_damage = damage - end->damage;
    end->damage = damage;
    end->link_downed = downed.count;
    end->counted = true;
}

void cables_free(struct cables *cables) {
    for (size_t i = 0; i < cables->count; i++)
        free_cable(cables->items[i]);
    free(cables->items);
    free(cables->first_port);
    free(cables->by_port);
    index_free(&cables->hidden);
    *cables = (struct cables){0};
}
