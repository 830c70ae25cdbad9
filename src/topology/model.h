/* Builds and inspects the model in topology.h, for the rest of this library. */
#ifndef TOPOLOGY_MODEL_H
#define TOPOLOGY_MODEL_H

#include "topology/arena.h"
#include "topology/topology.h"

/* A subnet has 49,151 LIDs, so these leave room. docs/topology.md states them. */
enum { MODEL_MAX_NODES = 100000, MODEL_MAX_PORTS = 1000000, MODEL_MAX_PORT_NUMBER = 254 };

/* What a file says of a link; zero where it says nothing. */
struct rate {
    uint8_t width, speed;
};

struct topology *model_new(enum topology_format format);
struct topology_node *model_add_node(struct topology *topology, enum topology_node_type type);

/* Gives the node at least `count` ports. They may move; their peers' pointers follow them. */
void model_grow_ports(struct topology *topology, struct topology_node *node, unsigned count);

/* Leaves only what is really there. */
void model_drop_vacant(struct topology *topology);

/* NULL if the node is NULL, or has no such port. */
static inline struct topology_port *model_port(const struct topology_node *node, unsigned number) {
    return node && number >= 1 && number <= node->port_count ? &node->ports[number] : NULL;
}

static inline bool model_is_switch(const struct topology_node *node) {
    return node->type == TOPOLOGY_SWITCH;
}

/* The node on its first port that has a cable, or NULL. */
const struct topology_node *model_first_peer(const struct topology_node *node);

/* Both keep a NULL. */
const char *model_copy_text(struct arena *arena, const char *text);
struct topology_place model_copy_place(struct arena *arena, struct topology_place place);

/* Joins two ports, unless one of them is joined to a third: then returns that one. */
struct topology_port *model_connect(struct topology_port *one, struct topology_port *other);

/* A switch takes the LID for all of its ports, and keeps no GUID for a port. */
void model_set_address(struct topology_port *port, uint16_t lid, uint64_t guid);

/* Sets the parts of `rate` that are known. */
void model_set_rate(struct topology_port *port, struct rate rate);

/* A link's width and speed: the lower, where its two ends disagree. */
struct rate model_link_rate(const struct topology_port *port);

/* Whether a link stays inside a system: across a backplane, or to an aggregation node. */
bool model_is_internal(const struct topology_port *port);

/* Whether this is the end from which to count or report a cable: a switch's before an adapter's,
 * and then the first by name. */
bool model_is_first_end(const struct topology_port *port);

/* By system, board and chip, with leaf2 before leaf10. */
int model_order(const struct topology_node *one, const struct topology_node *other);

/* "mySwitch/leaf1/U1". */
const char *model_node_name(struct arena *arena, const struct topology_node *node);

/* "NAME (DETAIL, rack R1, U40)", of the parts that are known. `detail` may be empty. */
const char *model_with_place(struct arena *arena, const char *name, const char *detail,
                             struct topology_place place);

/* The word cable, with what its ends are labelled: cable "C-12". */
const char *model_cable_phrase(struct arena *arena, const struct topology_port *port);

/* "leaf1 cage 17/1 (port 33)" or "mySwitch L1/P1" where the front panel is known, else
 * "mySwitch/leaf1/U1 port 13". Its system's place follows. */
const char *model_port_name(struct arena *arena, const struct topology_port *port);

#endif
