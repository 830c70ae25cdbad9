/* What the server and the SNMP module know of each other. The module is private, and built with
 * the server. It is apart because net-snmp brings libperl and libcrypto, which a node without SNMP
 * should not pay for. */
#ifndef SNMP_MODULE_H
#define SNMP_MODULE_H

#include "common/demand.h"
#include "core/store.h"
#include "snmp/oid.h"

#define SNMP_MODULE_FILE "hca-exporter-snmp.so"

struct snmp_settings {
    const char *master;  /* a subagent's; NULL for an agent of its own */
    const char *address; /* of an agent of its own */
    const char *config_file;
    int state_folder; /* open; -1 for none */
    struct object_id root;
    enum plugin_severity least_severity; /* that is notified */
    double notifications_per_minute;
    enum plugin_level log_level;
};

/* The server's main thread calls these, in this order. net-snmp's state is global, so the module's
 * is too. A call that fails has logged one line. */
struct snmp_module {
    const char *version;
    /* Does what needs privileges. The settings outlive the module. */
    bool (*open)(const struct snmp_settings *settings);
    bool (*start)(const struct stores *stores, struct demand *demand);
    /* After the exporter's own tables were refreshed. It never waits. */
    void (*refreshed)(void);
    /* Takes over the open --snmp.config.file, to be read again. It never waits either. */
    void (*reload)(int file);
    /* Quick, even if the master is frozen. The stores are not used afterwards. */
    void (*stop)(void);
};

extern const struct snmp_module hca_exporter_snmp __attribute__((visibility("default")));

#endif
