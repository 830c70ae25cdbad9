/* Decides when a device's ports need a full read.
 *
 * The server judges a port when its row comes. So whatever a rule or a hold looks at goes into a
 * digest here, and a device whose digest changes is read at every tick until it has settled. */
#include "plugins/hca/idle.h"

#include <sys/param.h>

#include "common/text.h"
#include "plugins/hca/device.h"

/* A 32-bit counter's wrap is told from a reset only if it gained under 2^30 between two readings.
 * Those that move fast count requests, and so gain no more than the packets do. */
#define MOST_PACKETS (UINT64_C(1) << 29)
#define NOT_ACTIVE_HOLD (60 * PLUGIN_SECOND)

enum { TICK_SLACK_PART = 20 };

bool idle_is_due(const struct idle *idle, const struct settings *settings,
                 const struct round *round) {
    uint64_t interval = settings->host->interval, age = round->now - idle->read_at;
    if (!idle->read_at || (round->is_awaited && age >= interval))
        return true;
    /* The last tick that is within the idle interval. A scraper with that period then finds the
     * values fresh, and needs no round of its own. */
    bool is_last = age + interval > settings->idle_interval + interval / TICK_SLACK_PART;
    return round->is_tick && (is_last || round->reads_all || idle->is_due_next_tick ||
                              idle->outdated || round->now < idle->busy_until);
}

static void watch_for(struct idle *idle, const struct settings *settings, uint64_t now,
                      uint64_t span) {
    idle->busy_until = MAX(idle->busy_until, now + span + 5 * settings->host->interval / 2);
}

void idle_watch(struct idle *idle, const struct settings *settings, uint64_t now) {
    watch_for(idle, settings, now, settings->hold);
}

static void mix(uint64_t *digest, uint64_t word) {
    *digest = (*digest ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    *digest ^= *digest >> 32;
}

static void mix_text(uint64_t *digest, const char *text) {
    mix(digest, text_hash(text, strlen(text)));
}

static void mix_values(uint64_t *digest, const struct plugin_value *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        mix(digest, values[i].kind);
        mix(digest, values[i].kind ? values[i].count : 0);
    }
}

static void mix_symptom(uint64_t *digest, const struct symptom *symptom) {
    mix(digest, symptom->known);
    mix_text(digest, symptom->evidence);
}

static void mix_port(uint64_t *digest, const struct port *port) {
    const struct port_reading *reading = &port->reading;
    struct plugin_value link[] = {plugin_number(reading->link.state),
                                  plugin_number(reading->link.rate.gigabits)};
    mix_values(digest, link, PLUGIN_COUNT(link));
    mix(digest, reading->bond.down);
    mix(digest, reading->bond.outside);
    mix(digest, reading->by_mad);
    mix_values(digest, reading->counters, MAD_ERROR_COUNT);
    uint64_t sum = 0; /* as netlink changes their order */
    for (size_t i = 0; i < port->driver.count; i++) {
        const struct driver_counter *counter = &port->driver.items[i];
        if (counter->meaning.role == ROLE_TRANSPORT ||
            strcmp(counter->source.file.name, "link_downed") == 0)
            sum += counter->value.count;
    }
    mix(digest, sum);
}

/* Whether it differs from one that was taken before. */
static bool replace_digest(uint64_t *kept, uint64_t digest) {
    bool changed = *kept && *kept != digest;
    *kept = digest;
    return changed;
}

static uint64_t count_packets(const struct device *device) {
    uint64_t packets = 0;
    for (size_t i = 0; i < device->port_count; i++) {
        const struct plugin_value *last = device->ports[i].record.readings.last;
        packets += last[MAD_TRANSMIT_PACKETS].count + last[MAD_RECEIVE_PACKETS].count;
    }
    return packets;
}

static void note_quick_read(struct device *device) {
    struct idle *idle = &device->idle;
    uint64_t packets = count_packets(device), by_next_tick = 2 * packets - idle->latest_packets;
    idle->latest_packets = packets;
    idle->is_due_next_tick |= by_next_tick - idle->packets > MOST_PACKETS;
    for (size_t i = 0; i < device->port_count; i++)
        idle->is_due_next_tick |= device->ports[i].record.failures > 0;
}

void idle_note_ports(struct device *device) {
    const struct settings *settings = device->access.settings;
    struct idle *idle = &device->idle;
    idle->answered_at = device->samples[SOURCE_PORTS].ended;
    if (device->is_quick) {
        note_quick_read(device);
        return;
    }
    uint64_t digest = 1;
    bool is_starting = false;
    for (size_t i = 0; i < device->port_count; i++) {
        const struct port *port = &device->ports[i].port;
        mix_port(&digest, port);
        is_starting |=
            port->reading.link.state == LINK_INIT || port->reading.link.state == LINK_ARMED;
    }
    bool is_first = !idle->read_at, changed = replace_digest(&idle->ports_digest, digest);
    if (changed) /* errors come in spells, with quiet seconds between */
        watch_for(idle, settings, idle->answered_at, MAX(settings->hold, settings->idle_interval));
    if (is_first)
        idle_watch(idle, settings, idle->answered_at);
    if (is_starting && (changed || is_first))
        watch_for(idle, settings, idle->answered_at, NOT_ACTIVE_HOLD);
    idle->read_at = device->asked;
    idle->packets = idle->latest_packets = count_packets(device);
    idle->outdated = false;
}

static void note_slow(struct device *device, enum source_id id, uint64_t *kept, uint64_t digest) {
    bool is_first = !*kept;
    if (replace_digest(kept, digest) || is_first) {
        device->idle.is_due_next_tick = true;
        idle_watch(&device->idle, device->access.settings, device->samples[id].ended);
    }
}

void idle_note_board(struct device *device) {
    const struct board_record *record = &device->record;
    uint64_t digest = 1;
    mix_symptom(&digest, &record->pcie_degraded);
    mix_symptom(&digest, &record->firmware_fault);
    mix_values(&digest, &record->pcie_correctable, 1);
    mix_values(&digest, &record->pcie_uncorrectable, 1);
    mix_values(&digest, &record->firmware_crashes, 1);
    mix_text(&digest, record->firmware);
    note_slow(device, SOURCE_BOARD, &device->idle.board_digest, digest);
}

void idle_note_links(struct device *device) {
    uint64_t digest = 1;
    for (size_t i = 0; i < device->port_count; i++) {
        const struct ethernet_reading *reading = &device->ports[i].details.reading;
        const struct port_record *record = &device->ports[i].record;
        mix_values(&digest, &reading->fec[FEC_UNCORRECTABLE], 1);
        mix_values(&digest, reading->statistics, ETHERNET_ERRORS);
        mix_values(&digest, &reading->member_losses, 1);
        mix_symptom(&digest, &record->pause_storm);
        mix(&digest, record->address.known);
        mix(&digest, record->address.usable);
        mix_text(&digest, record->lldp_peer.system);
        mix_text(&digest, record->lldp_peer.port);
    }
    note_slow(device, SOURCE_LINKS, &device->idle.links_digest, digest);
}
