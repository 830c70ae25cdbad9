/* Turns the samples of a device's ports into rows. */
#include "plugins/hca/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "common/clock.h"
#include "common/link_speed.h"
#include "plugins/hca/compat_port.h"
#include "plugins/hca/neighbours.h"

enum { SLOW_SAMPLES_TRUSTED = 3 }; /* intervals, and as many seconds, as for any row */

/* Room for the texts of a port's row. */
struct port_texts {
    char guid[24], lid[12], peer_guid[24], peer_port[12], subject[PLUGIN_MAX_TEXT + 1];
    char identity[40], place[BOARD_TEXT_SIZE + 32], link[80], peer[160];
    char model[MODELS_TEXT_SIZE];
    struct symptom down, not_active, bond, address, firmware;
};

struct driver_tables {
    enum hca_table transport, events, values;
    size_t name_key;
};

static struct plugin_value text_if_any(const char *text) {
    return plugin_text(*text ? text : NULL);
}

static void submit(const struct plugin_host *host, struct plugin_sample sample,
                   enum hca_table table, const struct plugin_value *values) {
    sample.table = table;
    sample.values = values;
    host->submit(&sample);
}

static void report_driver(const struct plugin_host *host, struct plugin_sample sample,
                          struct driver_tables tables, const struct driver_counters *counters) {
    struct plugin_value transport[TRANSPORT_COUNT] = {0};
    struct plugin_sample named = sample;
    bool has_transport = false;
    for (size_t i = 0; i < counters->count; i++) {
        const struct driver_counter *counter = &counters->items[i];
        struct plugin_value gauge =
            plugin_number(counter->value.kind ? (double)counter->value.count : NAN);
        named.keys[tables.name_key] = counter->source.file.name;
        if (counter->meaning.role == ROLE_EVENT || counter->meaning.also_event)
            submit(host, named, tables.events, &counter->value);
        else if (counter->meaning.role == ROLE_GAUGE)
            submit(host, named, tables.values, &gauge);
        if (counter->meaning.role == ROLE_TRANSPORT)
            transport[counter->meaning.error] = counter->value;
        has_transport |= counter->meaning.role == ROLE_TRANSPORT;
    }
    if (has_transport)
        submit(host, sample, tables.transport, transport);
}

static void report_traffic(const struct settings *settings, const struct device *device,
                           struct device_port *slot, const struct traffic_sample *traffic) {
    readings_take_traffic(&slot->record.readings, traffic->values);
    slot->record.failures += traffic->failures;
    settings->host->submit(&(struct plugin_sample){.table = TABLE_TRAFFIC,
                                                   .keys = {device->name, slot->port.key},
                                                   .values = traffic->values,
                                                   .began = traffic->began,
                                                   .ended = traffic->ended,
                                                   .interval = settings->traffic_interval});
}

void report_queued_traffic(const struct inventory *inventory, struct device *device) {
    struct traffic_sample traffic;
    for (size_t i = 0; i < device->port_count; i++)
        while (traffic_pop(&device->ports[i].port.traffic, &traffic))
            report_traffic(inventory->settings, device, &device->ports[i], &traffic);
}

static struct plugin_value guid_text(char text[24], uint64_t guid) {
    snprintf(text, 24, "0x%016" PRIx64, guid);
    return plugin_text(guid ? text : NULL);
}

static double data_rate(const struct port *port) {
    const struct rate *rate = &port->reading.link.rate;
    uint64_t coded =
        link_bytes_per_second(link_lanes_named(rate->width), link_speed_named(rate->speed));
    /* Other link layers only borrow InfiniBand's names. */
    bool is_coded = port_is(&port->identity, "InfiniBand") || port_is(&port->identity, "");
    return coded && is_coded ? (double)coded : rate->gigabits * LINK_BYTES_PER_GIGABIT;
}

static void describe_link(const struct port *port, struct plugin_value *row,
                          struct port_texts *texts) {
    const struct port_reading *reading = &port->reading;
    const struct link *link = &reading->link;
    bool has_files = port->folders.standard || port->folders.extended;
    row[PORT_STATE] = plugin_number(link->state);
    row[PORT_PHYSICAL_STATE] = plugin_number(link->physical_state);
    if (link->rate.gigabits > 0)
        row[PORT_LINK_RATE] = plugin_number(data_rate(port));
    row[PORT_LINK_LAYER] = text_if_any(port->identity.link_layer);
    row[PORT_WIDTH] = text_if_any(link->rate.width);
    row[PORT_SPEED] = text_if_any(link->rate.speed);
    row[PORT_NETDEV] = text_if_any(port->identity.netdev);
    row[PORT_GUID] = guid_text(texts->guid, port->identity.guid);
    snprintf(texts->lid, sizeof texts->lid, "%" PRIu32, link->lid);
    row[PORT_LID] = plugin_text(link->lid && link->lid != UINT16_MAX ? texts->lid : NULL);
    row[PORT_SOURCE] = plugin_text(reading->by_mad                     ? "mad"
                                   : reading->by_netlink && !has_files ? "netlink"
                                                                       : "sysfs");
    if (port->driver.count)
        row[PORT_DRIVER_SOURCE] = plugin_text(reading->by_netlink ? "netlink" : "sysfs");
}

static void describe_peer(const struct peer *peer, struct plugin_value *row,
                          struct port_texts *texts) {
    const struct description *name = &peer->name;
    snprintf(texts->peer_port, sizeof texts->peer_port, "%u", peer->port);
    snprintf(texts->peer, sizeof texts->peer, "%.64s%s%.32s%s%.32s port %s", name->system,
             *name->board ? "/" : "", name->board, *name->chip ? "/" : "", name->chip,
             texts->peer_port);
    row[PORT_PEER_SYSTEM] = plugin_text(name->system);
    row[PORT_PEER_BOARD] = text_if_any(name->board);
    row[PORT_PEER_CHIP] = text_if_any(name->chip);
    row[PORT_PEER_PORT] = plugin_text(texts->peer_port);
    row[PORT_PEER_GUID] = guid_text(texts->peer_guid, peer->guid);
    row[PORT_CABLE] = text_if_any(peer->cable);
}

static void describe_cable(const char *device, const struct device_port *slot,
                           struct plugin_value *row, struct port_texts *texts) {
    const struct port *port = &slot->port;
    const struct lldp_peer *heard = &slot->record.lldp_peer;
    row[PORT_SUBJECT] = plugin_text(texts->subject);
    if (port->peer.guid) {
        describe_peer(&port->peer, row, texts);
    } else if (*heard->system) {
        snprintf(texts->peer, sizeof texts->peer, "%.64s port %s", heard->system, heard->port);
        row[PORT_PEER_SYSTEM] = plugin_text(heard->system);
        row[PORT_PEER_PORT] = text_if_any(heard->port);
    } else {
        snprintf(texts->subject, sizeof texts->subject, "%s port %s", device, port->key);
        return;
    }
    snprintf(texts->subject, sizeof texts->subject, "%.64s port %s (cabled to %s)", device,
             port->key, texts->peer);
    row[PORT_PEER] = plugin_text(texts->peer);
}

/* Virtual functions and software devices have no place, and so are not missed when they go. */
static void describe_hardware(uint64_t guid, const char *address, const char *port,
                              struct plugin_value *row, struct port_texts *texts) {
    snprintf(texts->identity, sizeof texts->identity, "0x%016" PRIx64 "/%s", guid, port);
    row[PORT_IDENTITY] = plugin_text(guid ? texts->identity : NULL);
    snprintf(texts->place, sizeof texts->place, CATALOGUE_PLACE "%s/%s", address, port);
    row[PORT_PLACE] = plugin_text(*address ? texts->place : NULL);
}

/* A link that is down still reports some rate. */
static void describe_rate(const struct inventory *inventory, const struct device *device,
                          struct device_port *slot, struct plugin_value *row,
                          struct port_texts *texts) {
    const struct link *link = &slot->port.reading.link;
    struct port_record *record = &slot->record;
    struct expected_rate due;
    record->groups = neighbours_expect(inventory, device, slot, &due);
    row[PORT_GROUPS] = plugin_number(record->groups);
    row[PORT_MODEL] = models_value(inventory->models, record->model, record->allowed,
                                   slot->port.identity.link_layer, texts->model);
    if (link->state != LINK_ACTIVE || !(link->rate.gigabits > 0))
        return;
    /* A member that is down is bond_degraded, and not two faults. */
    if (!link->nominal && !slot->port.reading.bond.down && !slot->port.reading.bond.outside)
        row[PORT_GIGABITS] = plugin_number(link->rate.gigabits);
    row[PORT_LEAST_GIGABITS] = plugin_number(due.least > 0 ? due.least : NAN);
    row[PORT_MOST_GIGABITS] = plugin_number(due.most > 0 ? due.most : NAN);
    snprintf(texts->link, sizeof texts->link, *link->rate.width ? "%g Gb/s (%s %s)" : "%g Gb/s",
             link->rate.gigabits, link->rate.width, link->rate.speed);
    row[PORT_LINK] = plugin_text(texts->link);
}

static void describe_symptoms(struct device_port *slot, struct plugin_value *row,
                              struct port_texts *texts) {
    const struct port_reading *reading = &slot->port.reading;
    texts->down = symptom_down(&reading->link, reading->counters);
    row[PORT_DOWN] = symptom_value(&texts->down);
    if (texts->down.known)
        slot->record.active = !*texts->down.evidence;
    slot->record.was_active |= slot->record.active;
    if (!isnan(reading->link.state))
        row[PORT_ACTIVE] = plugin_number(slot->record.active);
    const struct driver_counter *downs = driver_find(&slot->port.driver, "link_downed");
    if (downs)
        row[PORT_DRIVER_DOWNS] = downs->value;
    texts->not_active = symptom_not_active(&reading->link);
    row[PORT_NOT_ACTIVE] = symptom_value(&texts->not_active);
    texts->bond = symptom_bond(&reading->bond);
    if (*slot->port.identity.bond)
        row[PORT_BOND_DEGRADED] = symptom_value(&texts->bond);
    else if (*slot->port.identity.netdev)
        row[PORT_BOND_DEGRADED] = plugin_not_applicable();
}

static bool is_recent(const struct sample *sample, uint64_t now) {
    uint64_t interval = sample->device->access.settings->slow_interval;
    return sample->reported &&
           now <= sample->reported +
                      SLOW_SAMPLES_TRUSTED * (interval > PLUGIN_SECOND ? interval : PLUGIN_SECOND);
}

static void describe_slow_symptoms(const struct device *device, const struct device_port *slot,
                                   struct plugin_value *row, struct port_texts *texts) {
    const struct groups *groups = &device->access.settings->groups;
    const struct port_record *record = &slot->record;
    uint64_t now = slot->port.reading.began;
    if (is_recent(&device->samples[SOURCE_BOARD], now)) {
        row[PORT_PCIE_DEGRADED] = symptom_value(&device->record.pcie_degraded);
        row[PORT_PCIE_CORRECTABLE] = device->record.pcie_correctable;
        row[PORT_PCIE_UNCORRECTABLE] = device->record.pcie_uncorrectable;
        row[PORT_FIRMWARE_FAULT] = symptom_value(&device->record.firmware_fault);
        row[PORT_FIRMWARE_CRASHES] = device->record.firmware_crashes;
        texts->firmware =
            symptom_firmware_mismatch(groups, record->groups, device->record.firmware);
        row[PORT_FIRMWARE_MISMATCH] = symptom_value(&texts->firmware);
    }
    if (!expect_names_firmware(groups, record->groups))
        row[PORT_FIRMWARE_MISMATCH] = plugin_not_applicable();
    if (is_recent(&device->samples[SOURCE_LINKS], now)) {
        row[PORT_PAUSE_STORM] = symptom_value(&record->pause_storm);
        const struct port_identity *identity = &slot->port.identity;
        texts->address = symptom_roce_address(record->address,
                                              *identity->bond ? identity->bond : identity->netdev);
        row[PORT_NO_ROCE_ADDRESS] = symptom_value(&texts->address);
    }
    /* An uplink's virtual functions have the addresses, as a bond has for its standby member. */
    if (device->is_switch || slot->port.identity.is_member ||
        port_is(&slot->port.identity, "InfiniBand"))
        row[PORT_NO_ROCE_ADDRESS] = plugin_not_applicable();
}

static void report_port(const struct inventory *inventory, const struct device *device,
                        struct device_port *slot) {
    const struct settings *settings = inventory->settings;
    const struct plugin_host *host = settings->host;
    const struct port *port = &slot->port;
    const struct port_reading *reading = &port->reading;
    struct plugin_sample sample = {.keys = {device->name, port->key},
                                   .began = reading->began,
                                   .ended = reading->ended,
                                   .interval = settings->idle_interval};
    struct plugin_value row[PORT_COLUMNS] = {0};
    struct port_texts texts;

    report_driver(
        host, sample,
        (struct driver_tables){TABLE_PORT_TRANSPORT, TABLE_PORT_EVENTS, TABLE_PORT_VALUES, 2},
        &port->driver);
    if (port->compat)
        submit(host, sample, TABLE_COMPAT, port->compat->values);

    describe_link(port, row, &texts);
    describe_cable(device->name, slot, row, &texts);
    slot->record.node_guid = device->access.guid;
    describe_hardware(device->access.guid, device->pci_address, port->key, row, &texts);
    row[PORT_FIRMWARE] = text_if_any(device->record.firmware);
    describe_rate(inventory, device, slot, row, &texts);
    describe_symptoms(slot, row, &texts);
    describe_slow_symptoms(device, slot, row, &texts);
    physical_describe(slot->physical, port, &device->access, row);
    uint64_t wall = clock_wall() - (host->now() - reading->ended), milliseconds = wall / 1000000;
    row[PORT_TIMESTAMP] = plugin_number((double)milliseconds / 1000);
    struct plugin_value baseline[PORT_ERROR_FILES];
    struct readings *readings = &slot->record.readings;
    if (readings_sysfs_baseline(readings, reading->counters, baseline) ||
        reading->last_casts[0].kind) {
        struct plugin_value first[PORT_COLUMNS];
        memcpy(first, row, sizeof first);
        memcpy(first, baseline, sizeof baseline);
        memcpy(&first[PORT_FIRST_CAST], reading->last_casts, sizeof reading->last_casts);
        struct plugin_sample earlier = sample;
        earlier.ended = earlier.began;
        submit(host, earlier, TABLE_PORT, first);
    }
    readings_take_errors(readings, reading->counters, reading->began, host->interval, row);
    if (reading->has_sysfs_errors)
        readings_take_sysfs_errors(readings, reading->sysfs_errors);
    memcpy(row, reading->counters, PORT_ERROR_FILES * sizeof *row);
    memcpy(&row[PORT_FIRST_CAST], &reading->counters[MAD_UNICAST_TRANSMIT_PACKETS],
           PORT_CAST_FILES * sizeof *row);
    row[PORT_READ_FAILURES] =
        plugin_increment(reading->failures + slot->record.failures + device->attempt.failures);
    slot->record.failures = 0;
    submit(host, sample, TABLE_PORT, row);
}

void report_ports(const struct inventory *inventory, struct device *device) {
    const struct settings *settings = inventory->settings;
    for (struct device_port *slot = device->ports; slot < device->ports + device->port_count;
         slot++)
        if (!slot->port.is_representor && slot->port.reading.has_traffic)
            report_traffic(settings, device, slot, &slot->port.reading.traffic);
    if (device->is_quick)
        return;
    device->served_ports = 0;
    for (size_t i = 0; i < device->port_count; i++) {
        struct device_port *slot = &device->ports[i];
        if (slot->port.is_representor) {
            slot->record.groups = 0;
            continue;
        }
        report_port(inventory, device, slot);
        device->served_ports++;
    }
    report_driver(
        settings->host,
        (struct plugin_sample){.keys = {device->name},
                               .began = device->began,
                               .ended = device->ended,
                               .interval = settings->idle_interval},
        (struct driver_tables){TABLE_DEVICE_TRANSPORT, TABLE_DEVICE_EVENTS, TABLE_DEVICE_VALUES, 1},
        &device->driver);
}

void report_silent(const struct settings *settings, const struct device *device) {
    for (size_t i = 0; i < device->port_count; i++) {
        const char *port = device->ports[i].port.key;
        char subject[PLUGIN_MAX_TEXT + 1];
        snprintf(subject, sizeof subject, "%s port %s", device->name, port);
        struct plugin_value row[PORT_COLUMNS] = {[PORT_SUBJECT] = plugin_text(subject)};
        struct plugin_sample sample = {
            .keys = {device->name, port}, .began = device->asked, .ended = device->asked};
        submit(settings->host, sample, TABLE_PORT, row);
    }
}

void report_departed(const struct inventory *inventory, const struct departure *departure) {
    char name[PLUGIN_MAX_TEXT + 1];
    snprintf(name, sizeof name, "%s", departure->device);
    for (size_t i = 0; i < inventory->count; i++)
        if (strcmp(inventory->devices[i]->name, departure->device) == 0)
            snprintf(name, sizeof name, "%.100s@0x%016" PRIx64, departure->device, departure->guid);
    struct port_texts texts;
    snprintf(texts.subject, sizeof texts.subject, "%.100s port %s", departure->device,
             departure->port);
    struct plugin_value row[PORT_COLUMNS] = {
        [PORT_SUBJECT] = plugin_text(texts.subject), [PORT_DOWN] = plugin_verdict(false)};
    describe_hardware(departure->guid, departure->address, departure->port, row, &texts);
    submit(inventory->settings->host, (struct plugin_sample){.keys = {name, departure->port}},
           TABLE_PORT, row);
}
