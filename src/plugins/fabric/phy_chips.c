/* Registers are read between two cycles, when the discovered fabric has been freed. So this copies
 * what a read needs, and notes which links have changed or are in trouble. */
#include "plugins/fabric/phy_chips.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void free_chip(struct watched_chip *chip) {
    for (unsigned number = 1; number <= chip->port_count; number++)
        free(chip->ports[number]);
    free(chip->system);
    free(chip->board);
    free(chip->name);
    free(chip->health);
    free(chip);
}

static struct watched_chip *add_chip(struct phy_chips *chips, const struct topology_node *node) {
    bool is_switch = model_is_switch(node);
    struct watched_chip *chip =
        memory_new(1, sizeof *chip + (node->port_count + 1) * sizeof(struct watched_port *));
    chip->phy = (struct phy_chip){node->vendor_id, node->device_id,
                                  .switch_ports = is_switch ? (uint8_t)node->port_count : 0};
    chip->guid = node->guid;
    chip->card = is_switch || !node->system_guid ? node->guid : node->system_guid;
    chip->port_count = node->port_count;
    if (is_switch) {
        chip->health = memory_new(1, sizeof *chip->health);
        chip->health->uptime_seconds = NAN;
    }
    chips->items = memory_grow(chips->items, &chips->capacity, chips->count + 1,
                               sizeof(struct watched_chip *));
    return chips->items[chips->count++] = chip;
}

/* Returns whether it differed. */
static bool set_name(char **name, const char *text) {
    if (*name && strcmp(*name, text) == 0)
        return false;
    free(*name);
    *name = memory_text(text);
    return true;
}

static bool is_requested(const struct phy_chips *chips, const struct watched_chip *chip,
                         unsigned number) {
    if (!chips->requested)
        return false;
    char *path = memory_format("%s%s%s%s%s/%u", chip->system, *chip->board ? "/" : "", chip->board,
                               *chip->name ? "/" : "", chip->name, number);
    bool requested = regexec(chips->requested, path, 0, NULL, 0) == 0;
    free(path);
    return requested;
}

static bool is_within(uint64_t time, uint64_t window, uint64_t now) {
    return time && now - time < window;
}

/* One loss of the link, with its burst of errors, is a host that has rebooted. */
static void note_trouble(const struct phy_chips *chips, struct watched_port *port,
                         const struct cable_end *end, uint64_t losses, uint64_t now) {
    struct plugin_value symbol = end->counters[END_ERROR_SYMBOL];
    bool settled = !losses && !end->cable->training && !end->cable->away && port->phy.read_at;
    if ((settled && (end->new_damage || symbol.count > port->symbol_errors)) || losses > 1 ||
        (losses && is_within(port->lost_at, chips->flap_window, now)))
        port->erred_at = now;
    port->symbol_errors = symbol.kind ? symbol.count : UINT64_MAX;
    port->lost_at = losses ? now : port->lost_at;
}

static void see_port(const struct phy_chips *chips, struct watched_port *port,
                     struct cable_end *end, uint64_t now) {
    const struct topology_port *live = end->port;
    const struct cable_end *far = cables_other_end(end);
    uint64_t losses = end->losses > far->losses ? end->losses : far->losses;
    bool routed = model_is_switch(live->node) || live->state == TOPOLOGY_ACTIVE;
    port->urgent |= port->phy.read_at && !port->lid && routed;
    if (port->lid && live->lid && port->lid != live->lid) { /* another chip may have answered */
        phy_port_init(&port->phy);
        port->urgent = true;
    }
    port->lid = routed ? live->lid : 0;
    if (live->state != TOPOLOGY_STATE_UNKNOWN)
        phy_port_see_link(
            &port->phy,
            (struct phy_link){.up = live->state > TOPOLOGY_DOWN,
                              .retransmits = live->speed ? live->speed >= LINK_SPEED_HDR
                                                         : port->phy.link.retransmits,
                              .lanes = live->width,
                              .hides_restarts = !far->counters[END_ERROR_LINK_DOWNED].kind},
            losses);
    note_trouble(chips, port, end, losses, now);
    port->urgent |= port->phy.lost && (port->phy.read_at || losses);
    end->phy = &port->phy;
}

static void see_chip(const struct phy_chips *chips, struct watched_chip *chip,
                     const struct topology_node *node, const struct cables *cables, uint64_t now) {
    bool renamed = set_name(&chip->system, node->system);
    renamed |= set_name(&chip->board, node->board);
    renamed |= set_name(&chip->name, node->chip);
    if (chip->health && chip->port_count && chip->lid != node->ports[1].lid) {
        chip->lid = node->ports[1].lid;
        chip->phy.quiet_until = chip->health_read_at = 0;
    }
    chip->health_read_at = renamed ? 0 : chip->health_read_at;
    chip->seen = now;
    for (unsigned number = 1; number <= chip->port_count; number++) {
        struct cable_end *end = cables_end(cables, &node->ports[number]);
        struct watched_port *port = chip->ports[number];
        if (!end) {
            if (port)
                port->lid = 0;
            continue;
        }
        if (!port)
            phy_port_init(&(port = chip->ports[number] = memory_new(1, sizeof *port))->phy);
        if (renamed || !port->phy.read_at)
            port->requested = is_requested(chips, chip, number);
        port->urgent |= renamed && port->phy.read_at;
        see_port(chips, port, end, now);
    }
}

/* What was read of it must not pass for new. */
static void miss_chip(struct watched_chip *chip) {
    chip->health_read_at = chip->lid ? 0 : chip->health_read_at;
    chip->lid = 0;
    for (unsigned number = 1; number <= chip->port_count; number++) {
        struct watched_port *port = chip->ports[number];
        if (!port || !port->lid)
            continue;
        phy_port_see_link(&port->phy, port->phy.link, true);
        port->lid = 0;
        port->urgent = true;
    }
}

static bool is_troubled(const struct phy_chips *chips, const struct phy_port *phy, uint64_t now) {
    const struct watched_port *port = (const struct watched_port *)phy;
    return port && (phy_port_in_trouble(phy, chips->error_window) ||
                    is_within(port->erred_at, chips->error_window, now));
}

/* To say which end is to blame takes the lanes of both. */
static void spread_trouble(const struct phy_chips *chips, const struct cable *cable, uint64_t now) {
    bool troubled =
        is_troubled(chips, cable->ends[0].phy, now) || is_troubled(chips, cable->ends[1].phy, now);
    for (size_t side = 0; side < 2; side++) {
        struct watched_port *port = (struct watched_port *)cable->ends[side].phy;
        if (!port)
            continue;
        port->in_trouble = troubled;
        port->urgent |= troubled && !port->detailed && port->phy.read_at;
    }
}

static void index_chips(const struct phy_chips *chips, struct index *by_guid) {
    for (size_t i = 0; i < chips->count; i++)
        index_add(by_guid, chips->items[i]->guid, "", chips->items[i]);
}

void phy_chips_update(struct phy_chips *chips, const struct cables *cables, uint64_t now,
                      void (*dropping)(const struct watched_chip *chip, void *context),
                      void *context) {
    struct index by_guid = {0};
    index_chips(chips, &by_guid);
    for (size_t i = 0; i < cables->fabric->node_count; i++) {
        const struct topology_node *node = cables->fabric->nodes[i];
        if (node->vendor_id != MAD_REGISTER_VENDOR || node->aggregation ||
            !shard_has(chips->shard, node->guid))
            continue;
        struct watched_chip *chip = index_get(&by_guid, node->guid, "");
        if (chip && chip->port_count != node->port_count) /* its ports have been split anew */
            chip->guid = chip->seen = 0;
        see_chip(chips, chip && chip->guid ? chip : add_chip(chips, node), node, cables, now);
    }
    index_free(&by_guid);
    for (size_t i = 0; i < cables->count; i++)
        spread_trouble(chips, cables->items[i], now);
    size_t kept = chips->read_total = 0;
    for (size_t i = 0; i < chips->count; i++) {
        struct watched_chip *chip = chips->items[i];
        if (!is_within(chip->seen, CHIPS_MEMORY, now)) {
            dropping(chip, context);
            free_chip(chip);
            continue;
        }
        if (chip->seen != now)
            miss_chip(chip);
        chips->read_total += chip->health != NULL;
        for (unsigned number = 1; number <= chip->port_count; number++)
            chips->read_total += chip->ports[number] != NULL;
        chips->items[kept++] = chip;
    }
    chips->count = kept;
}

void phy_chips_free(struct phy_chips *chips) {
    for (size_t i = 0; i < chips->count; i++)
        free_chip(chips->items[i]);
    free(chips->items);
}
