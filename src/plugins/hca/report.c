/* Turns a device's full and fast samples into rows. */
#include "plugins/hca/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "common/clock.h"
#include "plugins/hca/compat_port.h"

/* Room for the texts of a port's row. */
struct port_texts {
    char guid[24], lid[12], peer_guid[24], peer_port[12], subject[PLUGIN_MAX_TEXT + 1];
};

struct driver_tables {
    enum table transport, events, values;
    size_t name_key;
};

static struct plugin_value text_if_any(const char *text) {
    return plugin_text(*text ? text : NULL);
}

static void submit(const struct plugin_host *host, struct plugin_sample sample, enum table table,
                   const struct plugin_value *values) {
    sample.table = table;
    sample.values = values;
    host->submit(&sample);
}

/* Leaves the transport errors in `transport` too. */
static void report_driver(const struct plugin_host *host, struct plugin_sample sample,
                          struct driver_tables tables, const struct driver_counters *counters,
                          struct plugin_value *transport) {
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
    judge_traffic(&slot->record.judge, traffic->values);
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
    snprintf(texts->subject, sizeof texts->subject,
             "%.64s port %s (cabled to %.64s%s%.32s%s%.32s port %s)", device, port->key,
             name->system, *name->board ? "/" : "", name->board, *name->chip ? "/" : "", name->chip,
             texts->peer_port);
    row[PORT_PEER_SYSTEM] = plugin_text(name->system);
    row[PORT_PEER_BOARD] = text_if_any(name->board);
    row[PORT_PEER_CHIP] = text_if_any(name->chip);
    row[PORT_PEER_PORT] = plugin_text(texts->peer_port);
    row[PORT_PEER_GUID] = guid_text(texts->peer_guid, peer->guid);
}

static void judge(const struct settings *settings, const struct device *device,
                  struct device_port *slot, const struct plugin_value *transport,
                  struct plugin_value *row) {
    const struct port_reading *reading = &slot->port.reading;
    struct port_record *record = &slot->record;
    const struct driver_counter *downs = driver_find(&slot->port.driver, "link_downed");
    struct evidence evidence = {.now = reading->began,
                                .interval = settings->host->interval,
                                .link = &reading->link,
                                .counters = reading->counters,
                                .transport = transport,
                                .driver_downs = downs ? downs->value : (struct plugin_value){0}};
    double best = fmax(record->judge.best_gigabits, reading->link.rate.gigabits);
    record->groups =
        expect_for_port(&settings->groups, device->groups, slot->port.identity.link_layer, best,
                        &evidence.expected_gigabits);
    judge_port(&record->judge, &settings->thresholds, &evidence, row);
    row[PORT_PCIE_DEGRADED] = device->pcie_verdict;
    if (reading->has_shadow)
        history_take_shadow(&record->judge.history, reading->shadow);
}

static void report_port(const struct settings *settings, const struct device *device,
                        struct device_port *slot) {
    const struct plugin_host *host = settings->host;
    const struct port *port = &slot->port;
    const struct port_reading *reading = &port->reading;
    struct plugin_sample sample = {
        .keys = {device->name, port->key}, .began = reading->began, .ended = reading->ended};
    struct plugin_value row[PORT_COLUMNS] = {0}, transport[TRANSPORT_COUNT] = {0};
    struct port_texts texts;

    if (reading->has_traffic)
        report_traffic(settings, device, slot, &reading->traffic);
    report_driver(
        host, sample,
        (struct driver_tables){TABLE_PORT_TRANSPORT, TABLE_PORT_EVENTS, TABLE_PORT_VALUES, 2},
        &port->driver, transport);
    if (port->compat)
        submit(host, sample, TABLE_COMPAT, port->compat->values);

    describe_link(port, row, &texts);
    describe_cable(device->name, port, row, &texts);
    uint64_t wall = clock_wall() - (host->now() - reading->ended), milliseconds = wall / 1000000;
    row[PORT_TIMESTAMP] = plugin_number((double)milliseconds / 1000);
    struct plugin_value baseline[PORT_ERROR_FILES];
    bool bridged = history_bridge(&slot->record.judge.history, reading->counters, baseline);
    judge(settings, device, slot, transport, row);
    if (bridged) {
        struct plugin_value first[PORT_COLUMNS];
        memcpy(first, row, sizeof first);
        memcpy(first, baseline, sizeof baseline);
        first[PORT_ERRORED_SECONDS] = first[PORT_CLEARS] = (struct plugin_value){0};
        struct plugin_sample earlier = sample;
        earlier.ended = earlier.began;
        submit(host, earlier, TABLE_PORT, first);
    }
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
    struct plugin_value transport[TRANSPORT_COUNT] = {0};
    report_driver(
        settings->host,
        (struct plugin_sample){
            .keys = {device->name}, .began = device->began, .ended = device->ended},
        (struct driver_tables){TABLE_DEVICE_TRANSPORT, TABLE_DEVICE_EVENTS, TABLE_DEVICE_VALUES, 1},
        &device->driver, transport);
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

void report_lost(const struct settings *settings, const struct lost_port *lost, uint64_t now) {
    char subject[PLUGIN_MAX_TEXT + 1];
    snprintf(subject, sizeof subject, "%s port %s (its adapter at %.32s has vanished)",
             lost->device, lost->port, lost->pci_address);
    struct plugin_value row[PORT_COLUMNS] = {
        [PORT_SUBJECT] = plugin_text(subject),
        [PORT_DOWN] = plugin_verdict(now - lost->since >= settings->thresholds.hold)};
    submit(settings->host, (struct plugin_sample){.keys = {lost->device, lost->port}}, TABLE_PORT,
           row);
}
