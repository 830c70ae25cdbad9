/* Copies a fabric with each XDR switch as one node, and each XDR cable as one link. */
#include "topology/planes.h"

#include <stdlib.h>
#include <string.h>

#include "topology/index.h"
#include "topology/naming.h"

bool planes_present(const struct topology *topology) {
    for (size_t i = 0; topology && i < topology->node_count; i++)
        if (topology->nodes[i]->plane)
            return true;
    return false;
}

/* By the original's index. The caller frees it. */
static uint8_t *find_planes(const struct topology *original, const struct topology *other) {
    struct index known = {0};
    for (size_t i = 0; other && i < other->node_count; i++)
        if (other->nodes[i]->plane && other->nodes[i]->guid)
            index_add(&known, other->nodes[i]->guid, "", other->nodes[i]);
    uint8_t *planes = memory_new(original->node_count, sizeof *planes);
    for (size_t i = 0; i < original->node_count; i++) {
        const struct topology_node *node = original->nodes[i];
        const struct topology_node *twin = index_get(&known, node->guid, "");
        planes[i] = !node->plane && twin && model_is_switch(node) ? twin->plane : node->plane;
    }
    index_free(&known);
    return planes;
}

static struct topology_node *copy_node(struct folded *folded, const struct topology_node *node) {
    struct topology_node *copy = model_add_node(folded->topology, node->type);
    size_t index = copy->index;
    *copy = *node;
    copy->index = index;
    copy->ports = NULL;
    copy->port_count = copy->port_capacity = 0;
    return copy;
}

/* A file may show only the lanes that it saw, so that an adapter seems to have fewer ports. */
static bool has_lanes(const struct topology_node *adapter, const uint8_t *planes) {
    bool on_plane = false;
    for (unsigned number = 1; number <= adapter->port_count; number++) {
        const struct topology_port *peer = adapter->ports[number].peer;
        unsigned plane = peer ? planes[peer->node->index] : 0;
        if (plane && plane != number && adapter->port_count < TOPOLOGY_PLANES)
            return false;
        on_plane |= plane != 0;
    }
    return on_plane;
}

static bool is_inside_plane_chip(const struct topology_node *node, const uint8_t *planes) {
    const struct topology_node *chip = node->aggregation ? model_first_peer(node) : NULL;
    return chip && planes[chip->index];
}

/* The lowest plane comes first, and gives the switch its GUID. */
static void copy_nodes(struct folded *folded, const struct topology *original,
                       const uint8_t *planes, unsigned plane, struct index *switches) {
    for (size_t i = 0; i < original->node_count; i++) {
        struct topology_node *node = original->nodes[i];
        if (planes[i] != plane || is_inside_plane_chip(node, planes))
            continue;
        const char *name = node->system_guid ? "" : node->system;
        struct topology_node *copy = plane ? index_get(switches, node->system_guid, name) : NULL;
        if (!copy || folded->parts[copy->index].chips[plane]) {
            bool first = !copy;
            copy = copy_node(folded, node);
            if (plane && first) {
                copy->chip = "";
                index_add(switches, node->system_guid, name, copy);
            }
        }
        folded->copy_of[i] = copy;
        folded->parts[copy->index].chips[plane] = node;
        folded->has_lanes[i] = !model_is_switch(node) && has_lanes(node, planes);
        folded->seen_count += plane && !folded->seen[plane];
        folded->seen[plane] = true;
        unsigned lanes = folded->has_lanes[i] ? TOPOLOGY_PLANES : 1;
        model_grow_ports(folded->topology, copy, (node->port_count + lanes - 1) / lanes);
    }
}

/* The copy's port for one of the original's, or NULL. */
static struct topology_port *folded_port(const struct folded *folded,
                                         const struct topology_port *port) {
    if (!port)
        return NULL;
    size_t index = port->node->index;
    unsigned lanes = folded->has_lanes[index] ? TOPOLOGY_PLANES : 1;
    return model_port(folded->copy_of[index], (port->number - 1U) / lanes + 1);
}

static void copy_port(const struct folded *folded, const struct topology_port *port) {
    struct topology_port *copy = folded_port(folded, port);
    struct topology_port *far = folded_port(folded, port->peer);
    bool between_planes = far && far->node == copy->node && port->peer->node != port->node;
    if (far && !between_planes && !model_connect(copy, far)) {
        bool slower = !copy->speed || port->speed < copy->speed;
        model_set_rate(copy, (struct rate){port->width, slower ? port->speed : 0});
    }
    copy->connector = copy->connector ? copy->connector : port->connector;
    copy->label = copy->label ? copy->label : port->label;
    copy->guid = copy->guid ? copy->guid : port->guid;
    copy->state = copy->state > port->state ? copy->state : port->state;
    copy->unchecked |= port->unchecked;
    copy->disconnected |= port->disconnected;
    copy->mute |= port->mute;
}

/* A lane is known to be down, or astray, only if the chips at both of its ends were seen. */
static bool is_lane_down(const struct folded *folded, const struct topology_port *copy,
                         unsigned plane) {
    const struct plane_chips *far = &folded->parts[copy->peer->node->index];
    const struct topology_port *lane =
        model_port(folded->parts[copy->node->index].chips[plane], copy->number);
    if (!lane || lane->mute || !(far->chips[0] || far->chips[plane]))
        return false;
    /* A switch of another kind has a port for each lane. */
    const struct topology_port *end = folded_port(folded, lane->peer);
    bool port_for_each = far->chips[0] && model_is_switch(far->chips[0]);
    return !end || (port_for_each ? end->node != copy->peer->node : end != copy->peer);
}

static void add_up_lanes(const struct folded *folded, struct topology_port *copy) {
    copy->mute &= !copy->peer;
    if (!copy->peer || folded->parts[copy->node->index].chips[0] ||
        model_link_rate(copy).width != 1)
        return;
    uint8_t width = TOPOLOGY_PLANES;
    for (unsigned plane = 1; plane <= TOPOLOGY_PLANES; plane++)
        width -= is_lane_down(folded, copy, plane);
    copy->width = copy->peer->width = width;
}

void planes_fold(struct folded *folded, const struct topology *original,
                 const struct topology *other) {
    size_t count = original->node_count;
    *folded = (struct folded){.topology = model_new(original->format),
                              .parts = memory_new(count, sizeof *folded->parts),
                              .copy_of = memory_new(count, sizeof(struct topology_node *)),
                              .has_lanes = memory_new(count, sizeof(bool))};
    uint8_t *planes = find_planes(original, other);
    struct index switches = {0};
    for (unsigned plane = 0; plane <= TOPOLOGY_PLANES; plane++)
        copy_nodes(folded, original, planes, plane, &switches);
    index_free(&switches);
    free(planes);

    struct topology *copy = folded->topology;
    copy->origin = original->origin ? folded->copy_of[original->origin->index] : NULL;
    naming_make_unique(copy, NULL);
    for (size_t i = 0; i < count; i++)
        for (unsigned number = 1; folded->copy_of[i] && number <= original->nodes[i]->port_count;
             number++)
            copy_port(folded, &original->nodes[i]->ports[number]);
    for (size_t i = 0; i < copy->node_count; i++)
        for (unsigned number = 1; number <= copy->nodes[i]->port_count; number++)
            add_up_lanes(folded, &copy->nodes[i]->ports[number]);
}

void planes_copy_names(const struct folded *folded, struct topology *original) {
    struct arena *arena = original->arena;
    for (size_t i = 0; i < original->node_count; i++) {
        struct topology_node *node = original->nodes[i];
        const struct topology_node *copy = folded->copy_of[i];
        if (!copy)
            continue;
        node->system = arena_text(arena, copy->system);
        node->named = copy->named;
        node->place = model_copy_place(arena, copy->place);
        if (folded->parts[copy->index].chips[0]) {
            node->board = arena_text(arena, copy->board);
            node->chip = arena_text(arena, copy->chip);
        }
        for (unsigned number = 1; number <= node->port_count; number++) {
            const struct topology_port *port = folded_port(folded, &node->ports[number]);
            node->ports[number].connector = model_copy_text(arena, port->connector);
            node->ports[number].label = model_copy_text(arena, port->label);
            node->ports[number].planned = port->planned;
            node->ports[number].rate_compared = port->rate_compared;
        }
    }
    naming_follow_switches(original);
    naming_make_unique(original, NULL);
}

void planes_free(struct folded *folded) {
    topology_free(folded->topology);
    free(folded->parts);
    free(folded->copy_of);
    free(folded->has_lanes);
}
