/* Follows the devices in class/infiniband as they appear, change, are renamed and vanish. */
#include "plugins/hca/inventory.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "plugins/hca/sources.h"

void inventory_init(struct inventory *inventory, const struct settings *settings) {
    *inventory =
        (struct inventory){.settings = settings,
                           .models = memory_new(1, sizeof *inventory->models),
                           .runner = runner_new(0),
                           .traffic_runner = runner_new(settings->traffic_interval),
                           .path = memory_format("%s/class/infiniband", settings->host->sysfs)};
}

static void retire(struct inventory *inventory, struct device *device) {
    device->next = inventory->retired;
    inventory->retired = device;
    inventory->changed = true;
}

static void free_retired(struct inventory *inventory) {
    for (struct device **link = &inventory->retired; *link;) {
        struct device *device = *link;
        bool idle = true;
        for (size_t i = 0; i < SOURCE_COUNT; i++)
            idle &= runner_remove(sources[i].pace == PACE_TRAFFIC ? inventory->traffic_runner
                                                                  : inventory->runner,
                                  &device->samples[i].task);
        if (idle) {
            *link = device->next;
            device_free(device);
        } else {
            link = &device->next;
        }
    }
}

static bool wanted(const struct inventory *inventory, struct entry *entry) {
    const struct settings *settings = inventory->settings;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", inventory->path, entry->name);
    if (!settings_want_device(settings, entry->name) ||
        (!settings->virtual_functions && function_is_hosted(path)))
        return false;
    entry->left_for_owner = function_has_other_owner(path, entry->name);
    return !entry->left_for_owner;
}

/* Returns false if it should be tried again. */
static bool lay_out(struct inventory *inventory, struct entry *entry) {
    struct device *old = entry->device, *device = NULL;
    if (wanted(inventory, entry) &&
        !(device = device_new(inventory->settings, inventory->path, entry->name)))
        return false;
    if (device)
        sources_attach(device);
    if (old && device)
        device_inherit(device, old);
    if (old)
        retire(inventory, old);
    entry->device = device;
    inventory->changed = true;
    return true;
}

/* A folder lists its entries in the same order each time, so the next one is tried first. */
static struct entry *find_entry(struct inventory *inventory, const char *name) {
    for (size_t i = 0; i < inventory->entry_count; i++) {
        struct entry *entry = &inventory->entries[inventory->cursor++ % inventory->entry_count];
        if (strcmp(entry->name, name) == 0)
            return entry;
    }
    return NULL;
}

static struct entry *add_entry(struct inventory *inventory, const char *name) {
    if (inventory->count >= INVENTORY_MAX_DEVICES) {
        if (!inventory->full)
            inventory->settings->host->log(
                PLUGIN_WARN,
                "%s and any further devices are left out, as there are over %d; "
                "choose with --collector.hca.device-include",
                name, INVENTORY_MAX_DEVICES);
        inventory->full = true;
        inventory->left_out++;
        return NULL;
    }
    inventory->entries = memory_grow(inventory->entries, &inventory->entry_capacity,
                                     inventory->entry_count + 1, sizeof *inventory->entries);
    struct entry *entry = &inventory->entries[inventory->entry_count++];
    *entry = (struct entry){.name = memory_text(name)};
    return entry;
}

/* A device that was deleted and added again between two looks has another inode. */
static void visit(const char *name, uint64_t inode, void *data) {
    struct inventory *inventory = data;
    struct entry *entry = find_entry(inventory, name);
    if (!entry && !(entry = add_entry(inventory, name)))
        return;
    bool had_device = entry->device;
    entry->seen = true;
    if (entry->inode != inode && lay_out(inventory, entry))
        entry->inode = inode;
    inventory->count += !had_device && entry->device;
}

static void list_entries(struct inventory *inventory) {
    int error = sysfs_list(inventory->path, visit, inventory);
    bool unreadable = error && error != ENOENT;
    if (unreadable && !inventory->unreadable)
        inventory->settings->host->log(PLUGIN_WARN, "cannot list %s: %s", inventory->path,
                                       strerror(error));
    inventory->unreadable = unreadable;
}

/* The kernel shows a device before it has filled the device's folders, so the second look at one is
 * thorough. */
static bool outdated(struct device *device, const struct settings *settings,
                     const struct round *round) {
    uint64_t now = round->now;
    if (!idle_is_due(&device->idle, settings, round))
        return false;
    bool thorough = now >= device->next_thorough;
    if (thorough)
        device->next_thorough = now + (device->next_thorough ? SETTINGS_RARE_INTERVAL : 1);
    return folders_changed(device->folders, thorough);
}

/* A renamed device keeps its inode. */
static void pass_on(struct inventory *inventory, const struct entry *old) {
    for (size_t i = 0; i < inventory->entry_count; i++) {
        const struct entry *entry = &inventory->entries[i];
        if (entry->seen && entry->inode == old->inode && entry->device)
            device_inherit(entry->device, old->device);
    }
}

static void note_departures(struct inventory *inventory, const struct device *device) {
    for (size_t i = 0; *device->pci_address && i < device->port_count; i++) {
        const struct port_record *record = &device->ports[i].record;
        if (!record->was_active || device->ports[i].port.is_representor)
            continue;
        inventory->departures =
            memory_grow(inventory->departures, &inventory->departure_capacity,
                        inventory->departure_count + 1, sizeof *inventory->departures);
        struct departure *departure = &inventory->departures[inventory->departure_count++];
        *departure = (struct departure){.guid = record->node_guid};
        snprintf(departure->device, sizeof departure->device, "%s", device->name);
        memcpy(departure->port, device->ports[i].port.key, sizeof departure->port);
        memcpy(departure->address, device->pci_address, sizeof departure->address);
    }
}

static void drop_unseen(struct inventory *inventory) {
    for (size_t i = inventory->entry_count; i-- > 0;) {
        struct entry *entry = &inventory->entries[i];
        if (entry->seen || inventory->unreadable)
            continue;
        if (entry->device) {
            inventory->any_gone = true;
            pass_on(inventory, entry);
            note_departures(inventory, entry->device);
            retire(inventory, entry->device);
        }
        free(entry->name);
        memmove(entry, entry + 1, (--inventory->entry_count - i) * sizeof *entry);
    }
}

static void gather_devices(struct inventory *inventory) {
    inventory->devices = memory_grow(inventory->devices, &inventory->capacity,
                                     inventory->entry_count, sizeof(struct device *));
    inventory->count = 0;
    for (size_t i = 0; i < inventory->entry_count; i++)
        if (inventory->entries[i].device)
            inventory->devices[inventory->count++] = inventory->entries[i].device;
}

bool inventory_update(struct inventory *inventory, const struct round *round) {
    uint64_t now = round->now;
    inventory->changed = false;
    inventory->left_out = 0;
    for (size_t i = 0; i < inventory->entry_count; i++)
        inventory->entries[i].seen = false;
    list_entries(inventory);
    drop_unseen(inventory);
    bool review = inventory->changed || now >= inventory->next_review;
    if (review) /* uverbs devices come a moment after their RDMA devices */
        inventory->next_review = now + (inventory->changed ? 1 : SETTINGS_RARE_INTERVAL);
    for (size_t i = 0; i < inventory->entry_count; i++) {
        struct entry *entry = &inventory->entries[i];
        bool misjudged = review && (entry->device || entry->left_for_owner) &&
                         wanted(inventory, entry) != (entry->device != NULL);
        if (misjudged || (entry->device && outdated(entry->device, inventory->settings, round)))
            lay_out(inventory, entry);
    }
    if (inventory->changed)
        gather_devices(inventory);
    free_retired(inventory);
    return inventory->changed;
}

bool inventory_free(struct inventory *inventory) {
    if (!runner_stop(inventory->runner) || !runner_stop(inventory->traffic_runner))
        return false;
    for (size_t i = 0; i < inventory->entry_count; i++) {
        if (inventory->entries[i].device)
            retire(inventory, inventory->entries[i].device);
        free(inventory->entries[i].name);
    }
    free_retired(inventory);
    runner_free(inventory->runner);
    runner_free(inventory->traffic_runner);
    models_free(inventory->models);
    free(inventory->models);
    free(inventory->departures);
    free(inventory->entries);
    free(inventory->devices);
    free(inventory->path);
    return true;
}
