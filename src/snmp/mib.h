/* Writes HCA-EXPORTER-MIB from catalogues. */
#ifndef SNMP_MIB_H
#define SNMP_MIB_H

#include "core/catalogue.h"
#include "snmp/oid.h"

/* The first catalogue is the exporter's own. A plugin that would spoil the module is logged and
 * left out, and the call then fails. */
bool mib_print(const struct catalogue *const *catalogues, size_t count,
               const struct object_id *root, FILE *out);

#endif
