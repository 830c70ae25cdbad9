/* The hca plugin: at each tick, has every device read, and reports those that have answered. */
#include <stdlib.h>

#include "common/memory.h"
#include "plugins/hca/node.h"
#include "plugins/hca/report.h"

/* How long a tick waits for its reads. A later answer is reported at a later call. */
#define LONGEST_WAIT (PLUGIN_SECOND / 2)
#define OVERDUE (3 * PLUGIN_SECOND)
/* Fast samples are passed on in batches, which spares both processes most wake-ups. */
#define BATCH_INTERVAL (PLUGIN_SECOND / 4)

struct collector {
    struct settings settings;
    struct inventory inventory;
    struct node node;
    uint64_t next_tick;
    bool told_of_namespace;
};

static void keep_rows(const struct plugin_host *host, const struct device *device, unsigned first,
                      unsigned end) {
    for (unsigned table = first; table < end; table++)
        host->keep(table, (const char *const[]){device->name}, 1);
}

static void sweep_tables(const struct plugin_host *host, unsigned first, unsigned end) {
    for (unsigned table = first; table < end; table++)
        host->sweep(table);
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

static bool deliver_full(struct collector *collector, struct device *device) {
    const struct settings *settings = &collector->settings;
    if (!pool_take(collector->inventory.pool, &device->full))
        return false;
    report_full(settings, device);
    if (!device->has_rows)
        explain_missing_counters(collector, device);
    if (device->overdue)
        settings->host->log(PLUGIN_INFO, "%s answers again", device->name);
    device->has_rows = true;
    device->overdue = false;
    if (settings->traffic_interval && device->with_traffic) {
        device->with_traffic = false;
        pool_add(collector->inventory.fast_pool, &device->fast);
    }
    return true;
}

static void note_silence(const struct settings *settings, struct device *device, uint64_t now) {
    keep_rows(settings->host, device, TABLE_PORT, TABLE_NODE);
    if (device->overdue || now - device->asked < OVERDUE)
        return;
    device->overdue = true;
    settings->host->log(PLUGIN_WARN,
                        "%s does not answer: a read hangs, so its values are withheld; see dmesg",
                        device->name);
    if (!device->has_rows)
        report_silent(settings, device);
}

/* A slow sample follows its device's full one, which finds out how to reach the device. */
static void start_slow(struct collector *collector, struct device *device, uint64_t now) {
    struct pool *pool = collector->inventory.pool;
    const struct settings *settings = &collector->settings;
    if (now < device->next_slow || pool_state(pool, &device->full) != TASK_DONE ||
        pool_state(pool, &device->slow) != TASK_IDLE)
        return;
    device->next_slow = settings->host->next_tick(settings->slow_interval);
    if (device->next_slow - now > settings->host->interval) /* its tick may come a little early */
        device->next_slow -= settings->host->interval / 2;
    device_prepare_slow(device);
    pool_add(pool, &device->slow);
}

static void deliver_slow(struct collector *collector, bool devices_changed) {
    const struct inventory *inventory = &collector->inventory;
    const struct plugin_host *host = collector->settings.host;
    bool any = devices_changed;
    for (size_t i = 0; i < inventory->count && !any; i++)
        any = pool_state(inventory->pool, &inventory->devices[i]->slow) == TASK_DONE;
    if (!any)
        return;
    for (size_t i = 0; i < inventory->count; i++) {
        if (pool_take(inventory->pool, &inventory->devices[i]->slow))
            report_slow(&collector->settings, inventory->devices[i]);
        else
            keep_rows(host, inventory->devices[i], TABLE_DEVICE, TABLE_COUNT);
    }
    sweep_tables(host, TABLE_DEVICE, TABLE_COUNT);
}

static void deliver_fast(struct collector *collector) {
    const struct inventory *inventory = &collector->inventory;
    if (!collector->settings.traffic_interval)
        return;
    for (size_t i = 0; i < inventory->count; i++)
        report_fast(&collector->settings, inventory->devices[i]);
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
        deliver_full(collector, device); /* one that answered late */
        if (pool_add(inventory->pool, &device->full))
            device->asked = now;
    }
    pool_wait(inventory->pool, wait);
    for (size_t i = 0; i < inventory->count; i++)
        start_slow(collector, inventory->devices[i], now);
    pool_wait(inventory->pool, wait / 2);
}

static void tick(struct collector *collector, uint64_t now) {
    struct inventory *inventory = &collector->inventory;
    const struct settings *settings = &collector->settings;
    const struct plugin_host *host = settings->host;
    bool devices_changed = inventory_update(inventory, now);
    read_devices(collector, now);
    deliver_slow(collector, devices_changed);
    deliver_fast(collector);
    for (size_t i = 0; i < inventory->count; i++) {
        struct device *device = inventory->devices[i];
        if (!deliver_full(collector, device))
            note_silence(settings, device, host->now());
        else if (settings->traffic_interval)
            keep_rows(host, device, TABLE_TRAFFIC, TABLE_TRAFFIC + 1);
    }
    if (!inventory->unreadable) /* which is no sign that an adapter has gone */
        sweep_tables(host, TABLE_PORT, TABLE_NODE);
    node_report(&collector->node, inventory);
    sweep_tables(host, TABLE_NODE, TABLE_DEVICE);
}

/* Between ticks: what the fast samples have queued, and reads that ended after their tick. */
static void catch_up(struct collector *collector, uint64_t now) {
    const struct inventory *inventory = &collector->inventory;
    deliver_slow(collector, false);
    deliver_fast(collector);
    for (size_t i = 0; i < inventory->count; i++) {
        struct device *device = inventory->devices[i];
        start_slow(collector, device, now);
        if (pool_state(inventory->pool, &device->full) != TASK_IDLE &&
            !deliver_full(collector, device))
            note_silence(&collector->settings, device, now);
    }
    pool_wait(inventory->pool, 0);
}

static uint64_t next_call(const struct collector *collector) {
    const struct settings *settings = &collector->settings;
    uint64_t fast = settings->traffic_interval;
    uint64_t pause = pool_is_empty(collector->inventory.pool) ? PLUGIN_FOREVER : PLUGIN_SECOND;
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
    if (!collector->next_tick)
        sysfs_budget_setup();
    if (now >= collector->next_tick) {
        tick(collector, now);
        collector->next_tick = host->next_tick(host->interval);
    } else {
        catch_up(collector, now);
    }
    pool_wait(collector->inventory.fast_pool, 0);
    return next_call(collector);
}

static void close_plugin(void *state) {
    struct collector *collector = state;
    if (!inventory_free(&collector->inventory))
        return; /* a stuck read still uses it all */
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
