/* Reads a port's physical layer, and keeps what the port's own row needs of it. */
#include "plugins/hca/physical.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/link_speed.h"
#include "common/memory.h"
#include "phy/read.h"
#include "phy/rows.h"
#include "plugins/hca/eeprom.h"
#include "plugins/hca/ethernet.h"
#include "plugins/hca/symptoms.h"

enum { READS_TRUSTED = 3 };

/* It changes whenever the link, or that of a bond's member, has gone down or come up. */
struct link_mark {
    bool active;
    unsigned inactive_samples, members_down;
    uint64_t downed;
};

/* What the port's row gets. */
struct summary {
    struct link_mark mark;
    uint64_t began;
    struct plugin_value errors, gate;
    struct symptom alarm;
    bool has_module;
    char serial[NETDEV_MAX_MEMBERS * (PHY_NAME_LENGTH + 2)];
    char last_down[PLUGIN_MAX_TEXT + 1], earlier_down[PLUGIN_MAX_TEXT + 1];
};

struct physical {
    /* The collector's thread's. */
    uint64_t due;
    struct summary reported;

    /* The read's. */
    struct link_mark mark;
    struct port_identity identity;
    struct mads *mads; /* NULL on Ethernet */
    bool is_due;       /* another port of the device may be the one that is */
    struct phy_port phy;
    struct phy_chip chip;
    uint8_t number;
    /* On Ethernet, the width of a bond and of most drivers' ports is made up from the rate. */
    bool has_true_width;
    struct ethernet ethernet;
    uint64_t ethernet_losses;
    struct phy_eeprom eeprom;
    struct summary summary;
};

static struct link_mark mark_of(const struct port *port) {
    if (port->reading.link.state != LINK_ACTIVE)
        return (struct link_mark){0};
    return (struct link_mark){true, port->inactive_samples, port->reading.bond.down,
                              port->reading.counters[MAD_ERROR_LINK_DOWNED].count};
}

static bool same_mark(struct link_mark one, struct link_mark other) {
    return one.active == other.active && one.inactive_samples == other.inactive_samples &&
           one.members_down == other.members_down && one.downed == other.downed;
}

static bool has_something(const struct port *port, const struct access *access) {
    if (port->is_representor)
        return false;
    if (port_is(&port->identity, "Ethernet"))
        return access->live && *port->identity.netdev;
    /* Old kernels name no link layer. */
    return access->settings->phy && port->mads &&
           (port_is(&port->identity, "InfiniBand") || port_is(&port->identity, ""));
}

bool physical_is_due(struct physical **physical, const struct port *port,
                     const struct access *access, uint64_t now) {
    if (!has_something(port, access))
        return false;
    if (!*physical) {
        *physical = memory_new(1, sizeof **physical);
        phy_port_init(&(*physical)->phy);
    }
    return now >= (*physical)->due || !same_mark((*physical)->mark, mark_of(port));
}

void physical_prepare(struct physical *physical, const struct port *port,
                      const struct access *access, uint64_t now) {
    const struct settings *settings = access->settings;
    const struct rate *rate = &port->reading.link.rate;
    physical->is_due = physical_is_due(&physical, port, access, now);
    if (!physical->is_due)
        return;
    struct link_mark mark = mark_of(port);
    bool is_ethernet = port_is(&port->identity, "Ethernet");
    struct phy_link link = physical->phy.link;
    if ((link.up = mark.active))
        link = (struct phy_link){.up = true,
                                 .retransmits = !is_ethernet && link_speed_named(rate->speed) >=
                                                                    link_speed_named("HDR"),
                                 .lanes = (uint8_t)link_lanes_named(rate->width),
                                 .gigabits = rate->gigabits > 0 ? rate->gigabits : 0};
    phy_port_see_link(&physical->phy, link, physical->due && !same_mark(physical->mark, mark));
    physical->mark = mark;
    physical->has_true_width = access->quirks.own_rate && !port->identity.is_bond;
    physical->identity = port->identity;
    physical->mads = is_ethernet ? NULL : port->mads;
    physical->number = (uint8_t)port->number;
    physical->due = settings_next_due(settings, settings->phy_interval, now);
}

static void take_answer(struct mad_query *query, enum mad_status status, const uint8_t *data) {
    phy_read_take((struct phy_read *)query, status, data);
}

/* The PCI function says whose it is without a subnet query, which may take a key. */
static uint32_t read_vendor(const struct physical *physical, const struct access *access) {
    char text[16];
    if (sysfs_read(text, sizeof text, "%s/device/vendor", access->path) != 0)
        return mads_read_vendor(physical->mads);
    return strcmp(text, "0x15b3") == 0 ? MAD_REGISTER_VENDOR : UINT32_MAX;
}

static void read_registers(struct physical *physical, const struct access *access, uint64_t now) {
    if (!physical->chip.vendor_id)
        physical->chip.vendor_id = read_vendor(physical, access);
    struct phy_read read = {.query.done = take_answer,
                            .chip = &physical->chip,
                            .port = &physical->phy,
                            .number = physical->number,
                            .unreachable = !physical->mark.active,
                            .detailed = true,
                            .interval = access->settings->phy_interval,
                            .window = access->settings->error_window};
    phy_read_begin(&read, now);
    while (phy_read_next(&read))
        mads_ask_register(physical->mads, &read.query);
}

static uint64_t count_of(struct plugin_value value) {
    return value.kind ? value.count : PHY_NO_COUNT;
}

static void read_statistics(struct physical *physical, const struct access *access, uint64_t now) {
    struct ethernet_reading reading = {0};
    ethernet_read(&physical->ethernet, access->settings->host->sysfs, physical->identity.netdev,
                  true, &reading);
    const struct plugin_value *values = &reading.statistics[ETHERNET_FIRST_PHY];
    struct phy_counters counters = {PHY_NO_COUNT, count_of(values[ETHERNET_BITS]),
                                    .errors = {count_of(values[ETHERNET_CORRECTED_BITS]),
                                               PHY_NO_COUNT,
                                               count_of(values[ETHERNET_UNCORRECTED])}};
    for (size_t lane = 0; lane < PHY_LANES; lane++)
        counters.lane_errors[lane] = physical->identity.is_bond
                                         ? PHY_NO_COUNT
                                         : count_of(values[ETHERNET_FIRST_LANE + lane]);
    /* Other members are another source, whose sum is no gain. */
    uint64_t losses = reading.statistics[ETHERNET_LINK_DOWN].count + reading.member_losses.count +
                      ((uint64_t)values[ETHERNET_UNCORRECTED].format.source << 56);
    if (physical->phy.read_at && losses != physical->ethernet_losses)
        phy_port_see_link(&physical->phy, physical->phy.link, true);
    physical->ethernet_losses = losses;
    phy_port_begin(&physical->phy, now);
    phy_port_count(&physical->phy, counters);
}

static void read_module(struct physical *physical, const struct plugin_host *host,
                        const char *netdev, struct phy_module *module) {
    const struct phy_port *phy = &physical->phy;
    bool stayed_in = phy->link.up && !phy->changed && !physical->identity.is_bond;
    physical->eeprom.known &= stayed_in ? PHY_FIXED_SPANS : 0;
    eeprom_read(host, netdev, &physical->eeprom);
    phy_eeprom_decode(&physical->eeprom, module);
    bool knows_width = phy->link.lanes && physical->has_true_width;
    phy_module_select(module, phy_first_lanes(knows_width ? phy->link.lanes : PHY_LANES));
    if (!knows_width)
        phy_module_drop_dark_lanes(module);
}

/* `member` is NULL for a port's only module. Returns whether it could be judged. */
static bool judge_module(struct summary *summary, const struct phy_module *module, bool link_up,
                         const char *member) {
    char words[PHY_WORDS_SIZE];
    enum phy_verdict verdict = phy_module_judge(module, link_up, words);
    if (verdict >= PHY_ALARM && !*summary->alarm.evidence)
        snprintf(summary->alarm.evidence, sizeof summary->alarm.evidence, "%s%s%.130s",
                 member ? member : "", member ? ": " : "", words);
    size_t length = strlen(summary->serial);
    snprintf(summary->serial + length, sizeof summary->serial - length, "%s%s", length ? ", " : "",
             module->serial);
    return verdict != PHY_UNKNOWN;
}

/* A port's rows have room for one module, so a bond's are only judged. */
static bool judge_members(struct physical *physical, const struct plugin_host *host) {
    struct members members;
    netdev_members(host->sysfs, physical->identity.netdev, &members);
    bool judged = members.count, identified = true;
    for (size_t i = 0; i < members.count; i++) {
        struct phy_module module = {0};
        read_module(physical, host, members.names[i], &module);
        judged &= judge_module(&physical->summary, &module,
                               netdev_member_link(host->sysfs, members.names[i]) == NETDEV_UP,
                               members.names[i]);
        identified &= *module.serial != '\0';
    }
    if (!identified)
        *physical->summary.serial = '\0';
    return judged;
}

void physical_read(struct physical *physical, const struct access *access, uint64_t now) {
    const struct plugin_host *host = access->settings->host;
    struct phy_port *phy = &physical->phy;
    struct summary *summary = &physical->summary;
    if (!physical->is_due)
        return;
    bool has_eeprom = !physical->mads && host->eeprom >= 0;
    *summary = (struct summary){physical->mark, now, .has_module = physical->mads || has_eeprom};
    if (physical->mads)
        read_registers(physical, access, now);
    else
        read_statistics(physical, access, now);
    if (has_eeprom && !physical->identity.is_bond)
        read_module(physical, host, physical->identity.netdev, &phy->module);
    bool judged = has_eeprom && physical->identity.is_bond
                      ? judge_members(physical, host)
                      : judge_module(summary, &phy->module, phy->link.up, NULL);
    summary->alarm.known = judged || *summary->alarm.evidence;
    if (phy->link.gigabits > 0)
        summary->errors = phy_port_errors(phy);
    summary->gate = phy_port_take_gate(phy);
    phy_port_explain_loss(phy, "this end", "the far end", summary->last_down);
    struct phy_port after_a_loss = *phy;
    phy_port_see_link(&after_a_loss, phy->link, true);
    phy_port_explain_loss(&after_a_loss, "this end", "the far end", summary->earlier_down);
}

void physical_report(struct physical *physical, const struct settings *settings,
                     struct plugin_sample sample) {
    if (!physical->is_due) {
        for (unsigned table = TABLE_PHY; table <= TABLE_PHY_LANES; table++)
            settings->host->keep(table, sample.keys, 2);
        return;
    }
    struct plugin_value unreported = physical->reported.gate;
    physical->reported = physical->summary;
    if (unreported.kind)
        physical->reported.gate = unreported;
    sample.table = TABLE_PHY;
    sample.interval = settings->phy_interval;
    phy_rows_submit(settings->host, sample, &physical->phy, true);
}

static struct plugin_value text_if_any(const char *text) {
    return plugin_text(*text ? text : NULL);
}

void physical_describe(struct physical *physical, const struct port *port,
                       const struct access *access, struct plugin_value *row) {
    const struct settings *settings = access->settings;
    bool is_ethernet = port_is(&port->identity, "Ethernet");
    if (!settings->phy && port_is(&port->identity, "InfiniBand"))
        row[PORT_BIT_ERRORS] = row[PORT_MODULE_ALARM] = plugin_not_applicable();
    if (is_ethernet && settings->host->eeprom < 0)
        row[PORT_MODULE_ALARM] = plugin_not_applicable();
    if (!physical || !has_something(port, access))
        return;
    struct summary *summary = &physical->reported;
    uint64_t age = settings->host->now() - summary->began;
    row[PORT_PHY_TIMESTAMP] =
        plugin_number(summary->began ? (double)(clock_wall() - age) / (double)PLUGIN_SECOND : 0);
    if (!summary->began || age > READS_TRUSTED * (settings->phy_interval + PLUGIN_SECOND))
        return;
    bool is_current = same_mark(summary->mark, mark_of(port));
    row[is_ethernet ? PORT_ETHERNET_BIT_ERRORS : PORT_BIT_ERROR_COUNT] = summary->errors;
    row[PORT_LINE_GIGABITS] =
        plugin_number(summary->mark.active && is_current ? port->reading.link.rate.gigabits : NAN);
    row[PORT_HELD] = is_current ? summary->gate : plugin_number(0);
    if (summary->errors.kind)
        summary->gate = (struct plugin_value){0};
    if (summary->has_module && is_current)
        row[PORT_MODULE_ALARM] = symptom_value(&summary->alarm);
    row[PORT_SERIAL] = text_if_any(summary->serial);
    row[PORT_LAST_DOWN] = text_if_any(is_current ? summary->last_down : summary->earlier_down);
}

void physical_free(struct physical *physical) {
    if (physical)
        ethernet_free(&physical->ethernet);
    free(physical);
}
