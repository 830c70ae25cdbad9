/* Reads one port, from the cheapest sources that work. */
#ifndef HCA_PORT_H
#define HCA_PORT_H

#include <net/if.h>
#include <string.h>

#include "plugins/hca/driver.h"
#include "plugins/hca/settings.h"
#include "plugins/hca/traffic.h"

enum { PORT_ERROR_FILES = MAD_TRANSMIT_WAIT + 1, PORT_CAST_FILES = 4 };

/* How to reach a device. */
struct access {
    const struct settings *settings;
    const char *name, *path;
    bool live;    /* it is the running kernel's, not a copy */
    bool indexed; /* netlink knows it, by `index` */
    uint32_t index;
};

struct port_identity {
    char link_layer[16], netdev[IF_NAMESIZE];
    uint64_t guid;
};

struct port_reading {
    uint64_t began, ended;
    struct link link;
    struct plugin_value counters[MAD_COUNTER_COUNT]; /* but for traffic and FEC */
    bool by_mad, by_netlink;
    unsigned failures;

    bool has_traffic; /* not while the fast samples have it */
    struct traffic_sample traffic;
    /* Now and then, while MADs serve, the errors as sysfs has them. See readings_bridge(). */
    bool has_shadow;
    struct plugin_value shadow[PORT_ERROR_FILES];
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
    uint64_t next_identity, next_shadow;

    /* The results. */
    struct port_identity identity;
    struct peer peer;
    struct driver_counters driver;
    struct port_reading reading;
};

/* Finds the port's files without reading any, and adds its folders to the list. */
void port_init(struct port *port, unsigned number, const struct access *access,
               const struct folder *folder, struct folder **list);
void port_free(struct port *port);

void port_read(struct port *port, const struct access *access, bool with_traffic);

static inline bool port_is(const struct port_identity *identity, const char *link_layer) {
    return strcmp(identity->link_layer, link_layer) == 0;
}

#endif
