/* One supervised process, and when to start it again. */
#ifndef DAEMON_CHILD_H
#define DAEMON_CHILD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct child {
    const char *kind, *name; /* joined in messages */
    bool once;               /* it is not started again */
    pid_t pid;               /* 0 while it is not running */
    uint64_t due;            /* when to start it or, while it runs, to forget its failures */
    unsigned failures;       /* in a row */
};

/* Whether to start it now. */
bool child_is_due(struct child *child, uint64_t now);

void child_started(struct child *child, pid_t pid, uint64_t now);
void child_ended(struct child *child, int wait_status, uint64_t now);

/* The wait before the next start doubles from a quarter of a second to 32, and starts over once
 * the child has run for a minute. Only the first failure of a run of them is logged as an error. */
void child_failed(struct child *child, const char *reason, uint64_t now);

void child_signal(const struct child *child, int signal);

/* Does not wait: one that is stuck in the kernel must not delay its successor. */
void child_kill(struct child *child);

#endif
