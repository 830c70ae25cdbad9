/* What is read of each device, how often, and into which tables. Each source of each device is a
 * task of its own, so one that hangs holds up no other. */
#ifndef HCA_SOURCES_H
#define HCA_SOURCES_H

#include "plugins/hca/inventory.h"

enum pace {
    PACE_INTERVAL, /* --collector.hca.interval */
    PACE_TRAFFIC,  /* --collector.hca.traffic-interval, kept by a thread of its own */
    PACE_SLOW,     /* --collector.hca.slow-interval, after the ports, which find the way in */
};

struct source {
    enum pace pace;
    void (*prepare)(struct device *device); /* optional; takes what it needs of the ports */
    void (*read)(struct device *device, const struct sample *sample);
    void (*report)(const struct inventory *inventory, struct device *device);
    enum hca_table first_table, last_table;
    bool (*is_due)(struct device *device,
                   uint64_t now); /* for a slow one that keeps its own time */
};

extern const struct source sources[SOURCE_COUNT];

/* Makes a device's tasks. */
void sources_attach(struct device *device);

#endif
