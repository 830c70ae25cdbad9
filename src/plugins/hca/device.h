/* One RDMA device: where its files are, and its three tasks, which run on a pool's threads.
 *
 * Its layout is fixed when it is made. If its folders change, a new device takes its place. */
#ifndef HCA_DEVICE_H
#define HCA_DEVICE_H

#include "plugins/hca/board.h"
#include "plugins/hca/owners.h"
#include "plugins/hca/pool.h"
#include "plugins/hca/readings.h"
#include "plugins/hca/symptoms.h"

struct slow_port {
    struct port_identity identity; /* a copy, as the full sample may be changing the original */
    struct ethernet ethernet;
    struct plugin_value fec[FEC_COLUMNS], pauses[PAUSE_COUNT];
};

struct slow_sample {
    struct access access; /* a copy too */
    uint64_t began, ended;
    struct board board;
    struct owners owners;
};

/* What only the collector's thread touches. It passes from a device to its replacement. */
struct port_record {
    struct readings readings;
    struct pause_readings pauses;
    struct symptom pause_storm; /* by the last slow sample */
    bool has_fec;               /* its counters have been read */
    bool active;                /* when its state was last known */
    double best_gigabits;       /* which decides between groups that differ in rate */
    uint32_t groups;            /* of expected ports, that it counts in */
    unsigned failures;          /* of fast samples, not yet reported */
};

struct device_port {
    struct port port;
    struct slow_port slow;
    struct port_record record;
};

struct device {
    char *name;
    struct folder *folders;
    struct device_port *ports;
    size_t port_count;

    struct task full; /* everything, at each interval */
    struct access access;
    bool with_traffic;
    struct backoff finding;
    struct driver_counters driver;
    struct attempt attempt;
    uint64_t began, ended;
    uint64_t guid, next_guid; /* its node GUID, or 0; and when to read that again */

    struct task slow;
    struct slow_sample slow_sample;

    struct task fast; /* the traffic alone */

    /* The collector's thread's. */
    char pci_address[BOARD_TEXT_SIZE]; /* empty but for a physical function */
    uint32_t groups;
    struct hold pcie_hold;
    struct symptom pcie_degraded;
    char firmware[BOARD_TEXT_SIZE];
    uint64_t slow_ended; /* when the last slow sample that was reported did */
    uint64_t next_slow, next_thorough, asked;
    bool has_rows, overdue;
    struct device *next;
};

bool device_is_virtual(const char *folder, const char *name);

/* NULL if FOLDER/NAME is no folder. It reads no file. */
struct device *device_new(const struct settings *settings, const char *folder, const char *name);
/* None of its tasks may be in a pool. */
void device_free(struct device *device);

const struct device_port *device_find_port(const struct device *device, const char *key);
void device_inherit(struct device *device, const struct device *old);
/* Call between the full task and the slow one. */
void device_prepare_slow(struct device *device);

#endif
