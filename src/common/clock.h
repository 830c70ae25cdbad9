/* Time in nanoseconds. All that is measured is monotonic; the wall clock only aligns and dates. */
#ifndef COMMON_CLOCK_H
#define COMMON_CLOCK_H

#include <stdint.h>
#include <time.h>

#include "plugin.h"

static inline uint64_t clock_from_timespec(struct timespec time) {
    return (uint64_t)time.tv_sec * PLUGIN_SECOND + (uint64_t)time.tv_nsec;
}

static inline struct timespec clock_to_timespec(uint64_t time) {
    return (struct timespec){(time_t)(time / PLUGIN_SECOND), (long)(time % PLUGIN_SECOND)};
}

/* In seconds, cut to whole milliseconds: how the journal and the JSON give a date. */
static inline double clock_to_seconds(uint64_t time) {
    uint64_t milliseconds = time / (PLUGIN_SECOND / 1000);
    return (double)milliseconds / 1000;
}

uint64_t clock_now(void);
uint64_t clock_wall(void);
uint64_t clock_cpu(void); /* of this process */

/* The next monotonic time at which the wall clock is a multiple of `interval`. */
uint64_t clock_next_tick(uint64_t interval);

/* For poll(): milliseconds until `deadline`, rounded up; -1 for UINT64_MAX. */
int clock_timeout(uint64_t deadline);

#endif
