/* The hca plugin: at each tick, and for a reader, has the devices read, and reports those that have
 * answered. */
#include <stdlib.h>
#include <sys/param.h>

#include "common/memory.h"
#include "plugins/hca/bus.h"
#include "plugins/hca/neighbours.h"
#include "plugins/hca/node.h"
#include "plugins/hca/report.h"
#include "plugins/hca/sources.h"

/* How long a tick waits for its reads. A later answer is reported at a later call. */
#define LONGEST_WAIT (PLUGIN_SECOND / 2)
/* The same where a reader may be waiting, who must have the other devices' values within 200 ms. */
#define READERS_WAIT (3 * PLUGIN_SECOND / 20)
#define OVERDUE (3 * PLUGIN_SECOND)
/* Fast samples are passed on in batches, which spares both processes most wake-ups. */
#define BATCH_INTERVAL (PLUGIN_SECOND / 4)

/* A reader moves the rounds that follow it. After this many, they are back on the wall clock,
 * which costs a scraper that is still there one read more. */
enum { ALIGNED_IDLE_INTERVALS = 60 };

struct collector {
    struct settings settings;
    struct inventory inventory;
    struct bus bus;
    struct node node;
    uint64_t next_tick, next_aligned;
    bool told_of_namespace;
};

static bool is_on_demand(const struct settings *settings) {
    return settings->idle_interval > settings->host->interval;
}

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
    if (id == SOURCE_PORTS && !device->is_quick)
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

/* Its rows would last for three idle intervals. They must go stale as soon as if each quick read
 * had been a sample of them. */
static void outdate_rows(const struct plugin_host *host, struct device *device) {
    device->idle.outdated = true;
    for (unsigned table = 0; table < TABLE_COUNT; table++)
        if (catalogue_tables[table].options & PLUGIN_ON_DEMAND)
            host->outdate(table, (const char *const[]){device->name}, 1, device->idle.answered_at);
}

static bool deliver_ports(struct collector *collector, struct device *device) {
    const struct settings *settings = &collector->settings;
    if (!deliver(&collector->inventory, device, SOURCE_PORTS))
        return false;
    idle_note_ports(device);
    if (device->idle.outdated)
        outdate_rows(settings->host, device);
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
    if (is_on_demand(settings) && device->idle.answered_at && !device->idle.outdated)
        outdate_rows(settings->host, device);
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
        if (!sources[id].is_due)
            sample->due = settings_next_due(settings, settings->slow_interval, now);
        else if (!sources[id].is_due(device, now))
            continue;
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

static uint64_t time_to_wait(const struct collector *collector, const struct round *round) {
    const struct plugin_host *host = collector->settings.host;
    if (host->once)
        return OVERDUE;
    if (!collector->next_tick) /* so that the daemon is not ready before it has values */
        return LONGEST_WAIT;
    if (round->is_awaited)
        return READERS_WAIT;
    return MIN(host->interval / 2,
               is_on_demand(&collector->settings) ? READERS_WAIT : LONGEST_WAIT);
}

static void start_ports(const struct inventory *inventory, struct device *device,
                        const struct round *round) {
    bool is_due = idle_is_due(&device->idle, inventory->settings, round);
    if (!(is_due || round->is_tick) || state_of(inventory, device, SOURCE_PORTS) != TASK_IDLE)
        return;
    device->is_quick = !is_due;
    device->between_ticks = !round->is_tick && device->idle.read_at;
    device->idle.is_due_next_tick &= !is_due;
    device->asked = round->now;
    runner_add(inventory->runner, &device->samples[SOURCE_PORTS].task);
}

static void read_devices(struct collector *collector, const struct round *round) {
    const struct inventory *inventory = &collector->inventory;
    uint64_t wait = time_to_wait(collector, round);
    for (size_t i = 0; i < inventory->count; i++) {
        struct device *device = inventory->devices[i];
        if (round->is_tick)
            start_slow(collector, device, round->now);
        deliver_ports(collector, device); /* one that answered late */
        start_ports(inventory, device, round);
    }
    bus_start(&collector->bus, inventory, round->now);
    runner_wait(inventory->runner, wait);
    for (size_t i = 0; round->is_tick && i < inventory->count; i++)
        start_slow(collector, inventory->devices[i], round->now);
    runner_wait(inventory->runner, round->is_awaited ? wait / 6 : wait / 2);
    for (size_t i = 0; i < inventory->count; i++) { /* before any is compared with the others */
        struct device *device = inventory->devices[i];
        if (state_of(inventory, device, SOURCE_PORTS) == TASK_DONE && !device->is_quick)
            neighbours_note(inventory, device);
    }
}

/* The usual tick, which ends no row. A port that is lost is judged at each sweep, so none is usual
 * once a device has gone. */
static bool has_only_quick_reads(const struct collector *collector) {
    const struct inventory *inventory = &collector->inventory;
    for (size_t i = 0; i < inventory->count; i++)
        if (state_of(inventory, inventory->devices[i], SOURCE_PORTS) != TASK_DONE ||
            !inventory->devices[i]->is_quick)
            return false;
    return inventory->count && !inventory->any_gone &&
           runner_state(inventory->runner, &collector->bus.task) != TASK_DONE;
}

static void deliver_and_sweep(struct collector *collector) {
    struct inventory *inventory = &collector->inventory;
    const struct settings *settings = &collector->settings;
    const struct plugin_host *host = settings->host;
    for (size_t i = 0; i < inventory->count; i++) {
        struct device *device = inventory->devices[i];
        bool was_started = state_of(inventory, device, SOURCE_PORTS) != TASK_IDLE;
        if (was_started && !deliver_ports(collector, device))
            note_silence(settings, device, host->now());
        else if (!was_started || device->is_quick)
            keep_rows(host, device, SOURCE_PORTS);
        else if (settings->traffic_interval || device->between_ticks)
            keep_rows(host, device, SOURCE_TRAFFIC);
    }
    bus_end_unused(&collector->bus, inventory);
    if (!inventory->unreadable) /* which is no sign that an adapter has gone */
        sweep_tables(host, SOURCE_PORTS);
}

static void take_round(struct collector *collector, const struct round *round) {
    struct inventory *inventory = &collector->inventory;
    const struct plugin_host *host = collector->settings.host;
    bool devices_changed = inventory_update(inventory, round);
    for (size_t i = 0; devices_changed && i < inventory->count; i++)
        idle_watch(&inventory->devices[i]->idle, &collector->settings, round->now);
    read_devices(collector, round);
    deliver_others(inventory, devices_changed);
    if (has_only_quick_reads(collector)) {
        for (size_t i = 0; i < inventory->count; i++)
            deliver_ports(collector, inventory->devices[i]);
        if (!collector->settings.traffic_interval)
            host->sweep(TABLE_TRAFFIC); /* or these samples would spare its rows from the next */
    } else {
        deliver_and_sweep(collector);
    }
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

/* Whether a read has outlasted the short wait that readers need, and may yet end soon. */
static bool has_late_read(const struct inventory *inventory, uint64_t now) {
    for (size_t i = 0; i < inventory->count; i++)
        if (now < inventory->devices[i]->asked + LONGEST_WAIT &&
            state_of(inventory, inventory->devices[i], SOURCE_PORTS) != TASK_IDLE)
            return true;
    return false;
}

static uint64_t next_call(const struct collector *collector) {
    const struct settings *settings = &collector->settings;
    uint64_t fast = settings->traffic_interval;
    uint64_t pause = runner_is_empty(collector->inventory.runner) ? PLUGIN_FOREVER : PLUGIN_SECOND;
    if (pause == PLUGIN_SECOND && has_late_read(&collector->inventory, settings->host->now()))
        pause = READERS_WAIT;
    else if (fast && fast < pause && collector->inventory.count)
        pause = fast > BATCH_INTERVAL ? fast : BATCH_INTERVAL;
    if (pause >= settings->host->interval)
        return collector->next_tick;
    uint64_t next = settings->host->next_tick(pause);
    return next + PLUGIN_SECOND / 1000 < collector->next_tick ? next : collector->next_tick;
}

/* A reader gains nothing by waiting for a device that has yet to answer. */
static uint64_t fresh_until(const struct inventory *inventory) {
    uint64_t until = PLUGIN_FOREVER;
    for (size_t i = 0; i < inventory->count; i++)
        if (state_of(inventory, inventory->devices[i], SOURCE_PORTS) == TASK_IDLE)
            until = MIN(until,
                        inventory->devices[i]->idle.read_at + inventory->settings->host->interval);
    return until;
}

static void tick(struct collector *collector, struct round *round) {
    const struct settings *settings = &collector->settings;
    const struct plugin_host *host = settings->host;
    bool is_aligned = round->now + host->interval / 2 >= collector->next_aligned;
    round->reads_all = is_aligned || !is_on_demand(settings);
    take_round(collector, round);
    if (!collector->next_tick) /* once the devices have settled */
        collector->next_aligned =
            host->next_tick(settings->idle_interval) + settings->idle_interval;
    else if (is_aligned)
        collector->next_aligned = host->next_tick(ALIGNED_IDLE_INTERVALS * settings->idle_interval);
    collector->next_tick = host->next_tick(host->interval);
}

static uint64_t collect(void *state) {
    struct collector *collector = state;
    const struct plugin_host *host = collector->settings.host;
    struct round round = {.now = host->now(), .is_awaited = host->is_awaited()};
    round.is_tick = round.now >= collector->next_tick;
    if (!collector->next_tick) {
        sysfs_budget_setup();
        models_recall(collector->inventory.models, &collector->settings);
    }
    if (round.is_tick)
        tick(collector, &round);
    else if (round.is_awaited)
        take_round(collector, &round);
    else
        catch_up(collector, round.now);
    runner_wait(collector->inventory.traffic_runner, 0);
    if (is_on_demand(&collector->settings))
        host->fresh_until(fresh_until(&collector->inventory));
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
    .needs = PLUGIN_NEEDS_UMAD | PLUGIN_NEEDS_EEPROM,
    .tables = catalogue_tables,
    .table_count = TABLE_COUNT,
    .flags = settings_flags,
    .flag_count = SETTINGS_FLAG_COUNT,
    .open = open_plugin,
    .collect = collect,
    .close = close_plugin,
};
