/* Reads a port as node_exporter does: raw, and its port counters always from sysfs. */
#ifndef HCA_COMPAT_PORT_H
#define HCA_COMPAT_PORT_H

#include "plugins/hca/driver.h"
#include "plugins/hca/traffic.h"

struct compat_port {
    struct counter_file files[COMPAT_COUNTER_COUNT], lifespan;
    struct plugin_value values[COMPAT_COLUMNS];
};

struct compat_port *compat_port_new(struct counter_folders folders);
void compat_port_free(struct compat_port *compat);

/* Takes the link and the driver's counters from the sample that has just read them. */
void compat_port_read(struct compat_port *compat, const struct link *link,
                      const struct driver_counters *driver, struct attempt *attempt);

#endif
