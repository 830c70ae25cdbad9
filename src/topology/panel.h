/* The front panels of switches that have several ports in a cage, and how files label them. */
#ifndef TOPOLOGY_PANEL_H
#define TOPOLOGY_PANEL_H

#include "topology/arena.h"
#include "topology/topology.h"

/* Sets a switch chip's cages and plane, by its device ID and its own description. */
void panel_identify(struct topology_node *node);

/* Whether a switch of this type or description has a chip for each plane. */
bool panel_has_planes(const char *model);

/* The plane that a chip of such a switch serves: 2 for U2. 0 if the name is no plane's. */
uint8_t panel_plane(const char *chip);

/* "17/1", or "17/1/2" on a switch whose ports can be split. NULL for a port in no known cage. */
const char *panel_cage_name(struct arena *arena, const struct topology_port *port);

/* A port as its switch's software labels it. All count from 1. */
struct panel_label {
    unsigned cage, port;
    unsigned split; /* 0 if the label has none */
    bool bare;      /* it is 17/1, which on an HDR switch is a half of the port labelled 17 */
};

/* Reads all of 1/17/1, 1/17/1/2, sw17p1, sw17p1s2, sw17p1pl3, 17/1 or FNM1. */
bool panel_parse_label(const char *text, struct panel_label *label);

/* The cage in a plan's name for a port, if this switch is known to have fewer; otherwise 0. */
unsigned panel_lacked_cage(const struct topology_node *node, const char *connector);

/* The chip's number for it, which may exceed any chip's. `ports_per_cage` is 2 or 4. */
unsigned panel_port_number(struct panel_label label, unsigned ports_per_cage);

#endif
