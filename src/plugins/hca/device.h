/* One RDMA device: where its files are, and its three tasks, which run on a pool's threads.
 *
 * Its layout is fixed when it is made. If its folders change, a new device takes its place. */
#ifndef HCA_DEVICE_H
#define HCA_DEVICE_H

#include "plugins/hca/board.h"
#include "plugins/hca/judge.h"
#include "plugins/hca/owners.h"
#include "plugins/hca/pool.h"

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
    struct judge judge;
    uint32_t groups;   /* of expected ports, that it counts in */
    unsigned failures; /* of fast samples, not yet reported */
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

    struct task slow;
    struct slow_sample slow_sample;

    struct task fast; /* the traffic alone */

    /* The collector's thread's. */
    char pci_address[BOARD_TEXT_SIZE]; /* empty but for a physical function */
    uint32_t groups;
    struct hold pcie_hold;
    struct plugin_value pcie_verdict;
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
