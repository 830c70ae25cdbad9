/* The counters that a driver keeps for a port or a device, whatever their names. */
#ifndef HCA_DRIVER_H
#define HCA_DRIVER_H

#include "plugins/hca/counter_file.h"
#include "plugins/hca/names.h"

#define DRIVER_MAX_COUNTERS 512

struct driver_counter {
    struct counter_file source; /* it owns the name */
    struct meaning meaning;
    bool by_netlink; /* a port's hw_counters, which netlink gives too */
    struct plugin_value value;
};

struct driver_counters {
    struct driver_counter *items;
    size_t count, capacity;
    size_t left_out;
    size_t taken; /* from netlink, in this sample */
};

/* Adds a folder's files, but for names that are there already or that `skip` accepts. */
void driver_add_folder(struct driver_counters *counters, const struct folder *folder,
                       bool by_netlink, bool (*skip)(const char *name));
struct driver_counter *driver_find(const struct driver_counters *counters, const char *name);
void driver_free(struct driver_counters *counters);

/* A sample: forget, then take what netlink gives, if anything, then read the rest. */
void driver_forget(struct driver_counters *counters);
void driver_take(void *counters, const char *name, uint64_t raw);
void driver_read(struct driver_counters *counters, bool netlink_answered, struct attempt *attempt);

#endif
