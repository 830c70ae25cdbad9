/* The standard scalars by which a manager recognises an agent of its own: SNMPv2-MIB's system group
 * and SNMP-FRAMEWORK-MIB's engine group. */
#ifndef SNMP_SCALARS_H
#define SNMP_SCALARS_H

#include "snmp/oid.h"

/* Also defines the directives sysName, sysContact and sysLocation. `root` is the sysObjectID. */
void scalars_register(const struct object_id *root);

#endif
