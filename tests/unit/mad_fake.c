/* Answers MADs from tables. Counters are placed by the specification's offsets, not by the field
 * table that the decoder uses, so that each checks the other. */
#include "unit/mad_fake.h"

#include <errno.h>
#include <infiniband/mad.h>
#include <string.h>

#include "common/memory.h"

#define LID_COUNT 0x10000
#define MAX_HANDLES 1024

struct arrival {
    uint64_t time;
    struct mad_event event;
};

struct fabric {
    struct mad_fake fake;
    struct mad_fake_node *nodes[LID_COUNT];
    size_t highest_lid;
    struct {
        struct mad_fake_node *node;
        bool broken;
    } handles[MAX_HANDLES];
    size_t handle_count;
    struct arrival *arrivals;
    size_t arrival_count, arrival_capacity;
};

static void put(uint8_t *data, size_t offset, unsigned bytes, uint64_t value) {
    uint64_t ceiling = UINT64_MAX >> (64 - 8 * bytes);
    value = value < ceiling ? value : ceiling;
    for (unsigned i = 0; i < bytes; i++)
        data[offset + i] = (uint8_t)(value >> 8 * (bytes - 1 - i));
}

static uint8_t nibble(uint64_t value) {
    return value < 15 ? (uint8_t)value : 15;
}

static void put_basic(uint8_t *data, const uint64_t *counters) {
    static const uint8_t places[][2] = {{4, 2},  {6, 1},  {7, 1},  {8, 2},  {10, 2}, {12, 2},
                                        {14, 2}, {16, 1}, {17, 1}, {0, 0},  {0, 0},  {22, 2},
                                        {40, 4}, {24, 4}, {28, 4}, {32, 4}, {36, 4}};
    for (size_t i = 0; i < PLUGIN_COUNT(places); i++)
        if (places[i][1])
            put(data, places[i][0], places[i][1], counters[i]);
    data[19] = (uint8_t)(nibble(counters[MAD_ERROR_LOCAL_LINK_INTEGRITY]) << 4 |
                         nibble(counters[MAD_ERROR_EXCESSIVE_BUFFER_OVERRUN]));
}

static void put_extended(uint8_t *data, const uint64_t *counters, struct mad_abilities abilities) {
    for (size_t i = 0; i < (abilities.casts ? 8 : 4); i++)
        put(data, 8 + 8 * i, 8, counters[MAD_TRANSMIT_BYTES + i]);
    for (size_t i = 0; abilities.wide_errors && i <= MAD_TRANSMIT_WAIT; i++)
        put(data, 72 + 8 * i, 8, counters[i]);
}

static void put_fec(uint8_t *data, const struct mad_fake_port *port) {
    for (size_t i = 0; i < 2; i++) {
        uint64_t blocks = port->counters[MAD_FEC_CORRECTED + i];
        if (port->fec_mode > 1) {
            put(data, 44, 4, 999); /* a lane's symbols, where the other layout has blocks */
            put(data, 140 + 4 * i, 4, blocks);
        } else { /* over four lanes */
            for (size_t lane = 0; lane < 4; lane++)
                put(data, 44 + 48 * i + 4 * lane, 4, (blocks + lane) / 4);
        }
    }
}

static void put_abilities(uint8_t *data, struct mad_abilities can) {
    unsigned width = can.casts ? 0x200 : 0x400;
    put(data, 2, 2,
        (can.wide_traffic ? width : 0) | (can.transmit_wait ? 0x1000 : 0) | (can.fec ? 0x4000 : 0));
    put(data, 4, 4, (can.wide_errors ? 2 << 5 : 0) | 18); /* the low bits are a response time */
}

static void put_node_info(uint8_t *data, const struct mad_node_info *info, uint8_t entry) {
    data[2] = info->type;
    data[3] = info->port_count;
    put(data, 4, 8, info->system_guid);
    put(data, 12, 8, info->node_guid);
    put(data, 20, 8, info->port_guid);
    put(data, 30, 2, info->device_id);
    data[36] = entry;
    put(data, 37, 3, info->vendor_id);
}

/* Active, 4X EDR or XDR. */
static void put_port_info(uint8_t *data, const struct mad_fake_node *node,
                          const struct mad_fake_port *port) {
    bool up = !port->down;
    put(data, 0, 8, node->m_key);
    put(data, 16, 2, node->lid);
    put(data, 18, 2, node->master_sm_lid);
    put(data, 20, 4, 1 << 15 | 1 << 14 | (node->is_sm ? 1 << 1 : 0));
    data[31] = 2;
    data[32] = up ? 4 : 1;
    data[33] = up ? 5 << 4 : 2 << 4;
    data[35] = 4 << 4;
    data[56] = port->xdr ? 1 << 5 : 0;
    put(data, 60, 2, 1 << 12 | 1 << 11);
    data[62] = 2 << 4;
}

static void put_sm_info(uint8_t *data, const struct mad_sm_info *sm) {
    put(data, 0, 8, sm->guid);
    put(data, 16, 4, sm->activity);
    data[20] = (uint8_t)(sm->priority << 4 | sm->state);
}

static void put_routes(uint8_t *data, const struct mad_fake_node *node, unsigned block) {
    for (unsigned i = 0; i < 64; i++)
        data[i] = node->route ? node->route((uint16_t)(block * 64 + i)) : 255;
}

static void put_attribute(uint8_t *data, enum mad_attribute attribute,
                          const struct mad_fake_node *node, uint8_t number, uint8_t entry) {
    const struct mad_fake_port *port = &node->ports[number];
    if (attribute == MAD_CLASS_PORT_INFO) {
        put_abilities(data, node->abilities);
    } else if (attribute == MAD_PORT_COUNTERS_EXTENDED && node->abilities.wide_traffic) {
        put_extended(data, port->counters, node->abilities);
    } else if (attribute == MAD_EXTENDED_SPEEDS_COUNTERS && node->abilities.fec) {
        put_fec(data, port);
    } else if (attribute == MAD_NODE_INFO) {
        put_node_info(data, &node->info, entry);
    } else if (attribute == MAD_NODE_DESCRIPTION) {
        memcpy(data, node->description, strnlen(node->description, IB_SMP_DATA_SIZE));
    } else if (attribute == MAD_PORT_INFO) {
        put_port_info(data, node, port);
    } else if (attribute == MAD_SM_INFO) {
        put_sm_info(data, &node->sm);
    } else if (attribute == MAD_PORT_INFO_EXTENDED) {
        put(data, 0, 4, 1);
        put(data, 4, 2, port->fec_mode);
    } else { /* for what it lacks too, as mlx5 does */
        put_basic(data, port->counters);
    }
}

static enum mad_attribute attribute_of(const uint8_t *packet) {
    static const uint8_t ids[] = {0x01, 0x12, 0x1d, 0x1f, 0x11, 0x10, 0x15, 0x33, 0x90, 0x20, 0x19};
    const uint8_t *found = memchr(ids, packet[17], sizeof ids);
    if (packet[3] != IB_MAD_METHOD_GET || !found ||
        (found - ids < MAD_NODE_INFO) != (packet[1] == IB_PERFORMANCE_CLASS))
        abort();
    return (enum mad_attribute)(found - ids);
}

static struct mad_fake_node *follow_route(struct mad_fake_node *node, const uint8_t *packet,
                                          uint8_t *entry) {
    for (unsigned hop = 1; node && hop <= packet[7]; hop++) {
        uint8_t out = packet[128 + hop];
        if (out > node->info.port_count)
            return NULL;
        if (hop > 1 && node->mute)
            return NULL;
        *entry = node->ports[out].peer_port;
        node = node->ports[out].peer;
    }
    return node;
}

static bool key_fits(struct mad_fake_node *node, const uint8_t *packet) {
    uint8_t key[8];
    put(key, 0, sizeof key, node->m_key);
    bool fits = !node->m_key || packet[1] == IB_PERFORMANCE_CLASS ||
                memcmp(packet + 24, key, sizeof key) == 0;
    node->m_key_violations += !fits;
    return fits;
}

/* Turns a request into its reply, unless it is lost. */
static bool answer(struct mad_fake_node *node, uint8_t *packet, uint8_t entry) {
    enum mad_attribute attribute = attribute_of(packet);
    bool routes = attribute == MAD_LINEAR_FORWARDING_TABLE;
    uint8_t port = routes ? 0 : packet[attribute < MAD_NODE_INFO ? MAD_DATA_OFFSET + 1 : 23];
    node->asked[attribute]++;
    if (!key_fits(node, packet) || (attribute == MAD_SM_INFO && !node->is_sm))
        return false;
    if (node->mute || node->ignored & MAD_FAKE_BIT(attribute) ||
        (port <= node->info.port_count && node->ports[port].mute))
        return false;
    if (node->lose) {
        node->lose--;
        return false;
    }
    packet[3] = IB_MAD_METHOD_GET_RESPONSE;
    packet[4] = packet[1] == IB_SMI_DIRECT_CLASS ? 0x80 : 0;
    if (node->busy) {
        node->busy--;
        packet[5] = IB_MAD_STS_BUSY;
    } else if (node->refused & MAD_FAKE_BIT(attribute) || port > node->info.port_count) {
        packet[5] = IB_MAD_STS_METHOD_ATTR_NOT_SUPPORTED;
    } else if (routes) {
        put_routes(packet + MAD_DATA_OFFSET, node, packet[22] * 256U + packet[23]);
    } else {
        put_attribute(packet + MAD_DATA_OFFSET, attribute, node, port, entry);
    }
    return true;
}

static bool send_packet(struct mad_wire *wire, int handle, uint16_t lid, const uint8_t *packet,
                        uint64_t timeout) {
    struct fabric *fabric = (struct fabric *)wire;
    struct mad_fake_node *local = fabric->handles[handle].node;
    if (local->removed)
        return false;
    fabric->fake.sent++;
    uint8_t entry = 1;
    struct mad_fake_node *node =
        packet[1] == IB_SMI_DIRECT_CLASS ? follow_route(local, packet, &entry) : fabric->nodes[lid];
    struct arrival arrival = {fabric->fake.now, {MAD_EVENT_REPLY, handle, MAD_PACKET_SIZE, {0}}};
    memcpy(arrival.event.packet, packet, MAD_PACKET_SIZE);
    put(arrival.event.packet, 8, 4, 0xfeed); /* the kernel's half of the transaction id */
    if (node && answer(node, arrival.event.packet, entry)) {
        arrival.time += node->delay;
    } else if (fabric->fake.kernel_timeouts) {
        arrival.time += timeout;
        arrival.event.kind = MAD_EVENT_EXPIRED;
        arrival.event.length = 24;
    } else {
        return true;
    }
    fabric->arrivals = memory_grow(fabric->arrivals, &fabric->arrival_capacity,
                                   fabric->arrival_count + 1, sizeof arrival);
    fabric->arrivals[fabric->arrival_count++] = arrival;
    if (fabric->arrival_count > fabric->fake.most_replies_due)
        fabric->fake.most_replies_due = fabric->arrival_count;
    return true;
}

static bool report_breakage(struct fabric *fabric, struct mad_event *event) {
    for (size_t i = 0; i < fabric->handle_count; i++) {
        const struct mad_fake_node *node = fabric->handles[i].node;
        if (node && node->removed && !fabric->handles[i].broken) {
            fabric->handles[i].broken = true;
            *event = (struct mad_event){.kind = MAD_EVENT_BROKEN, .handle = (int)i};
            return true;
        }
    }
    return false;
}

static void receive(struct mad_wire *wire, uint64_t deadline, struct mad_event *event) {
    struct fabric *fabric = (struct fabric *)wire;
    uint64_t *now = &fabric->fake.now;
    if (report_breakage(fabric, event))
        return;
    struct arrival *first = NULL;
    for (size_t i = 0; i < fabric->arrival_count; i++)
        if (!first || fabric->arrivals[i].time < first->time)
            first = &fabric->arrivals[i];
    deadline = deadline > *now ? deadline : *now;
    if (!first || first->time > deadline) {
        *now = deadline;
        event->kind = MAD_EVENT_NONE;
        return;
    }
    *now = first->time > *now ? first->time : *now;
    *event = first->event;
    *first = fabric->arrivals[--fabric->arrival_count];
}

static int open_port(struct mad_wire *wire, const char *device, unsigned port) {
    struct fabric *fabric = (struct fabric *)wire;
    for (size_t lid = 0; lid <= fabric->highest_lid; lid++) {
        struct mad_fake_node *node = fabric->nodes[lid];
        if (!node || !node->device || node->removed || port > node->info.port_count ||
            (device && strcmp(device, node->device) != 0))
            continue;
        size_t handle = 0;
        while (handle < MAX_HANDLES && fabric->handles[handle].node)
            handle++;
        if (node->open_error || handle == MAX_HANDLES)
            return node->open_error ? -node->open_error : -EMFILE;
        fabric->handles[handle].node = node;
        fabric->handles[handle].broken = false;
        fabric->handle_count += handle == fabric->handle_count;
        fabric->fake.open_ports++;
        return (int)handle;
    }
    return -ENODEV;
}

static void close_port(struct mad_wire *wire, int handle) {
    struct fabric *fabric = (struct fabric *)wire;
    fabric->handles[handle].node = NULL;
    fabric->fake.open_ports--;
}

static uint64_t read_clock(struct mad_wire *wire) {
    return ((struct mad_fake *)wire)->now;
}

static void destroy(struct mad_wire *wire) {
    struct fabric *fabric = (struct fabric *)wire;
    for (size_t lid = 0; lid <= fabric->highest_lid; lid++)
        free(fabric->nodes[lid]);
    free(fabric->arrivals);
    free(fabric);
}

struct mad_fake *mad_fake_new(void) {
    struct fabric *fabric = memory_new(1, sizeof *fabric);
    fabric->fake.wire =
        (struct mad_wire){open_port, close_port, send_packet, receive, read_clock, destroy};
    fabric->fake.now = PLUGIN_SECOND;
    return &fabric->fake;
}

struct mad_fake_node *mad_fake_add(struct mad_fake *fake, uint16_t lid, uint8_t port_count) {
    struct fabric *fabric = (struct fabric *)fake;
    struct mad_fake_node *node =
        memory_new(1, sizeof *node + (port_count + 1U) * sizeof node->ports[0]);
    uint64_t guid = UINT64_C(0x0002c90300000000) + ((uint64_t)lid << 4);
    node->lid = lid;
    node->info = (struct mad_node_info){.system_guid = guid,
                                        .node_guid = guid,
                                        .port_guid = guid + (port_count <= 2),
                                        .vendor_id = 0x2c9,
                                        .type = port_count > 2 ? MAD_NODE_SWITCH : MAD_NODE_ADAPTER,
                                        .port_count = port_count};
    node->sm = (struct mad_sm_info){.guid = node->info.port_guid, .state = MAD_SM_MASTER};
    node->description = "";
    node->abilities =
        (struct mad_abilities){.wide_traffic = true, .casts = true, .transmit_wait = true};
    node->delay = PLUGIN_SECOND / 10000;
    free(fabric->nodes[lid]);
    fabric->nodes[lid] = node;
    if (lid > fabric->highest_lid)
        fabric->highest_lid = lid;
    return node;
}

void mad_fake_link(struct mad_fake_node *one, uint8_t one_port, struct mad_fake_node *other,
                   uint8_t other_port) {
    one->ports[one_port].peer = other;
    one->ports[one_port].peer_port = other_port;
    other->ports[other_port].peer = one;
    other->ports[other_port].peer_port = one_port;
}
