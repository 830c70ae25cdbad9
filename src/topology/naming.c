/* Gives a system, board and chip to nodes that have only GUIDs and descriptions. */
#include "topology/naming.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "topology/description.h"
#include "topology/index.h"
#include "topology/name_map.h"
#include "topology/panel.h"

static const char *guid_text(struct topology *topology, uint64_t guid) {
    return arena_format(topology->arena, "0x%016" PRIx64, guid);
}

static const char *mapped_name(struct topology *topology, const struct name_map *map,
                               const struct topology_node *node) {
    const char *name = name_map_find(map, node->guid);
    /* A port list has only the ports' GUIDs, which follow the node's unless they equal it. */
    if (topology->format == TOPOLOGY_PORT_LIST)
        for (unsigned number = 1; !name && number <= node->port_count; number++)
            if (node->ports[number].guid)
                name = name_map_find(map, node->ports[number].guid - number);
    return name ? arena_text(topology->arena, name) : NULL;
}

static void name_node(struct topology *topology, struct topology_node *node, const char *mapped) {
    node->aggregation = !model_is_switch(node) && description_is_inside_chip(node->description);
    panel_identify(node);
    if (mapped)
        node->description = mapped;
    struct description parts;
    description_parse(&parts, node->description, model_is_switch(node), node->guid);
    parts.named &= mapped || !node->aggregation || node->type != TOPOLOGY_ROUTER;
    node->named = parts.named || mapped;
    node->system = parts.named || !mapped ? arena_text(topology->arena, parts.system) : mapped;
    if (node->named) {
        node->board = arena_text(topology->arena, parts.board);
        node->chip = arena_text(topology->arena, parts.chip);
    }
}

/* A director's chips share a SystemImageGUID. So do some adapters, which are left alone. */
static void group_unnamed_switches(struct topology *topology) {
    struct index lone = {0};
    struct index named = {0};
    for (size_t i = 0; i < topology->node_count; i++) {
        struct topology_node *node = topology->nodes[i];
        if (model_is_switch(node) && node->system_guid) {
            index_add_unique(&lone, node->system_guid, "", node);
            if (node->named && *node->board)
                index_add(&named, node->system_guid, "", node);
        }
    }
    for (size_t i = 0; i < topology->node_count; i++) {
        struct topology_node *node = topology->nodes[i];
        if (!model_is_switch(node) || node->named || !node->system_guid ||
            index_get(&lone, node->system_guid, ""))
            continue;
        const struct topology_node *sibling = index_get(&named, node->system_guid, "");
        node->system = sibling ? sibling->system : guid_text(topology, node->system_guid);
        if (!*node->chip)
            node->chip = guid_text(topology, node->guid);
    }
    index_free(&lone);
    index_free(&named);
}

bool naming_follow_switches(struct topology *topology) {
    bool found = false;
    for (size_t i = 0; i < topology->node_count; i++) {
        struct topology_node *node = topology->nodes[i];
        const struct topology_node *chip = node->aggregation ? model_first_peer(node) : NULL;
        if (!chip || node->named)
            continue;
        node->system = chip->system;
        node->board = chip->board;
        node->chip = arena_format(topology->arena, "%s%s%s", chip->chip, *chip->chip ? "-" : "",
                                  node->type == TOPOLOGY_ROUTER ? "router" : "aggregation");
        found = true;
    }
    return found;
}

/* Each attempt tells more nodes apart: directors of one name, then any nodes, then those that
 * share even a GUID. */
enum attempt { BY_SYSTEM_GUID, BY_NODE_GUID, BY_POSITION, ATTEMPTS };

static const char *with_guid(struct topology *topology, const char *name, uint64_t guid) {
    const char *text = guid_text(topology, guid);
    return *name ? arena_format(topology->arena, "%.200s (%s)", name, text) : text;
}

static void tell_apart(struct topology *topology, struct topology_node *node,
                       enum attempt attempt) {
    bool in_chassis = model_is_switch(node) && node->system_guid;
    node->named = false;
    if (attempt == BY_SYSTEM_GUID)
        node->system =
            with_guid(topology, node->system, in_chassis ? node->system_guid : node->guid);
    else if (attempt == BY_NODE_GUID)
        node->chip = with_guid(topology, node->chip, node->guid);
    else
        node->chip = arena_format(topology->arena, "%.200s (%zu)", node->chip, node->index);
}

void naming_make_unique(struct topology *topology, struct topology_node *const *settled) {
    const char **names = memory_new(topology->node_count, sizeof *names);
    bool changed = true;
    for (enum attempt attempt = 0; changed && attempt < ATTEMPTS; attempt++) {
        struct arena *scratch = arena_new();
        struct index unique = {0};
        for (size_t i = 0; i < topology->node_count; i++) {
            names[i] = model_node_name(scratch, topology->nodes[i]);
            index_add_unique(&unique, 0, names[i], topology->nodes[i]);
        }
        changed = false;
        for (size_t i = 0; i < topology->node_count; i++) {
            if (index_get(&unique, 0, names[i]))
                continue;
            changed = true;
            if (!settled || !settled[i] || attempt > BY_SYSTEM_GUID)
                tell_apart(topology, topology->nodes[i], attempt);
        }
        index_free(&unique);
        arena_free(scratch);
    }
    free(names);
}

bool naming_apply(struct topology *topology, const struct topology_options *options, char **error) {
    struct name_map *own = NULL;
    if (!options->names && options->node_name_map &&
        !(own = name_map_load(options->node_name_map, error)))
        return false;
    for (size_t i = 0; i < topology->node_count; i++)
        name_node(topology, topology->nodes[i],
                  mapped_name(topology, own ? own : options->names, topology->nodes[i]));
    name_map_free(own);
    group_unnamed_switches(topology);
    naming_make_unique(topology, NULL);
    if (naming_follow_switches(topology))
        naming_make_unique(topology, NULL);
    return true;
}
