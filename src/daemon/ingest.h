/* The server's main thread: the one writer of every store. */
#ifndef DAEMON_INGEST_H
#define DAEMON_INGEST_H

#include "common/demand.h"
#include "core/store.h"
#include "daemon/command_socket.h"
#include "daemon/config.h"
#include "daemon/state_directory.h"
#include "snmp/loader.h"

struct ingest;

/* `supervisor` is the socket to the supervisor. */
struct ingest *ingest_new(const struct config *config, struct retention *retention, int supervisor);
void ingest_free(struct ingest *ingest);

/* For opening it while there are privileges. */
struct ledger *ingest_ledger(struct ingest *ingest);
struct command_socket *ingest_command_socket(struct ingest *ingest);

/* Restores the totals and conditions that are in the directory, which outlives the ingest, and
 * keeps them there from now on. Returns the journal, which is closed when the ingest is freed. */
struct journal *ingest_remember(struct ingest *ingest, const struct state_directory *directory);

/* Has ingest_run() tell it of each refresh of the exporter's own tables, and of a new file. */
void ingest_set_snmp(struct ingest *ingest, const struct snmp *snmp);

const struct stores *ingest_stores(const struct ingest *ingest);
struct demand *ingest_demand(const struct ingest *ingest);

/* Runs until SIGTERM, SIGINT or the supervisor's end, and then returns false. For --once it returns
 * true when every collector has reported or failed. */
bool ingest_run(struct ingest *ingest);

#endif
