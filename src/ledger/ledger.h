/* Keeps an account for each batch job, from the openmp collector's jobs and the hca collector's
 * ports, and the records of the latest jobs that have ended. All of it is in memory. */
#ifndef LEDGER_LEDGER_H
#define LEDGER_LEDGER_H

#include <jansson.h>

#include "core/store.h"

struct ledger;

/* These are for the stores' writer. Free the ledger before the stores. */
struct ledger *ledger_new(const struct stores *stores, uint64_t now);
void ledger_free(struct ledger *ledger);

/* Call whenever a store may have changed. It never waits for a reader. Returns whether a job has
 * ended, and the ports should be read. */
bool ledger_update(struct ledger *ledger, uint64_t now);

/* Any thread. The job's record, which the caller owns, or NULL. It has `pending` while the ports
 * have yet to be read after the job's end, or for a job that has not ended, after `asked`. Then
 * one that has ended has `slow_pending` until the counters that are seldom read have been too. */
json_t *ledger_read(struct ledger *ledger, const char *id, uint64_t asked, uint64_t now);

#endif
