/* Follows the devices in class/infiniband as they appear, change, are renamed and vanish. */
#ifndef HCA_INVENTORY_H
#define HCA_INVENTORY_H

#include <limits.h>

#include "plugins/hca/device.h"
#include "plugins/hca/models.h"

#define INVENTORY_MAX_DEVICES 1024

struct entry {
    char *name;
    uint64_t inode;
    struct device *device; /* NULL if it is not wanted */
    bool seen;
    bool left_for_owner; /* it seemed to be a sub-device, which a device that is being set up can */
};

/* A port that had been active, of a physical function's device that has gone. */
struct departure {
    char device[NAME_MAX + 1], port[12], address[FUNCTION_ADDRESS_SIZE];
    uint64_t guid;
    bool ended; /* its function was still working, so the daemon has forgotten it */
};

struct inventory {
    const struct settings *settings;
    struct runner *runner, *traffic_runner;
    char *path;
    struct models *models;

    struct device **devices; /* those that are wanted */
    size_t count, capacity;

    struct entry *entries;
    size_t entry_count, entry_capacity, cursor;
    struct device *retired;       /* waiting for their reads to return */
    struct departure *departures; /* bus.c takes them out */
    size_t departure_count, departure_capacity;
    uint64_t next_review;
    size_t left_out;
    bool changed, unreadable, full, any_gone;
};

void inventory_init(struct inventory *inventory, const struct settings *settings);
/* Returns false, and frees nothing, if a read is stuck. */
bool inventory_free(struct inventory *inventory);

/* Returns whether the devices are others than before. It allocates only then. It looks into the
 * folders of those alone that the round will read whole. */
bool inventory_update(struct inventory *inventory, const struct round *round);

#endif
