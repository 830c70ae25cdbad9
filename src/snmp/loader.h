/* The part of the SNMP way out that every server has: its flags, and the loading of the rest. */
#ifndef SNMP_LOADER_H
#define SNMP_LOADER_H

#include "snmp/module.h"

struct snmp {
    struct snmp_settings settings;
    const struct snmp_module *module; /* NULL while SNMP is off */
};

void snmp_define_flags(struct flags *flags);

/* Call with privileges, and with one thread. Each logs one line if it fails. */
bool snmp_load(struct snmp *snmp, const struct flags *flags, int state_folder);

/* Call without privileges. */
bool snmp_start(const struct snmp *snmp, const struct stores *stores, struct demand *demand);

/* These two are as the module's, and do nothing while SNMP is off. */
void snmp_refreshed(const struct snmp *snmp);
void snmp_reload(const struct snmp *snmp, int file);

void snmp_stop(const struct snmp *snmp);

#endif
