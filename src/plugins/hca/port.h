/* Reads one port, from the cheapest sources that work. */
#ifndef HCA_PORT_H
#define HCA_PORT_H

#include <stdatomic.h>

#include "plugins/hca/driver.h"
#include "plugins/hca/identity.h"
#include "plugins/hca/traffic.h"

enum { PORT_ERROR_FILES = MAD_TRANSMIT_WAIT + 1, PORT_CAST_FILES = 4 };

/* All zero for a port that is no bond. */
struct bond {
    bool known;
    struct members members;
    unsigned down, outside, unread; /* a bit for each; the second are up, but not aggregated */
};

struct port_reading {
    uint64_t began, ended;
    struct link link;
    struct bond bond;
    struct plugin_value counters[MAD_COUNTER_COUNT]; /* but for traffic and FEC */
    bool by_mad, by_netlink;
    unsigned failures;

    bool has_traffic; /* not while the fast samples have it */
    struct traffic_sample traffic;
    /* Now and then, while MADs serve, the errors as sysfs has them. See readings_sysfs_baseline().
     */
    bool has_sysfs_errors;
    struct plugin_value sysfs_errors[PORT_ERROR_FILES];
    /* What the last quick read's MAD said of these, if MADs have stopped serving since; else
     * absent. */
    struct plugin_value last_casts[PORT_CAST_FILES];
};

struct compat_port;

struct port {
    unsigned number;
    char key[12];
    const struct folder *folder;
    struct counter_folders folders;

    struct file state, physical_state, rate, lid;
    struct counter_file errors[PORT_ERROR_FILES], casts[PORT_CAST_FILES];
    struct traffic traffic;
    struct mads *mads; /* NULL if they are turned off */
    struct compat_port *compat;
    struct attempt attempt;
    struct backoff asking_link, asking_counters; /* by netlink */
    uint64_t next_identity, next_sysfs_errors, next_error_check;
    uint64_t checked_receive_bytes; /* as of the last check for errors */
    unsigned quick_failures;        /* of a quick read that a full one follows */
    struct plugin_value quick_casts[PORT_CAST_FILES];
    bool traffic_is_failing; /* as attempt.has_failing_file, of the last quick read */

    /* The results. */
    struct port_identity identity;
    atomic_bool is_representor; /* which is not read; the traffic's thread looks at this too */
    unsigned inactive_samples;
    struct peer peer;
    struct driver_counters driver;
    struct port_reading reading;
};

/* Finds the port's files without reading any, and adds its folders to the list. */
void port_init(struct port *port, unsigned number, const struct access *access,
               const struct folder *folder, struct folder **list);
void port_free(struct port *port);

/* Reads its identity, if that is due. Call it first. */
void port_identify(struct port *port, const struct access *access, uint64_t now);
void port_read(struct port *port, const struct access *access, bool with_traffic);

/* These two are a quick read, and return false if a full one must follow. The first changes no
 * result, and says whether the link is as it was last read. The second changes only those of
 * traffic, and says whether it has found no new errors. */
bool port_link_is_unchanged(struct port *port, const struct access *access, uint64_t now);
bool port_read_quickly(struct port *port, const struct access *access, bool with_traffic);

#endif
