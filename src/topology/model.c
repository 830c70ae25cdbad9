/* Builds and inspects the model in topology.h. */
#include "topology/model.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "topology/panel.h"

struct topology *model_new(enum topology_format format) {
    struct topology *topology = memory_new(1, sizeof *topology);
    topology->format = format;
    topology->arena = arena_new();
    return topology;
}

void topology_free(struct topology *topology) {
    if (!topology)
        return;
    arena_free(topology->arena);
    free(topology->nodes);
    free(topology);
}

struct topology_node *model_add_node(struct topology *topology, enum topology_node_type type) {
    struct topology_node *node = arena_allocate(topology->arena, 1, sizeof *node);
    node->system = node->board = node->chip = node->description = "";
    node->type = type;
    node->index = topology->node_count++;
    topology->nodes = memory_grow(topology->nodes, &topology->node_capacity, topology->node_count,
                                  sizeof(struct topology_node *));
    return topology->nodes[node->index] = node;
}

static void move_ports(struct topology *topology, struct topology_node *node, unsigned capacity) {
    struct topology_port *ports = arena_allocate(topology->arena, capacity + 1, sizeof *ports);
    for (unsigned number = 1; number <= node->port_count; number++) {
        struct topology_port *port = &ports[number];
        *port = node->ports[number];
        if (port->peer && port->peer->node == node)
            port->peer = &ports[port->peer->number];
        else if (port->peer)
            port->peer->peer = port;
    }
    node->ports = ports;
    node->port_capacity = capacity;
}

void model_grow_ports(struct topology *topology, struct topology_node *node, unsigned count) {
    if (count > node->port_capacity)
        move_ports(topology, node, count > 2 * node->port_count ? count : 2 * node->port_count);
    while (node->port_count < count) {
        struct topology_port *port = &node->ports[++node->port_count];
        port->node = node;
        port->number = (uint8_t)node->port_count;
        topology->port_total++;
    }
}

void model_drop_vacant(struct topology *topology) {
    size_t kept = 0;
    for (size_t i = 0; i < topology->node_count; i++) {
        struct topology_node *node = topology->nodes[i];
        for (unsigned number = 1; node->vacant && number <= node->port_count; number++)
            if (node->ports[number].peer)
                node->ports[number].peer->peer = NULL;
        if (!node->vacant)
            topology->nodes[node->index = kept++] = node;
    }
    topology->node_count = kept;
}

const struct topology_node *model_first_peer(const struct topology_node *node) {
    for (unsigned number = 1; number <= node->port_count; number++)
        if (node->ports[number].peer)
            return node->ports[number].peer->node;
    return NULL;
}

const char *model_copy_text(struct arena *arena, const char *text) {
    return text ? arena_text(arena, text) : NULL;
}

struct topology_place model_copy_place(struct arena *arena, struct topology_place place) {
    return (struct topology_place){model_copy_text(arena, place.rack),
                                   model_copy_text(arena, place.height),
                                   model_copy_text(arena, place.location)};
}

struct topology_port *model_connect(struct topology_port *one, struct topology_port *other) {
    if (one->peer && one->peer != other)
        return one;
    if (other->peer && other->peer != one)
        return other;
    one->peer = other;
    other->peer = one;
    return NULL;
}

void model_set_address(struct topology_port *port, uint16_t lid, uint64_t guid) {
    if (!model_is_switch(port->node)) {
        port->lid = lid;
        port->guid = guid;
    } else if (port->lid != lid) {
        for (unsigned number = 1; number <= port->node->port_count; number++)
            port->node->ports[number].lid = lid;
    }
}

void model_set_rate(struct topology_port *port, struct rate rate) {
    if (rate.width)
        port->width = rate.width;
    if (rate.speed)
        port->speed = rate.speed;
}

static uint8_t lower_known(uint8_t one, uint8_t other) {
    return one && (!other || one < other) ? one : other;
}

struct rate model_link_rate(const struct topology_port *port) {
    const struct topology_port *peer = port->peer ? port->peer : port;
    return (struct rate){lower_known(port->width, peer->width),
                         lower_known(port->speed, peer->speed)};
}

bool model_is_internal(const struct topology_port *port) {
    const struct topology_node *one = port->node;
    const struct topology_node *other = port->peer->node;
    if (one->aggregation || other->aggregation)
        return true;
    return one != other && model_is_switch(one) && model_is_switch(other) && !port->connector &&
           !port->peer->connector && strcmp(one->system, other->system) == 0;
}

int model_order(const struct topology_node *one, const struct topology_node *other) {
    int order = strverscmp(one->system, other->system);
    if (order == 0)
        order = strverscmp(one->board, other->board);
    return order ? order : strverscmp(one->chip, other->chip);
}

bool model_is_first_end(const struct topology_port *port) {
    const struct topology_node *one = port->node;
    const struct topology_node *other = port->peer->node;
    if (one == other)
        return port->number < port->peer->number;
    if (model_is_switch(one) != model_is_switch(other))
        return model_is_switch(one);
    int order = model_order(one, other);
    return order ? order < 0 : one->index < other->index;
}

const char *model_node_name(struct arena *arena, const struct topology_node *node) {
    return arena_format(arena, "%s%s%s%s%s", node->system, *node->board ? "/" : "", node->board,
                        *node->chip ? "/" : "", node->chip);
}

static const char *append(struct arena *arena, const char *list, const char *prefix,
                          const char *text) {
    return text ? arena_format(arena, "%s%s%s%s", list, *list ? ", " : "", prefix, text) : list;
}

const char *model_with_place(struct arena *arena, const char *name, const char *detail,
                             struct topology_place place) {
    bool says_rack = place.rack && strncasecmp(place.rack, "rack", strlen("rack")) == 0;
    bool lacks_unit =
        place.height && isdigit((unsigned char)*place.height) && !strpbrk(place.height, "Uu");
    detail = append(arena, detail, says_rack ? "" : "rack ", place.rack);
    detail = append(arena, detail, lacks_unit ? "U" : "", place.height);
    detail = append(arena, detail, "at ", place.location);
    return *detail ? arena_format(arena, "%s (%s)", name, detail) : name;
}

const char *model_cable_phrase(struct arena *arena, const struct topology_port *port) {
    const char *far = port->peer ? port->peer->label : NULL;
    if (port->label && far && strcmp(port->label, far) != 0)
        return arena_format(arena, "cable \"%s\" to \"%s\"", port->label, far);
    return port->label ? arena_format(arena, "cable \"%s\"", port->label) : "cable";
}

const char *model_port_name(struct arena *arena, const struct topology_port *port) {
    const struct topology_node *node = port->node;
    const char *cage = panel_cage_name(arena, port);
    const char *number = arena_format(arena, "port %u", port->number);
    const char *name = cage ? arena_format(arena, "%s cage %s", node->system, cage)
                       : port->connector
                           ? arena_format(arena, "%s %s", node->system, port->connector)
                           : arena_format(arena, "%s %s", model_node_name(arena, node), number);
    return model_with_place(arena, name, cage ? number : "", node->place);
}
