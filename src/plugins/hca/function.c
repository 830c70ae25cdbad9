/* What kind of PCI function is behind an RDMA device. */
#include "plugins/hca/function.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "plugin.h"
#include "plugins/hca/sysfs.h"

static const struct {
    const char *driver;
    struct quirks quirks;
} drivers[] = {
    {"mlx4_core", {.own_rate = true}},    {"mlx5_core", {.own_rate = true}},
    {"mlx5_core.sf", {.own_rate = true}}, {"efa", {.constant_rate = true}},
    {"hfi1", {.no_mads = true}},
};

/* A guest sees no physfn link, so only the device ID shows a virtual function. EFA is left out: its
 * host never takes it back, so one that goes has failed. */
static const struct {
    const char *vendor, *devices;
} virtual_functions[] = {
    {"0x15b3", "0x1002 0x1004 0x1012 0x1014 0x1016 0x1018 0x101a 0x101c 0x101e 0xa2d3"}, /* mlx */
    {"0x1414", "0x00ba"},                                                                /* mana */
    {"0x14e4", "0x16c1 0x16dc 0x1806 0x1807 0x1819"},                                    /* bnxt */
    {"0x1dd8", "0x1003"},                                                                /* ionic */
    {"0x8086", "0x145c 0x1889 0x37cd"},                                                  /* irdma */
};

bool function_is_address(const char *name) {
    return fnmatch("*:??:??.?", name, 0) == 0;
}

void function_address(const char *path, char address[FUNCTION_ADDRESS_SIZE]) {
    sysfs_link_name(address, FUNCTION_ADDRESS_SIZE, path, "device");
    if (!function_is_address(address))
        *address = '\0';
}

struct quirks function_quirks(const char *path) {
    char driver[32];
    sysfs_link_name(driver, sizeof driver, path, "device/driver");
    for (size_t i = 0; i < PLUGIN_COUNT(drivers); i++)
        if (strcmp(driver, drivers[i].driver) == 0)
            return drivers[i].quirks;
    return (struct quirks){0};
}

bool function_is_hosted(const char *path) {
    return sysfs_exists(path, "device/physfn") || sysfs_exists(path, "device/sfnum");
}

bool function_is_virtual(const char *path) {
    char vendor[16], device[16];
    sysfs_read(vendor, sizeof vendor, "%s/device/vendor", path);
    sysfs_read(device, sizeof device, "%s/device/device", path);
    for (size_t i = 0; i < PLUGIN_COUNT(virtual_functions); i++)
        if (strcmp(vendor, virtual_functions[i].vendor) == 0 &&
            strlen(device) == strlen("0x101e") && strstr(virtual_functions[i].devices, device))
            return true;
    return function_is_hosted(path);
}

struct verbs_search {
    char folder[PATH_MAX];
    const char *name;
    bool own, other;
};

static void consider_verbs(const char *name, uint64_t inode, void *data) {
    (void)inode;
    struct verbs_search *search = data;
    char owner[NAME_MAX + 1];
    sysfs_read(owner, sizeof owner, "%s/%s/ibdev", search->folder, name);
    if (strcmp(owner, search->name) == 0)
        search->own = true;
    else if (*owner)
        search->other = true;
}

/* The kernel gives a sub-device no uverbs device. Without ib_uverbs, no device has one. */
bool function_has_other_owner(const char *path, const char *name) {
    struct verbs_search search = {.name = name};
    snprintf(search.folder, sizeof search.folder, "%s/device/infiniband_verbs", path);
    sysfs_list(search.folder, consider_verbs, &search);
    return search.other && !search.own;
}

static void count_entry(const char *name, uint64_t inode, void *count) {
    (void)name, (void)inode;
    ++*(unsigned *)count;
}

bool function_has_planes(const char *path) {
    char folder[PATH_MAX];
    unsigned count = 0;
    snprintf(folder, sizeof folder, "%s/device/infiniband", path);
    sysfs_list(folder, count_entry, &count);
    return count > 1;
}
