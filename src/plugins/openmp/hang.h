/* Tells whether one sample of a process looks like a hang. Only a window of them is one. */
#ifndef OPENMP_HANG_H
#define OPENMP_HANG_H

#include "plugins/openmp/snapshot.h"
#include "plugins/openmp/threads.h"

enum hang {
    HANG_UNKNOWN, /* the sample shows neither a hang nor a way to go on */
    HANG_NONE,
    HANG_STALL,    /* nothing works, and what it waits for is not input */
    HANG_DEADLOCK, /* nothing is left that could end the wait */
};

static inline bool state_waits(enum thread_state state) {
    return state == STATE_BARRIER || state == STATE_TASKWAIT || state == STATE_LOCK;
}

static inline const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

/* Puts a hang that this sample showed into words and numbers. `facts` may be NULL. */
void hang_describe(char *text, size_t size, enum hang hang, const struct threads *threads,
                   const struct runtime_facts *facts);

enum hang hang_in_runtime(const struct threads *threads, const struct runtime_facts *facts);

/* From /proc alone, a deadlock cannot be told from a stall. A pool of processes that waits for work
 * sleeps on futexes too, so the caller says what it means if every thread does. */
enum hang hang_in_kernel(const struct threads *threads, enum hang if_on_futexes);

#endif
