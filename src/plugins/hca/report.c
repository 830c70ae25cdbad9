/* Turns a device's full and fast samples into rows. */
#include "plugins/hca/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "common/clock.h"
#include "plugins/hca/compat_port.h"

enum { SLOW_SAMPLES_TRUSTED = 3 }; /* intervals, and as many seconds, as for any row */

/* Room for the texts of a port's row. */
struct port_texts {
    char guid[24], lid[12], peer_guid[24], peer_port[12], subject[PLUGIN_MAX_TEXT + 1];
    char identity[40], place[BOARD_TEXT_SIZE + 32], link[80], peer[160];
    struct symptom down;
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
        if (counter->meaning.role == ROLE_EVENT)
            submit(host, named, tables.events, &counter->value);
        else if (counter->meaning.role == ROLE_GAUGE)
            submit(host, named, tables.values, &gauge);
        else if (counter->meaning.role == ROLE_TRANSPORT)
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

void report_fast(const struct settings *settings, struct device *device) {
    struct traffic_sample traffic;
    for (size_t i = 0; i < device->port_count; i++)
        while (traffic_pop(&device->ports[i].port.traffic, &traffic))
            report_traffic(settings, device, &device->ports[i], &traffic);
}

static struct plugin_value guid_text(char text[24], uint64_t guid) {
    snprintf(text, 24, "0x%016" PRIx64, guid);
    return plugin_text(guid ? text : NULL);
}

static void describe_link(const struct port *port, struct plugin_value *row,
                          struct port_texts *texts) {
    const struct port_reading *reading = &port->reading;
    const struct link *link = &reading->link;
    bool has_files = port->folders.standard || port->folders.extended;
    row[PORT_STATE] = plugin_number(link->state);
    row[PORT_PHYSICAL_STATE] = plugin_number(link->physical_state);
    if (link->rate.gigabits > 0)
        row[PORT_LINK_RATE] = plugin_number(link->rate.gigabits * LINK_BYTES_PER_GIGABIT);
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

static void describe_cable(const char *device, const struct port *port, struct plugin_value *row,
                           struct port_texts *texts) {
    const struct peer *peer = &port->peer;
    const struct description *name = &peer->name;
    row[PORT_SUBJECT] = plugin_text(texts->subject);
    if (!peer->guid) {
        snprintf(texts->subject, sizeof texts->subject, "%s port %s", device, port->key);
        return;
    }
    snprintf(texts->peer_port, sizeof texts->peer_port, "%u", peer->port);
    snprintf(texts->peer, sizeof texts->peer, "%.64s%s%.32s%s%.32s port %s", name->system,
             *name->board ? "/" : "", name->board, *name->chip ? "/" : "", name->chip,
             texts->peer_port);
    snprintf(texts->subject, sizeof texts->subject, "%.64s port %s (cabled to %s)", device,
             port->key, texts->peer);
    row[PORT_PEER] = plugin_text(texts->peer);
    row[PORT_PEER_SYSTEM] = plugin_text(name->system);
    row[PORT_PEER_BOARD] = text_if_any(name->board);
    row[PORT_PEER_CHIP] = text_if_any(name->chip);
    row[PORT_PEER_PORT] = plugin_text(texts->peer_port);
    row[PORT_PEER_GUID] = guid_text(texts->peer_guid, peer->guid);
}

/* Virtual functions and software devices have no place, and so are not missed when they go. */
static void describe_hardware(const struct device *device, const struct port *port,
                              struct plugin_value *row, struct port_texts *texts) {
    snprintf(texts->identity, sizeof texts->identity, "0x%016" PRIx64 "/%s", device->guid,
             port->key);
    row[PORT_IDENTITY] = plugin_text(device->guid ? texts->identity : NULL);
    snprintf(texts->place, sizeof texts->place, "adapter at %s/%s", device->pci_address, port->key);
    row[PORT_PLACE] = plugin_text(*device->pci_address ? texts->place : NULL);
    row[PORT_FIRMWARE] = text_if_any(device->firmware);
}

/* A link that is down still reports some rate. */
static void describe_rate(const struct settings *settings, const struct device *device,
                          struct device_port *slot, struct plugin_value *row,
                          struct port_texts *texts) {
    const struct link *link = &slot->port.reading.link;
    struct port_record *record = &slot->record;
    struct expected_rate due;
    record->groups =
        expect_for_port(&settings->groups, device->groups, slot->port.identity.link_layer,
                        fmax(record->best_gigabits, link->rate.gigabits), &due);
    row[PORT_GROUPS] = plugin_number(record->groups);
    if (link->state != LINK_ACTIVE || !(link->rate.gigabits > 0))
        return;
    record->best_gigabits = fmax(record->best_gigabits, link->rate.gigabits);
    row[PORT_GIGABITS] = plugin_number(link->rate.gigabits);
    row[PORT_LEAST_GIGABITS] = plugin_number(due.least > 0 ? due.least : NAN);
    row[PORT_MOST_GIGABITS] = plugin_number(due.most > 0 ? due.most : NAN);
    snprintf(texts->link, sizeof texts->link, "%g Gb/s (%s %s)", link->rate.gigabits,
             link->rate.width, link->rate.speed);
    row[PORT_LINK] = plugin_text(texts->link);
}

static void describe_symptoms(const struct settings *settings, const struct device *device,
                              struct device_port *slot, struct plugin_value *row,
                              struct port_texts *texts) {
    const struct port_reading *reading = &slot->port.reading;
    texts->down = symptom_down(&reading->link, reading->counters);
    row[PORT_DOWN] = symptom_value(&texts->down);
    if (texts->down.known)
        slot->record.active = !*texts->down.evidence;
    if (!isnan(reading->link.state))
        row[PORT_ACTIVE] = plugin_number(slot->record.active);
    const struct driver_counter *downs = driver_find(&slot->port.driver, "link_downed");
    if (downs && !reading->counters[MAD_ERROR_LINK_DOWNED].kind)
        row[PORT_DRIVER_DOWNS] = downs->value;
    if (reading->began > device->slow_ended + SLOW_SAMPLES_TRUSTED * settings->slow_interval &&
        reading->began > device->slow_ended + SLOW_SAMPLES_TRUSTED * PLUGIN_SECOND)
        return;
    row[PORT_PCIE_DEGRADED] = symptom_value(&device->pcie_degraded);
    row[PORT_PAUSE_STORM] = symptom_value(&slot->record.pause_storm);
}

static void report_port(const struct settings *settings, const struct device *device,
                        struct device_port *slot) {
    const struct plugin_host *host = settings->host;
    const struct port *port = &slot->port;
    const struct port_reading *reading = &port->reading;
    struct plugin_sample sample = {
        .keys = {device->name, port->key}, .began = reading->began, .ended = reading->ended};
    struct plugin_value row[PORT_COLUMNS] = {0};
    struct port_texts texts;

    if (reading->has_traffic)
        report_traffic(settings, device, slot, &reading->traffic);
    report_driver(
        host, sample,
        (struct driver_tables){TABLE_PORT_TRANSPORT, TABLE_PORT_EVENTS, TABLE_PORT_VALUES, 2},
        &port->driver);
    if (port->compat)
        submit(host, sample, TABLE_COMPAT, port->compat->values);

    describe_link(port, row, &texts);
    describe_cable(device->name, port, row, &texts);
    describe_hardware(device, port, row, &texts);
    describe_rate(settings, device, slot, row, &texts);
    describe_symptoms(settings, device, slot, row, &texts);
    uint64_t wall = clock_wall() - (host->now() - reading->ended), milliseconds = wall / 1000000;
    row[PORT_TIMESTAMP] = plugin_number((double)milliseconds / 1000);
    struct plugin_value baseline[PORT_ERROR_FILES];
    struct readings *readings = &slot->record.readings;
    if (readings_bridge(readings, reading->counters, baseline)) {
        struct plugin_value first[PORT_COLUMNS];
        memcpy(first, row, sizeof first);
        memcpy(first, baseline, sizeof baseline);
        struct plugin_sample earlier = sample;
        earlier.ended = earlier.began;
        submit(host, earlier, TABLE_PORT, first);
    }
    readings_take_errors(readings, reading->counters, reading->began, host->interval, row);
    if (reading->has_shadow)
        readings_take_shadow(readings, reading->shadow);
    memcpy(row, reading->counters, PORT_ERROR_FILES * sizeof *row);
    memcpy(&row[PORT_FIRST_CAST], &reading->counters[MAD_UNICAST_TRANSMIT_PACKETS],
           PORT_CAST_FILES * sizeof *row);
    row[PORT_READ_FAILURES] =
        plugin_increment(reading->failures + slot->record.failures + device->attempt.failures);
    slot->record.failures = 0;
    submit(host, sample, TABLE_PORT, row);
}

void report_full(const struct settings *settings, struct device *device) {
    for (size_t i = 0; i < device->port_count; i++)
        report_port(settings, device, &device->ports[i]);
    report_driver(
        settings->host,
        (struct plugin_sample){
            .keys = {device->name}, .began = device->began, .ended = device->ended},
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
