/* One RDMA device: where its files are, and what its sources have read.
 *
 * Its layout is fixed when it is made. If its folders change, a new device takes its place. */
#ifndef HCA_DEVICE_H
#define HCA_DEVICE_H

#include "common/runner.h"
#include "plugins/hca/board.h"
#include "plugins/hca/idle.h"
#include "plugins/hca/link_details.h"
#include "plugins/hca/owners.h"
#include "plugins/hca/physical.h"
#include "plugins/hca/readings.h"
#include "plugins/hca/symptoms.h"

enum { DEVICE_LAST_PORT = 255 };

/* The rows of the table in sources.c. */
enum source_id {
    SOURCE_PORTS,
    SOURCE_TRAFFIC,
    SOURCE_BOARD,
    SOURCE_LINKS,
    SOURCE_OWNERS,
    SOURCE_PHYSICAL,
    SOURCE_COUNT
};

/* One source of one device. */
struct sample {
    struct task task;
    struct device *device;
    struct access access; /* a copy, as the ports' source may be changing the original */
    uint64_t began, ended;
    uint64_t due, reported; /* the collector's thread's: when to start, and the last `ended` */
};

/* What only the collector's thread touches. It passes from a device to its replacement. */
struct port_record {
    struct readings readings;
    struct pause_readings pauses;
    struct symptom pause_storm; /* by the last slow sample */
    bool has_fec;               /* its counters have been read */
    bool active;                /* when its state was last known */
    bool was_active;            /* ever */
    double best_gigabits;       /* which decides between groups that differ in rate */
    uint32_t groups;            /* of expected ports, that it counts in */
    uint32_t allowed;           /* likewise, by its name and link layer alone */
    uint32_t model;             /* its device's */
    double gigabits;            /* when it was last active */
    unsigned lanes;             /* likewise; 0 if its driver's widths are made up */
    bool is_ethernet;
    uint64_t node_guid; /* as last reported */
    struct plugin_value ethernet_errors[ETHERNET_ERRORS];
    struct roce_address address; /* by the last slow sample, if the port was active */
    struct lldp_peer lldp_peer;
    unsigned failures; /* of fast samples, not yet reported */
};

/* Likewise. */
struct board_record {
    struct hold pcie_hold;
    struct symptom pcie_degraded, firmware_fault;
    struct plugin_value pcie_correctable, pcie_uncorrectable, firmware_crashes;
    char firmware[BOARD_TEXT_SIZE];
};

struct device_port {
    struct port port;
    struct link_details details;
    struct physical *physical; /* NULL while there is nothing of it to read */
    struct port_record record;
};

struct device {
    char *name;
    struct folder *folders;
    struct device_port *ports;
    size_t port_count;

    struct sample samples[SOURCE_COUNT];

    /* The ports' source's. */
    struct access access;
    bool with_traffic, is_switch; /* the second if it has representors */
    bool is_quick;                /* see idle.h; cleared if the quick read finds a change */
    bool between_ticks;           /* traffic is left to them, so that its samples are even */
    struct backoff finding;
    struct driver_counters driver;
    struct attempt attempt;
    uint64_t began, ended; /* around `driver` */
    uint32_t model;        /* a hash of its board ID, or else of its PCI IDs; 0 if it has neither */
    uint64_t next_identity;

    struct board board;
    struct owners owners;

    /* The collector's thread's. */
    char pci_address[FUNCTION_ADDRESS_SIZE]; /* empty but for a physical function */
    uint32_t groups;
    struct board_record record;
    size_t left_out[LIMIT_COUNT];
    unsigned logged_limits;             /* a bit for each */
    size_t served_ports, settled_ports; /* now, and when the rows of the others were ended */
    uint64_t next_thorough, asked;
    struct idle idle;
    bool has_rows, overdue;
    struct device *next;
};

/* NULL if FOLDER/NAME is no folder. It calls no driver. sources_attach() is next. */
struct device *device_new(const struct settings *settings, const char *folder, const char *name);
/* None of its tasks may be in a runner. */
void device_free(struct device *device);

const struct device_port *device_find_port(const struct device *device, const char *key);
void device_inherit(struct device *device, const struct device *old);

/* The ports' source. */
void device_read_ports(struct device *device, const struct sample *sample);

#endif
