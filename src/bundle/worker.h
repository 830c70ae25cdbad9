/* Reads that may hang, in a process that can be left behind.
 *
 * A thread would not do: a process cannot end while one of its threads waits for firmware. */
#ifndef BUNDLE_WORKER_H
#define BUNDLE_WORKER_H

#include <stdint.h>

#include "bundle/contents.h"

struct worker {
    struct contents *contents;
    const char *sysfs; /* without links in it, or a slash at the end */
    uint64_t timeout;  /* of one read */
    uint64_t m_key;
    int pipe; /* in the child */
};

typedef void worker_job(struct worker *worker, const char *name);

/* Runs the job in a child, and adds what that finds to the contents. When a read hangs, that is
 * noted as a problem and the job starts again, with all that was found so far. After a few such,
 * it returns false, and notes that under `title`. */
bool worker_run(struct worker *worker, worker_job *job, const char *name, const char *title);

/* The rest are for jobs. */

/* Call it before whatever may hang. False if `what` has had a problem, and is to be left alone. */
bool worker_begin(struct worker *worker, const char *what);
void worker_add(struct worker *worker, const char *path, struct entry entry);
void worker_add_problem(struct worker *worker, const char *what, const char *why);

#endif
