/* Tells the adapters that were taken out of use from those that failed.
 *
 * An RDMA device also goes when a bond forms or when it moves to another namespace. Its function
 * then stays on the bus, with its driver. So does one whose firmware has died, but that one's
 * health reporter is in error, or does not answer. */
#include "plugins/hca/bus.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "plugins/hca/report.h"

/* At boot a function is bound some time before its RDMA device comes, and ending it then would drop
 * what is remembered of it. This is just short of adapter_lost's minute. */
#define BOOTED (55 * PLUGIN_SECOND)

static bool may_have_rdma(const char *path) {
    char class[16];
    return sysfs_read(class, sizeof class, "%s/class", path) != 0 ||
           strncmp(class, "0x02", 4) == 0 || strncmp(class, "0x0c06", 6) == 0;
}

static bool has_failed(const struct settings *settings, const char *path, const char *address) {
    struct health health = {0};
    if (!sysfs_exists(path, "infiniband") && sysfs_function_is_live(path, address))
        devlink_read_health(&health, address, settings->host->now());
    return devlink_failed_reporter(&health);
}

static void visit(const char *name, uint64_t inode, void *data) {
    (void)inode;
    struct bus *bus = data;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/bus/pci/devices/%s", bus->settings->host->sysfs, name);
    if (!may_have_rdma(path) || !sysfs_exists(path, "driver") ||
        has_failed(bus->settings, path, name))
        return;
    bus->working = memory_grow(bus->working, &bus->capacity, bus->count + 1, sizeof *bus->working);
    snprintf(bus->working[bus->count++], sizeof *bus->working, "%s", name);
}

static void look(struct task *task) {
    struct bus *bus = (struct bus *)task;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/bus/pci/devices", bus->settings->host->sysfs);
    bus->count = 0;
    sysfs_list(path, visit, bus);
}

static bool any_departed_is_unbound(const struct inventory *inventory) {
    for (size_t i = 0; i < inventory->departure_count; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/bus/pci/devices/%s", inventory->settings->host->sysfs,
                 inventory->departures[i].address);
        if (inventory->departures[i].ended && !sysfs_exists(path, "driver"))
            return true;
    }
    return false;
}

void bus_start(struct bus *bus, const struct inventory *inventory, uint64_t now) {
    if (!bus->settings)
        *bus = (struct bus){.task.run = look, .settings = inventory->settings};
    if (inventory->changed)
        bus->due = 0;
    bool booting = now < BOOTED && !inventory->any_gone;
    if (!booting && (now >= bus->due || any_departed_is_unbound(inventory)) &&
        runner_add(inventory->runner, &bus->task))
        bus->due = now + SETTINGS_RARE_INTERVAL;
}

static void end_at(const struct plugin_host *host, const char *address) {
    char place[sizeof CATALOGUE_PLACE + FUNCTION_ADDRESS_SIZE];
    snprintf(place, sizeof place, CATALOGUE_PLACE "%s", address);
    host->end(TABLE_PORT, place);
}

static bool has_device(const struct inventory *inventory, const char *address) {
    for (size_t i = 0; i < inventory->count; i++)
        if (strcmp(inventory->devices[i]->pci_address, address) == 0)
            return true;
    return false;
}

static bool is_working(const struct bus *bus, const char *address) {
    for (size_t i = 0; i < bus->count; i++)
        if (strcmp(bus->working[i], address) == 0)
            return true;
    return false;
}

/* A driver takes its RDMA device away first, and may let go of the function much later. */
static void watch_departures(const struct bus *bus, struct inventory *inventory) {
    size_t kept = 0;
    for (size_t i = 0; i < inventory->departure_count; i++) {
        struct departure *departure = &inventory->departures[i];
        if (has_device(inventory, departure->address))
            continue;
        if (is_working(bus, departure->address)) {
            departure->ended = true;
            inventory->departures[kept++] = *departure;
        } else if (departure->ended) {
            report_departed(inventory, departure);
        }
    }
    inventory->departure_count = kept;
}

void bus_end_unused(struct bus *bus, struct inventory *inventory) {
    const struct plugin_host *host = inventory->settings->host;
    /* What else was once counted at a working adapter's address was a plane or a representor. */
    for (size_t i = 0; i < inventory->count; i++) {
        struct device *device = inventory->devices[i];
        if (device->served_ports == device->settled_ports)
            continue;
        device->settled_ports = device->served_ports;
        if (*device->pci_address && sysfs_exists(device->access.path, "device/driver"))
            end_at(host, device->pci_address);
    }
    /* If the devices have changed since the look began, the next one decides. */
    if (!runner_take(inventory->runner, &bus->task) || !bus->due)
        return;
    for (size_t i = 0; i < bus->count; i++)
        if (!has_device(inventory, bus->working[i]))
            end_at(host, bus->working[i]);
    watch_departures(bus, inventory);
}

void bus_free(struct bus *bus) {
    free(bus->working);
}
