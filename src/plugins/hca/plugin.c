/* The hca plugin: at each tick, has every device read, and reports those that have answered. */
#include <stdlib.h>

#include "common/memory.h"
#include "plugins/hca/bus.h"
#include "plugins/hca/neighbours.h"
#include "plugins/hca/node.h"
#include "plugins/hca/report.h"
#include "plugins/hca/sources.h"

/* How long a tick waits for its reads. A later answer is reported at a later call. */
#define LONGEST_WAIT (PLUGIN_SECOND / 2)
#define OVERDUE (3 * PLUGIN_SECOND)
/* Fast samples are passed on in batches, which spares both processes most wake-ups. */
#define BATCH_INTERVAL (PLUGIN_SECOND / 4)

struct collector {
    struct settings settings;
    struct inventory inventory;
    struct bus bus;
    struct node node;
    uint64_t next_tick;
    bool told_of_namespace;
};

static void keep_rows(const struct plugin_host *host, const struct device *device,
                      enum source_id id) {
    for (unsigned table = sources[id].first_table; table <= sources[id].last_table; table++)
        host->keep(table, (const char *const[]){device->name}, 1);
}

static void sweep_tables(const struct plugin_host *host, enum source_id id) {
    for (unsigned table = sources[id].first_table; table <= sources[id].last_table; table++)
        host->sweep(table);
}

static enum task_state state_of(const struct inventory *inventory, const struct device *device,
                                enum source_id id) {
    return runner_state(inventory->runner, &device->samples[id].task);
}

/* Reports a source's sample, if it is done. */
static bool deliver(const struct inventory *inventory, struct device *device, enum source_id id) {
    struct sample *sample = &device->samples[id];
    if (!runner_take(inventory->runner, &sample->task))
        return false;
    sample->reported = sample->ended;
    if (id == SOURCE_PORTS)
        neighbours_note(inventory, device);
    sources[id].report(inventory, device);
    return true;
}

static void explain_missing_counters(struct collector *collector, const struct device *device) {
    for (size_t i = 0; i < device->port_count && !collector->told_of_namespace; i++) {
        const struct port *port = &device->ports[i].port;
        if (port->folders.standard || port->folders.extended || port->driver.count ||
            device->driver.count || port->reading.by_mad || !(port->reading.link.state > 0))
            continue;
        collector->told_of_namespace = true;
        collector->settings.host->log(
            PLUGIN_WARN,
            "%s port %u has a state but no counters: sysfs hides them in a container's network "
            "namespace; use the host's, or point --path.sysfs at the host's /sys",
            device->name, port->number);
    }
}

static bool deliver_ports(struct collector *collector, struct device *device) {
    const struct settings *settings = &collector->settings;
    if (!deliver(&collector->inventory, device, SOURCE_PORTS))
        return false;
    if (!device->has_rows)
        explain_missing_counters(collector, device);
    if (device->overdue)
        settings->host->log(PLUGIN_INFO, "%s answers again", device->name);
    device->has_rows = true;
    device->overdue = false;
    if (settings->traffic_interval && device->with_traffic) {
        device->with_traffic = false;
        runner_add(collector->inventory.traffic_runner, &device->samples[SOURCE_TRAFFIC].task);
    }
    return true;
}

static void note_silence(const struct settings *settings, struct device *device, uint64_t now) {
    keep_rows(settings->host, device, SOURCE_PORTS);
    if (device->overdue || now - device->asked < OVERDUE)
        return;
    device->overdue = true;
    settings->host->log(PLUGIN_WARN,
                        "%s does not answer: a read hangs, so its values are withheld; see dmesg",
                        device->name);
    if (!device->has_rows)
        report_silent(settings, device);
}

/* A slow sample follows that of its device's ports, which finds out how to reach the device. */
static void start_slow(struct collector *collector, struct device *device, uint64_t now) {
    const struct inventory *inventory = &collector->inventory;
    const struct settings *settings = &collector->settings;
    for (enum source_id id = 0; id < SOURCE_COUNT; id++) {
        struct sample *sample = &device->samples[id];
        if (sources[id].pace != PACE_SLOW || now < sample->due ||
            state_of(inventory, device, SOURCE_PORTS) != TASK_DONE ||
            state_of(inventory, device, id) != TASK_IDLE)
            continue;
        sample->due = settings->host->next_tick(settings->slow_interval);
        if (sample->due - now > settings->host->interval) /* its tick may come a little early */
            sample->due -= settings->host->interval / 2;
        sample->access = device->access;
        if (sources[id].prepare)
            sources[id].prepare(device);
        runner_add(inventory->runner, &sample->task);
    }
}

static void deliver_slow(const struct inventory *inventory, enum source_id id,
                         bool devices_changed) {
    const struct plugin_host *host = inventory->settings->host;
    bool any = devices_changed;
    for (size_t i = 0; i < inventory->count && !any; i++)
        any = state_of(inventory, inventory->devices[i], id) == TASK_DONE;
    if (!any)
        return;
    for (size_t i = 0; i < inventory->count; i++)
        if (!deliver(inventory, inventory->devices[i], id))
            keep_rows(host, inventory->devices[i], id);
    sweep_tables(host, id);
}

/* All but the ports, whose rows take in what these have found. */
static void deliver_others(const struct inventory *inventory, bool devices_changed) {
    for (enum source_id id = 0; id < SOURCE_COUNT; id++) {
        if (sources[id].pace == PACE_SLOW)
            deliver_slow(inventory, id, devices_changed);
        for (size_t i = 0; sources[id].pace == PACE_TRAFFIC && i < inventory->count; i++)
            sources[id].report(inventory, inventory->devices[i]);
    }
}

static void read_devices(struct collector *collector, uint64_t now) {
    const struct inventory *inventory = &collector->inventory;
    const struct plugin_host *host = collector->settings.host;
    uint64_t wait = host->interval < 2 * LONGEST_WAIT ? host->interval / 2 : LONGEST_WAIT;
    if (host->once)
        wait = OVERDUE;
    else if (!collector->next_tick) /* so that the daemon is not ready before it has values */
        wait = LONGEST_WAIT;
    for (size_t i = 0; i < inventory->count; i++) {
        struct device *device = inventory->devices[i];
        start_slow(collector, device, now);
        deliver_ports(collector, device); /* one that answered late */
        if (runner_add(inventory->runner, &device->samples[SOURCE_PORTS].task))
            device->asked = now;
    }
    bus_start(&collector->bus, inventory, now);
    runner_wait(inventory->runner, wait);
    for (size_t i = 0; i < inventory->count; i++)
        start_slow(collector, inventory->devices[i], now);
    runner_wait(inventory->runner, wait / 2);
    for (size_t i = 0; i < inventory->count; i++) /* before any is compared with the others */
        if (state_of(inventory, inventory->devices[i], SOURCE_PORTS) == TASK_DONE)
            neighbours_note(inventory, inventory->devices[i]);
}

static void tick(struct collector *collector, uint64_t now) {
    struct inventory *inventory = &collector->inventory;
    const struct settings *settings = &collector->settings;
    const struct plugin_host *host = settings->host;
    bool devices_changed = inventory_update(inventory, now);
    read_devices(collector, now);
    deliver_others(inventory, devices_changed);
    for (size_t i = 0; i < inventory->count; i++) {
        struct device *device = inventory->devices[i];
        if (!deliver_ports(collector, device))
            note_silence(settings, device, host->now());
        else if (settings->traffic_interval)
            keep_rows(host, device, SOURCE_TRAFFIC);
    }
    bus_end_unused(&collector->bus, inventory);
    if (!inventory->unreadable) /* which is no sign that an adapter has gone */
        sweep_tables(host, SOURCE_PORTS);
    node_report(&collector->node, inventory);
    host->sweep(TABLE_NODE);
    host->sweep(TABLE_GROUP);
}

/* Between ticks: what the fast samples have queued, and reads that ended after their tick. */
static void catch_up(struct collector *collector, uint64_t now) {
    const struct inventory *inventory = &collector->inventory;
    deliver_others(inventory, false);
    for (size_t i = 0; i < inventory->count; i++) {
        struct device *device = inventory->devices[i];
        start_slow(collector, device, now);
        if (state_of(inventory, device, SOURCE_PORTS) != TASK_IDLE &&
            !deliver_ports(collector, device))
            note_silence(&collector->settings, device, now);
    }
    runner_wait(inventory->runner, 0);
}

static uint64_t next_call(const struct collector *collector) {
    const struct settings *settings = &collector->settings;
    uint64_t fast = settings->traffic_interval;
    uint64_t pause = runner_is_empty(collector->inventory.runner) ? PLUGIN_FOREVER : PLUGIN_SECOND;
    if (fast && fast < pause && collector->inventory.count)
        pause = fast > BATCH_INTERVAL ? fast : BATCH_INTERVAL;
    if (pause >= settings->host->interval)
        return collector->next_tick;
    uint64_t next = settings->host->next_tick(pause);
    return next + PLUGIN_SECOND / 1000 < collector->next_tick ? next : collector->next_tick;
}

static uint64_t collect(void *state) {
    struct collector *collector = state;
    const struct plugin_host *host = collector->settings.host;
    uint64_t now = host->now();
    if (!collector->next_tick) {
        sysfs_budget_setup();
        models_recall(collector->inventory.models, &collector->settings);
    }
    if (now >= collector->next_tick) {
        tick(collector, now);
        collector->next_tick = host->next_tick(host->interval);
    } else {
        catch_up(collector, now);
    }
    runner_wait(collector->inventory.traffic_runner, 0);
    return next_call(collector);
}

static void close_plugin(void *state) {
    struct collector *collector = state;
    if (!inventory_free(&collector->inventory))
        return; /* a stuck read still uses it all */
    bus_free(&collector->bus);
    node_free(&collector->node);
    settings_free(&collector->settings);
    free(collector);
}

static void *open_plugin(const struct plugin_host *host) {
    struct collector *collector = memory_new(1, sizeof *collector);
    bool valid = settings_read(&collector->settings, host);
    inventory_init(&collector->inventory, &collector->settings);
    if (valid)
        return collector;
    close_plugin(collector);
    return NULL;
}

const struct plugin hca_exporter_plugin = {
    PLUGIN_ABI,
    .name = "hca",
    .help = "This host's InfiniBand and RDMA adapters: state, traffic, errors and verdicts.",
    .snmp_arc = 2,
    .enabled = true,
    .needs = PLUGIN_NEEDS_UMAD,
    .tables = catalogue_tables,
    .table_count = TABLE_COUNT,
    .flags = settings_flags,
    .flag_count = SETTINGS_FLAG_COUNT,
    .open = open_plugin,
    .collect = collect,
    .close = close_plugin,
};
