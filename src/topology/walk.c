/* Discovers the fabric over the MAD transport.
 *
 * A probe goes out through one port and learns who is there. If that is a new switch, the probe
 * reads its ports in turn, and sends another through each that is up. So a switch has one query of
 * its own at a time, and a mute neighbour holds up nothing else. */
#include "topology/walk.h"

#include <stdlib.h>
#include <string.h>

#include "common/link_speed.h"
#include "mad/decode.h"
#include "topology/index.h"
#include "topology/model.h"

#define TRIES 3
#define TIMEOUTS_TO_GIVE_UP 2 /* in a row, on one switch */

struct walk {
    struct mad_port *via;
    struct topology *fabric;
    struct index by_guid;
    const struct topology_port *local;
};

struct probe {
    struct mad_query query;
    struct walk *walk;
    struct topology_port *from; /* NULL for the local node */
    struct topology_node *node;
    struct mad_node_info info;
    uint8_t management[MAD_SUBNET_DATA_SIZE]; /* a switch's PortInfo of port 0 */
    unsigned timeouts;
};

typedef void step(struct mad_query *query, enum mad_status status, const uint8_t *data);
static step take_node, take_description, take_management, take_port, take_vendor_speed;

static void ask(struct probe *probe, enum mad_attribute attribute, unsigned port, step *next) {
    probe->query.attribute = attribute;
    probe->query.port = (uint8_t)port;
    probe->query.done = next;
    mad_get(&probe->query);
}

static void send_probe(struct walk *walk, struct mad_address to, struct topology_port *from) {
    struct probe *probe = memory_new(1, sizeof *probe);
    *probe = (struct probe){.query = {.via = walk->via, .to = to}, .walk = walk, .from = from};
    ask(probe, MAD_NODE_INFO, 0, take_node);
}

static struct topology_node *add_node(struct walk *walk, const struct mad_node_info *info) {
    bool known_type = info->type == MAD_NODE_SWITCH || info->type == MAD_NODE_ROUTER;
    struct topology_node *node = model_add_node(
        walk->fabric, known_type ? (enum topology_node_type)info->type : TOPOLOGY_ADAPTER);
    node->guid = info->node_guid;
    node->system_guid = info->system_guid;
    node->vendor_id = info->vendor_id;
    node->device_id = info->device_id;
    model_grow_ports(walk->fabric, node, info->port_count);
    for (unsigned number = 1; number <= node->port_count; number++)
        node->ports[number].mute = model_is_switch(node); /* until it says otherwise */
    index_add(&walk->by_guid, node->guid, "", node);
    return node;
}

/* Two nodes with one GUID would give a port two cables. The second stays mute. */
static bool join(struct topology_port *from, struct topology_port *entry) {
    if (!entry || entry == from || model_connect(from, entry))
        return false;
    from->mute = entry->mute = false;
    return true;
}

static void ask_own_port(struct probe *probe) {
    struct topology_port *entry = model_port(probe->node, probe->info.local_port);
    if (model_is_switch(probe->node)) {
        ask(probe, MAD_PORT_INFO, 0, take_management);
    } else if (entry) {
        entry->guid = probe->info.port_guid;
        ask(probe, MAD_PORT_INFO, entry->number, take_port);
    } else {
        free(probe);
    }
}

static void take_node(struct mad_query *query, enum mad_status status, const uint8_t *data) {
    struct probe *probe = (struct probe *)query;
    struct walk *walk = probe->walk;
    if (status != MAD_OK || walk->fabric->node_count >= MODEL_MAX_NODES ||
        walk->fabric->port_total >= MODEL_MAX_PORTS) {
        free(probe);
        return;
    }
    probe->info = mad_decode_node_info(data);
    struct topology_node *known = index_get(&walk->by_guid, probe->info.node_guid, "");
    probe->node = known ? known : add_node(walk, &probe->info);
    struct topology_port *entry = model_port(probe->node, probe->info.local_port);
    bool joined = probe->from && join(probe->from, entry);
    if (!probe->from) {
        walk->fabric->origin = probe->node;
        walk->fabric->origin_port = probe->info.local_port;
        walk->local = model_is_switch(probe->node) ? NULL : entry;
    }
    if (!known)
        ask(probe, MAD_NODE_DESCRIPTION, 0, take_description);
    else if (joined && !model_is_switch(known)) /* an adapter's other port */
        ask_own_port(probe);
    else
        free(probe);
}

static void take_description(struct mad_query *query, enum mad_status status, const uint8_t *data) {
    struct probe *probe = (struct probe *)query;
    char description[MAD_DESCRIPTION_SIZE] = "";
    if (status == MAD_OK)
        mad_decode_description(data, description);
    probe->node->description = arena_text(probe->walk->fabric->arena, description);
    ask_own_port(probe);
}

static void ask_next_port(struct probe *probe) {
    if (model_is_switch(probe->node) && probe->query.port < probe->node->port_count &&
        probe->timeouts < TIMEOUTS_TO_GIVE_UP)
        ask(probe, MAD_PORT_INFO, probe->query.port + 1U, take_port);
    else
        free(probe);
}

static void record_manager(const struct probe *probe, struct topology_port *port,
                           struct mad_port_info info) {
    port->is_sm = info.is_sm;
    if (!probe->from)
        probe->walk->fabric->master_sm_lid = info.master_sm_lid;
}

/* Takes PortInfo of a switch's port 0. Without it, neither the LID nor the speeds of the other
 * ports would be right, so those are not asked for. */
static void take_management(struct mad_query *query, enum mad_status status, const uint8_t *data) {
    struct probe *probe = (struct probe *)query;
    if (status != MAD_OK) {
        free(probe);
        return;
    }
    memcpy(probe->management, data, sizeof probe->management);
    struct mad_port_info info = mad_decode_port_info(data, data);
    if (probe->node->port_count)
        record_manager(probe, &probe->node->ports[0], info);
    for (unsigned number = 1; number <= probe->node->port_count; number++)
        probe->node->ports[number].lid = info.lid;
    ask_next_port(probe);
}

static void look_through(const struct probe *probe, struct topology_port *port) {
    struct mad_address to = probe->query.to;
    if (to.hops == MAD_MAX_HOPS)
        return;
    to.path[to.hops++] = port->number;
    send_probe(probe->walk, to, port);
}

static void record_port(struct topology_port *port, struct mad_port_info info) {
    bool up = info.physical_state == TOPOLOGY_PHYSICAL_LINK_UP;
    port->lid = info.lid;
    port->state = info.state;
    port->physical_state = info.physical_state;
    port->mute = up && !port->peer;
    port->width = up ? info.lanes : 0;
    port->speed = up ? (uint8_t)link_speed_named(info.speed) : LINK_SPEED_UNKNOWN;
}

static void take_port(struct mad_query *query, enum mad_status status, const uint8_t *data) {
    struct probe *probe = (struct probe *)query;
    struct topology_port *port = &probe->node->ports[query->port];
    probe->timeouts = status == MAD_TIMED_OUT ? probe->timeouts + 1 : 0;
    if (status == MAD_OK) {
        const uint8_t *management = model_is_switch(probe->node) ? probe->management : data;
        struct mad_port_info info = mad_decode_port_info(data, management);
        record_port(port, info);
        if (!model_is_switch(probe->node))
            record_manager(probe, port, info);
        if (port->mute)
            look_through(probe, port);
    }
    if (port->speed == LINK_SPEED_QDR && mad_may_run_fdr10(&probe->info))
        ask(probe, MAD_VENDOR_PORT_INFO, port->number, take_vendor_speed);
    else
        ask_next_port(probe);
}

static void take_vendor_speed(struct mad_query *query, enum mad_status status,
                              const uint8_t *data) {
    struct probe *probe = (struct probe *)query;
    struct topology_port *port = &probe->node->ports[query->port];
    if (status == MAD_OK && mad_decode_fdr10(data))
        port->speed = LINK_SPEED_FDR10;
    else if (status == MAD_TIMED_OUT)
        port->speed = LINK_SPEED_UNKNOWN;
    ask_next_port(probe);
}

/* From a port that is down, all of the plan would seem to be missing. */
static const char *check(const struct walk *walk) {
    if (mad_port_broken(walk->via))
        return "was removed";
    if (!walk->fabric->origin)
        return "does not answer subnet queries: it is Ethernet, or a virtual function, or needs an "
               "M_Key or an smi device";
    if (!model_is_switch(walk->fabric->origin) &&
        (!walk->local || walk->local->physical_state != TOPOLOGY_PHYSICAL_LINK_UP))
        return "is down, so the fabric cannot be seen from here";
    return NULL;
}

struct mad_transport *walk_transport(unsigned timeout_ms, uint64_t m_key) {
    struct mad_options options = {
        .timeout = timeout_ms * UINT64_C(1000000), .tries = TRIES, .m_key = m_key};
    return mad_transport_new(mad_wire_umad(), options);
}

struct topology *walk_fabric(struct mad_transport *transport, struct mad_port *via,
                             const char **failure) {
    struct walk walk = {.via = via, .fabric = model_new(TOPOLOGY_LIVE)};
    send_probe(&walk, (struct mad_address){0}, NULL);
    mad_run(transport, UINT64_MAX);
    index_free(&walk.by_guid);
    *failure = check(&walk);
    if (!*failure)
        return walk.fabric;
    topology_free(walk.fabric);
    return NULL;
}
