/* Walks the live fabric with libibnetdisc, and copies what it saw into the model. */
#include <infiniband/ibnetdisc.h>
#include <infiniband/umad.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "topology/index.h"
#include "topology/naming.h"

enum {
    PHYSICAL_LINK_UP = 5,
    CAPABLE_OF_EXTENDED_SPEEDS = 1 << 14,
    VENDOR_SPEED_FDR10 = 1,
    /* A switch drops management packets that it has no room for, so few are in flight. */
    QUERIES_IN_FLIGHT = 4,
};

/* By the bit that PortInfo sets. */
static const uint8_t widths[] = {1, 4, 8, 12, 2};
static const uint8_t speeds[] = {TOPOLOGY_SDR, TOPOLOGY_DDR, TOPOLOGY_QDR};
static const uint8_t extended_speeds[] = {TOPOLOGY_FDR, TOPOLOGY_EDR, TOPOLOGY_HDR, TOPOLOGY_NDR};

static uint8_t decode(uint8_t *info, enum MAD_FIELDS field, const uint8_t *table, size_t count) {
    uint32_t bits = mad_get_field(info, 0, field);
    for (size_t bit = 0; bit < count; bit++)
        if (bits == 1U << bit)
            return table[bit];
    return 0;
}

static uint8_t active_speed(ibnd_port_t *port) {
    ibnd_port_t *capable = port->node->type == IB_NODE_SWITCH ? port->node->ports[0] : port;
    if (capable &&
        mad_get_field(capable->info, 0, IB_PORT_CAPMASK_F) & CAPABLE_OF_EXTENDED_SPEEDS &&
        mad_get_field(port->info, 0, IB_PORT_LINK_SPEED_EXT_ACTIVE_F))
        return decode(port->info, IB_PORT_LINK_SPEED_EXT_ACTIVE_F, extended_speeds,
                      sizeof extended_speeds);
    if (mad_get_field(port->ext_info, 0, IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F) & VENDOR_SPEED_FDR10)
        return TOPOLOGY_FDR10;
    return decode(port->info, IB_PORT_LINK_SPEED_ACTIVE_F, speeds, sizeof speeds);
}

/* `found` is NULL for an adapter's port that the walk did not come to, and for a switch's port
 * whose query was lost. */
static void copy_port(struct topology_port *port, ibnd_port_t *found, const ibnd_node_t *node) {
    bool on_switch = model_is_switch(port->node);
    port->lid = on_switch ? node->smalid : 0;
    port->mute = on_switch;
    if (!found)
        return;
    if (!on_switch) {
        port->lid = found->base_lid;
        port->guid = found->guid;
    }
    port->state = (uint8_t)mad_get_field(found->info, 0, IB_PORT_STATE_F);
    port->physical_state = (uint8_t)mad_get_field(found->info, 0, IB_PORT_PHYS_STATE_F);
    bool up = port->physical_state == PHYSICAL_LINK_UP;
    port->mute = up && !found->remoteport;
    if (up) {
        port->width = decode(found->info, IB_PORT_LINK_WIDTH_ACTIVE_F, widths, sizeof widths);
        port->speed = active_speed(found);
    }
}

static struct topology_node *copy_node(struct topology *topology, ibnd_node_t *found) {
    bool known_type = found->type == IB_NODE_SWITCH || found->type == IB_NODE_ROUTER;
    struct topology_node *node = model_add_node(
        topology, known_type ? (enum topology_node_type)found->type : TOPOLOGY_ADAPTER);
    node->guid = found->guid;
    node->system_guid = mad_get_field64(found->info, 0, IB_NODE_SYSTEM_GUID_F);
    node->description = arena_format(topology->arena, "%.*s", IB_SMP_DATA_SIZE, found->nodedesc);
    model_grow_ports(topology, node, (unsigned)found->numports);
    for (unsigned number = 1; number <= node->port_count; number++)
        copy_port(&node->ports[number], found->ports[number], found);
    return node;
}

static void copy_links(const struct index *copies, const ibnd_node_t *found) {
    const struct topology_node *node = index_get(copies, INDEX_WITHIN(found), "");
    for (unsigned number = 1; number <= node->port_count; number++) {
        const ibnd_port_t *remote = found->ports[number] ? found->ports[number]->remoteport : NULL;
        if (!remote)
            continue;
        struct topology_port *peer = model_port(index_get(copies, INDEX_WITHIN(remote->node), ""),
                                                (unsigned)remote->portnum);
        if (peer && peer != &node->ports[number] && !model_connect(&node->ports[number], peer))
            peer->mute = false;
    }
}

static struct topology *copy_fabric(const ibnd_fabric_t *fabric) {
    struct topology *topology = model_new(TOPOLOGY_LIVE);
    struct index copies = {0};
    for (ibnd_node_t *found = fabric->nodes; found; found = found->next)
        index_add(&copies, INDEX_WITHIN(found), "", copy_node(topology, found));
    for (const ibnd_node_t *found = fabric->nodes; found; found = found->next)
        copy_links(&copies, found);
    topology->origin = index_get(&copies, INDEX_WITHIN(fabric->from_node), "");
    index_free(&copies);
    return topology;
}

/* The libraries write a line to stderr for each lost query, which the model reports as a mute
 * port. glibc lets a program replace the stream. */
static ibnd_fabric_t *discover_quietly(umad_port_t *local, unsigned timeout_ms) {
    struct ibnd_config config = {
        .max_smps = QUERIES_IN_FLIGHT, .timeout_ms = timeout_ms, .flags = IBND_CONFIG_MLX_EPI};
    FILE *loud = stderr;
    FILE *quiet = stderr = memory_check(fopencookie(NULL, "w", (cookie_io_functions_t){0}));
    ibnd_fabric_t *fabric = ibnd_discover_fabric(local->ca_name, local->portnum, NULL, &config);
    stderr = loud;
    fclose(quiet);
    return fabric;
}

/* libibnetdisc gives no reason when it fails, so opening the port is tried first. */
static char *check_local_port(const umad_port_t *local) {
    if (strcmp(local->link_layer, "Ethernet") == 0)
        return memory_format("%s port %d is Ethernet, and only InfiniBand can be discovered",
                             local->ca_name, local->portnum);
    int descriptor = umad_open_port(local->ca_name, local->portnum);
    if (descriptor < 0)
        return memory_format("cannot open %s port %d for management packets: load ib_umad, and "
                             "run as a user who may write to /dev/infiniband/umad*",
                             local->ca_name, local->portnum);
    umad_close_port(descriptor);
    return NULL;
}

/* From a port that is down, all of the plan would seem to be missing. */
static char *check_walk(const umad_port_t *local, const ibnd_fabric_t *fabric) {
    if (!fabric || !fabric->from_node)
        return memory_format("%s port %d does not answer subnet management packets; a virtual "
                             "function cannot discover the fabric",
                             local->ca_name, local->portnum);
    const ibnd_node_t *origin = fabric->from_node;
    ibnd_port_t *port = origin->ports[fabric->from_portnum];
    if (origin->type != IB_NODE_SWITCH &&
        (!port || mad_get_field(port->info, 0, IB_PORT_PHYS_STATE_F) != PHYSICAL_LINK_UP))
        return memory_format("%s port %d is down, so the fabric cannot be seen from here",
                             local->ca_name, local->portnum);
    return NULL;
}

static struct topology *discover_from(umad_port_t *local, unsigned timeout_ms, char **error) {
    if ((*error = check_local_port(local)))
        return NULL;
    ibnd_fabric_t *fabric = discover_quietly(local, timeout_ms);
    *error = check_walk(local, fabric);
    struct topology *topology = *error ? NULL : copy_fabric(fabric);
    ibnd_destroy_fabric(fabric);
    return topology;
}

struct topology *topology_discover(const struct topology_options *options, char **error) {
    *error = NULL;
    umad_port_t local;
    if (umad_init() < 0 || umad_get_port(options->device, (int)options->port, &local) < 0) {
        char device[UMAD_CA_NAME_LEN * 4];
        text_printable(device, sizeof device, options->device ? options->device : "this host");
        *error = options->port
                     ? memory_format("%s has no InfiniBand port %u", device, options->port)
                     : memory_format("found no InfiniBand port on %s", device);
        return NULL;
    }
    struct topology *topology = discover_from(&local, options->timeout_ms, error);
    umad_release_port(&local);
    if (topology && !naming_apply(topology, options, error)) {
        topology_free(topology);
        return NULL;
    }
    return topology;
}
