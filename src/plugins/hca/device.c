/* One RDMA device: where its files are, and its three tasks. */
#include "plugins/hca/device.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "plugins/hca/rdma.h"

enum { MOST_PORTS = 256 };

/* MADs and netlink go by name, so they would read another device if this one were only a copy. */
static void find_in_kernel(struct device *device, uint64_t now) {
    struct access *access = &device->access;
    bool wanted = !access->live || (access->settings->netlink && !access->indexed);
    if (!wanted || !backoff_due(&device->finding, now))
        return;
    backoff_note(&device->finding, false, now);
    access->live = sysfs_is_live(access->path, access->name);
    access->indexed = access->live && access->settings->netlink &&
                      rdma_find_device(access->name, &access->index) == 0;
}

static void read_guid(struct device *device, uint64_t now) {
    char text[32];
    if (now < device->next_guid)
        return;
    sysfs_read(text, sizeof text, "%s/node_guid", device->access.path);
    device->guid = parse_guid(text);
    device->next_guid = now + SETTINGS_RARE_INTERVAL;
}

static void read_full(void *data) {
    struct device *device = data;
    const struct plugin_host *host = device->access.settings->host;
    find_in_kernel(device, host->now());
    read_guid(device, host->now());
    for (size_t i = 0; i < device->port_count; i++)
        port_read(&device->ports[i].port, &device->access, device->with_traffic);
    device->began = host->now();
    attempt_begin(&device->attempt, device->began);
    driver_read(&device->driver, false, &device->attempt);
    attempt_end(&device->attempt, host);
    device->ended = host->now();
}

static void read_fast(void *data) {
    struct device *device = data;
    for (size_t i = 0; i < device->port_count; i++) {
        struct port *port = &device->ports[i].port;
        traffic_push(&port->traffic, port->mads, device->access.settings->host);
    }
}

static void read_slow_port(struct slow_port *slow, struct mads *mads,
                           const struct slow_sample *sample) {
    struct plugin_value values[MAD_COUNTER_COUNT];
    memset(slow->fec, 0, sizeof slow->fec);
    memset(slow->pauses, 0, sizeof slow->pauses);
    if (sample->access.live && port_is(&slow->identity, "Ethernet") && *slow->identity.netdev)
        ethernet_read(&slow->ethernet, sample->access.settings->host->sysfs, slow->identity.netdev,
                      slow->fec, slow->pauses);
    else if (mads && mads_read_counters(mads, MAD_READ_FEC, values,
                                        &(struct attempt){.now = sample->began}))
        memcpy(slow->fec, &values[MAD_FEC_CORRECTED], sizeof slow->fec);
}

static void read_slow(void *data) {
    struct device *device = data;
    struct slow_sample *sample = &device->slow_sample;
    const struct plugin_host *host = sample->access.settings->host;
    sample->began = host->now();
    for (size_t i = 0; i < device->port_count; i++)
        read_slow_port(&device->ports[i].slow, device->ports[i].port.mads, sample);
    board_read(&sample->board, sample->access.path, sample->began);
    owners_read(&sample->owners, &sample->access, sample->began);
    sample->ended = host->now();
}

void device_prepare_slow(struct device *device) {
    device->slow_sample.access = device->access;
    for (size_t i = 0; i < device->port_count; i++)
        device->ports[i].slow.identity = device->ports[i].port.identity;
}

static void note_port(const char *name, uint64_t inode, void *data) {
    (void)inode;
    bool *present = data;
    uint64_t number = 0;
    if (parse_count(name, &number) && number < MOST_PORTS)
        present[number] = true;
}

static void find_ports(struct device *device) {
    const struct folder *ports = folder_new(&device->folders, device->access.path, "ports");
    bool present[MOST_PORTS] = {0};
    size_t count = 0;
    if (!ports || sysfs_list(ports->path, note_port, present) != 0)
        return;
    for (unsigned number = 0; number < MOST_PORTS; number++)
        count += present[number];
    device->ports = memory_new(count, sizeof *device->ports);
    for (unsigned number = 0; number < MOST_PORTS; number++) {
        if (!present[number])
            continue;
        char name[12];
        snprintf(name, sizeof name, "%u", number);
        const struct folder *folder = folder_new(&device->folders, ports->path, name);
        if (folder)
            port_init(&device->ports[device->port_count++].port, number, &device->access, folder,
                      &device->folders);
    }
}

struct device *device_new(const struct settings *settings, const char *folder, const char *name) {
    struct folder *folders = NULL;
    if (!folder_new(&folders, folder, name))
        return NULL;
    struct device *device = memory_new(1, sizeof *device);
    const char *path = folders->path;
    device->name = memory_text(name);
    device->folders = folders;
    device->access = (struct access){.settings = settings, .name = device->name, .path = path};
    device->full = (struct task){.run = read_full, .data = device};
    device->slow = (struct task){.run = read_slow, .data = device};
    device->fast = (struct task){.run = read_fast, .data = device};
    device->with_traffic = true;
    device->groups = expect_for_device(&settings->groups, name);
    if (!device_is_virtual(folder, name))
        board_pci_address(path, device->pci_address);
    find_ports(device);
    driver_add_folder(&device->driver, folder_new(&device->folders, path, "hw_counters"), false,
                      NULL);
    driver_add_folder(&device->driver, folder_new(&device->folders, path, "diag_counters"), false,
                      NULL);
    return device;
}

bool device_is_virtual(const char *folder, const char *name) {
    char link[NAME_MAX + sizeof "/device/physfn"];
    snprintf(link, sizeof link, "%s/device/physfn", name);
    return sysfs_exists(folder, link);
}

void device_free(struct device *device) {
    for (size_t i = 0; i < device->port_count; i++) {
        port_free(&device->ports[i].port);
        ethernet_free(&device->ports[i].slow.ethernet);
    }
    driver_free(&device->driver);
    folders_free(device->folders);
    free(device->ports);
    free(device->name);
    free(device);
}

const struct device_port *device_find_port(const struct device *device, const char *key) {
    for (size_t i = 0; i < device->port_count; i++)
        if (strcmp(device->ports[i].port.key, key) == 0)
            return &device->ports[i];
    return NULL;
}

void device_inherit(struct device *device, const struct device *old) {
    device->has_rows = old->has_rows && strcmp(device->name, old->name) == 0;
    device->pcie_hold = old->pcie_hold;
    device->pcie_degraded = old->pcie_degraded;
    if (!*device->pci_address) /* it is on its way out */
        memcpy(device->pci_address, old->pci_address, sizeof device->pci_address);
    for (size_t i = 0; i < device->port_count; i++) {
        const struct device_port *before = device_find_port(old, device->ports[i].port.key);
        if (before)
            device->ports[i].record = before->record;
    }
}
