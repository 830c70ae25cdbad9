/* A cable's name, which either of its ends can work out alone. */
#include "topology/cable.h"

#include <inttypes.h>
#include <stdio.h>

#include "topology/model.h"

static uint64_t guid_of(const struct topology_port *port) {
    const struct topology_node *node = port->node;
    bool inside = port->peer && port->peer->node->plane != node->plane &&
                  port->peer->node->system_guid == node->system_guid;
    return node->plane && node->system_guid && !inside ? node->system_guid : node->guid;
}

const struct topology_port *cable_naming_end(const struct topology_port *port) {
    const struct topology_port *peer = port->peer;
    if (!peer)
        return model_is_switch(port->node) ? port : NULL;
    if (model_is_switch(port->node) != model_is_switch(peer->node))
        return model_is_switch(port->node) ? port : peer;
    if (guid_of(port) != guid_of(peer))
        return guid_of(port) < guid_of(peer) ? port : peer;
    return port->number < peer->number ? port : peer;
}

bool cable_name(const struct topology_port *port, char name[CABLE_NAME_SIZE]) {
    const struct topology_port *end = cable_naming_end(port);
    if (!end || !guid_of(end))
        return false;
    snprintf(name, CABLE_NAME_SIZE, "0x%016" PRIx64 "/%u", guid_of(end), end->number);
    return true;
}
