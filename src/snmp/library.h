/* net-snmp, set up to read no file of the system's and to log through us. It is not reentrant:
 * once the SNMP thread runs, only that thread calls it. */
#ifndef SNMP_LIBRARY_H
#define SNMP_LIBRARY_H

#include <errno.h>
#include <unistd.h>

/* In the order that they need. */
#include <net-snmp/net-snmp-config.h>

#include <net-snmp/net-snmp-includes.h>

#include <net-snmp/agent/net-snmp-agent-includes.h>

#include "snmp/oid.h"

#define LIBRARY_APPLICATION "hca-exporter"

/* All that comes before init_snmp(). Call it while the process has one thread. */
bool library_prepare(bool subagent);

/* The first warning or error that net-snmp logged since the last call, else NULL. For some
 * failures, that is its only report. Valid until net-snmp is next called. */
const char *library_complaint(void);

/* Puts [PROTOCOL:][HOST]:PORT into net-snmp's form, which the caller frees. NULL if it is not that:
 * net-snmp would take a bad port for part of a host's name. */
char *library_address(const char *protocol, const char *address, const char *default_host);

/* Returns the length. */
size_t library_oid(const struct object_id *id, oid out[OID_MAX_LENGTH]);

/* Serves requests and alarms until one came, `wake` can be read, or `deadline` passes. Returns
 * whether `wake` can be read. */
bool library_wait(int wake, uint64_t deadline);

#endif
