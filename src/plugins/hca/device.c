/* One RDMA device: where its files are, and the read of its ports. */
#include "plugins/hca/device.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/text.h"
#include "plugins/hca/rdma.h"

enum { MOST_PORTS = DEVICE_LAST_PORT + 1 };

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

static uint32_t read_model(const char *path) {
    char model[64], vendor[16], device[16];
    sysfs_read(model, sizeof model, "%s/board_id", path);
    if (!*model) { /* as with bnxt_re and irdma */
        sysfs_read(vendor, sizeof vendor, "%s/device/vendor", path);
        sysfs_read(device, sizeof device, "%s/device/device", path);
        snprintf(model, sizeof model, "%s%s", vendor, device);
    }
    return *model ? text_hash(model, strlen(model)) : 0;
}

static void read_identity(struct device *device, uint64_t now) {
    struct access *access = &device->access;
    char text[32];
    if (now < device->next_identity)
        return;
    device->next_identity = now + SETTINGS_RARE_INTERVAL;
    sysfs_read(text, sizeof text, "%s/node_guid", access->path);
    access->guid = parse_guid(text);
    device->model = read_model(access->path);
    access->has_planes = function_has_planes(access->path);
}

/* In switchdev mode a device has a port for each of its embedded switch's, and all repeat the
 * uplink's counters. Those of functions that are not in use have no interface at all. */
static void find_representors(struct device *device) {
    bool has_uplink = false;
    for (size_t i = 0; i < device->port_count; i++)
        has_uplink |= device->ports[i].port.identity.role == NETDEV_UPLINK;
    device->is_switch = false;
    for (size_t i = 0; i < device->port_count; i++) {
        struct port *port = &device->ports[i].port;
        const struct port_identity *identity = &port->identity;
        if (identity->role != NETDEV_PLAIN)
            port->is_representor = identity->role == NETDEV_REPRESENTOR;
        else if (has_uplink && !*identity->netdev && port_is(identity, "Ethernet"))
            port->is_representor = true;
        device->is_switch |= port->is_representor;
    }
}

/* Fails if a link has changed, or has new errors. */
static bool read_quickly(struct device *device, uint64_t now) {
    struct device_port *end = device->ports + device->port_count;
    for (struct device_port *slot = device->ports; slot < end; slot++)
        if (!slot->port.is_representor &&
            !port_link_is_unchanged(&slot->port, &device->access, now))
            return false;
    for (struct device_port *slot = device->ports; slot < end; slot++)
        if (!slot->port.is_representor &&
            !port_read_quickly(&slot->port, &device->access, device->with_traffic))
            return false;
    return true;
}

void device_read_ports(struct device *device, const struct sample *sample) {
    const struct plugin_host *host = device->access.settings->host;
    device->is_quick = device->is_quick && read_quickly(device, sample->began);
    if (device->is_quick)
        return;
    find_in_kernel(device, sample->began);
    read_identity(device, sample->began);
    for (size_t i = 0; i < device->port_count; i++)
        port_identify(&device->ports[i].port, &device->access, sample->began);
    find_representors(device);
    for (size_t i = 0; i < device->port_count; i++)
        if (!device->ports[i].port.is_representor)
            port_read(&device->ports[i].port, &device->access,
                      device->with_traffic && !device->between_ticks);
    device->began = host->now();
    attempt_begin(&device->attempt, device->began);
    driver_read(&device->driver, false, &device->attempt);
    attempt_end(&device->attempt, host);
    device->ended = host->now();
}

struct port_search {
    bool present[MOST_PORTS];
    size_t left_out;
};

static void note_port(const char *name, uint64_t inode, void *data) {
    (void)inode;
    struct port_search *search = data;
    uint64_t number = 0;
    if (!parse_count(name, &number))
        return;
    if (number < MOST_PORTS)
        search->present[number] = true;
    else
        search->left_out++;
}

static void find_ports(struct device *device) {
    const struct folder *ports = folder_new(&device->folders, device->access.path, "ports");
    struct port_search search = {0};
    size_t count = 0;
    if (!ports || sysfs_list(ports->path, note_port, &search) != 0)
        return;
    for (unsigned number = 0; number < MOST_PORTS; number++)
        count += search.present[number];
    device->left_out[LIMIT_PORTS] = search.left_out;
    device->access.has_many_ports = count > 1;
    device->ports = memory_new(count, sizeof *device->ports);
    for (unsigned number = 0; number < MOST_PORTS; number++) {
        if (!search.present[number])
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
    device->access = (struct access){
        .settings = settings, .name = device->name, .path = path, .quirks = function_quirks(path)};
    device->with_traffic = true;
    device->groups = expect_for_device(&settings->groups, name);
    if (!function_is_virtual(path))
        function_address(path, device->pci_address);
    find_ports(device);
    driver_add_folder(&device->driver, folder_new(&device->folders, path, "hw_counters"), false,
                      NULL);
    driver_add_folder(&device->driver, folder_new(&device->folders, path, "diag_counters"), false,
                      NULL);
    return device;
}

void device_free(struct device *device) {
    for (size_t i = 0; i < device->port_count; i++) {
        port_free(&device->ports[i].port);
        ethernet_free(&device->ports[i].details.ethernet);
        physical_free(device->ports[i].physical);
    }
    driver_free(&device->driver);
    pcie_free(&device->board.pcie);
    owners_free(&device->owners);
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
    device->idle.answered_at = old->idle.answered_at;
    device->record = old->record;
    device->logged_limits = old->logged_limits;
    if (!*device->pci_address) /* it is on its way out */
        memcpy(device->pci_address, old->pci_address, sizeof device->pci_address);
    for (size_t i = 0; i < device->port_count; i++) {
        const struct device_port *before = device_find_port(old, device->ports[i].port.key);
        if (before)
            device->ports[i].record = before->record;
    }
}
