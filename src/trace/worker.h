/* Summarises an archive in a child process, where libotf2 may abort, loop or run out of memory. */
#ifndef TRACE_WORKER_H
#define TRACE_WORKER_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

struct worker;

/* The child is killed if it makes no progress for `patience` nanoseconds, or if the calling thread
 * ends. In the `background` it has a low priority. */
struct worker *worker_start(const char *anchor, uint64_t patience, bool background);

/* Waits a tenth of a second at most. Returns NULL while the child works, and then, once, what
 * summary_read() would. */
json_t *worker_poll(struct worker *worker);
unsigned worker_percent(const struct worker *worker);

/* Ends the child, if it has not ended. */
void worker_free(struct worker *worker);

#endif
