/* The front panels of switches that have several ports in a cage, and how files label them. */
#include "topology/panel.h"

#include <ctype.h>
#include <string.h>

#include "topology/description.h"
#include "topology/source.h"

enum { QUANTUM_2 = 0xd2f2, NDR_CAGES = 32, XDR_CAGES = 72, MAX_CAGES = 127 };

static bool is_quantum_2(const struct topology_node *node) {
    return node->device_id == QUANTUM_2 || strcasestr(node->description, "QM97") ||
           strcasestr(node->description, "Quantum-2");
}

void panel_identify(struct topology_node *node) {
    if (!model_is_switch(node))
        return;
    struct description parts;
    description_parse(&parts, node->description, true, node->guid);
    if (*parts.board)
        return;
    /* One more port than the cages hold leads to the aggregation node. */
    unsigned per_cage = node->port_count % NDR_CAGES <= 1 ? node->port_count / NDR_CAGES : 0;
    if (panel_has_planes(node->description) && panel_plane(parts.chip)) {
        node->cage_count = XDR_CAGES;
        node->ports_per_cage = 2;
        node->plane = panel_plane(parts.chip);
    } else if (is_quantum_2(node) && (per_cage == 2 || per_cage == 4)) {
        node->cage_count = NDR_CAGES;
        node->ports_per_cage = (uint8_t)per_cage;
    }
}

const char *panel_cage_name(struct arena *arena, const struct topology_port *port) {
    unsigned per_cage = port->node->ports_per_cage;
    if (!per_cage || port->number > per_cage * port->node->cage_count)
        return NULL;
    unsigned cage = (port->number - 1U) / per_cage + 1;
    unsigned within = (port->number - 1U) % per_cage;
    return per_cage == 2 ? arena_format(arena, "%u/%u", cage, within + 1)
                         : arena_format(arena, "%u/%u/%u", cage, within / 2 + 1, within % 2 + 1);
}

/* NVOS's, after "sw". A plane's number says nothing of the cable. */
static bool parse_lettered(char *at, struct panel_label *label) {
    unsigned plane;
    if (!source_take_number(&at, &label->cage) || !source_take(&at, "p") ||
        !source_take_number(&at, &label->port))
        return false;
    if (source_take(&at, "s") && !(source_take_number(&at, &label->split) && label->split))
        return false;
    return (!source_take(&at, "pl") || source_take_number(&at, &plane)) && !*at;
}

/* MLNX-OS's: chip, cage, port and perhaps split, after letters such as IB. */
static bool parse_slashed(char *at, struct panel_label *label) {
    unsigned parts[4] = {0};
    size_t count = 0;
    bool prefixed = isalpha((unsigned char)*at);
    while (isalpha((unsigned char)*at))
        at++;
    do {
        if (count == 4 || !source_take_number(&at, &parts[count]) || !parts[count])
            return false;
        count++;
    } while (source_take(&at, "/"));
    if (count == 2)
        *label = (struct panel_label){parts[0], parts[1], .bare = true};
    else
        *label = (struct panel_label){parts[1], parts[2], parts[3], false};
    return !*at && (count == 2 ? !prefixed : parts[0] == 1);
}

bool panel_parse_label(const char *text, struct panel_label *label) {
    char *at = (char *)text + strspn(text, " ");
    *label = (struct panel_label){0};
    /* An XDR switch's management port follows its last cage. */
    if (strcasecmp(at, "FNM1") == 0)
        *label = (struct panel_label){.cage = XDR_CAGES + 1, .port = 1};
    else if (!parse_slashed(at, label) && !(source_take(&at, "sw") && parse_lettered(at, label)))
        return false;
    return label->cage >= 1 && label->cage <= MAX_CAGES && label->port >= 1 && label->port <= 2 &&
           label->split <= 2;
}

unsigned panel_lacked_cage(const struct topology_node *node, const char *connector) {
    struct panel_label label;
    char *at = (char *)connector;
    if (!node || !node->cage_count || !connector)
        return 0;
    source_take(&at, "Port");
    if (!panel_parse_label(at, &label) || label.cage <= node->cage_count)
        return 0;
    bool management =
        node->cage_count == XDR_CAGES && label.cage == XDR_CAGES + 1 && label.port == 1;
    return management ? 0 : label.cage;
}

unsigned panel_port_number(struct panel_label label, unsigned ports_per_cage) {
    return (label.cage - 1) * ports_per_cage + (label.port - 1) * (ports_per_cage / 2) +
           (label.split ? label.split : 1);
}
