/* Time in nanoseconds. */
#include "common/clock.h"

#include <limits.h>

static uint64_t read_clock(clockid_t id) {
    struct timespec time;
    clock_gettime(id, &time);
    return clock_from_timespec(time);
}

uint64_t clock_now(void) {
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t clock_wall(void) {
    return read_clock(CLOCK_REALTIME);
}

uint64_t clock_cpu(void) {
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

uint64_t clock_next_tick(uint64_t interval) {
    /* Reading the wall clock first errs late. Waking early would take the same tick twice. */
    uint64_t remaining = interval - clock_wall() % interval;
    return clock_now() + remaining;
}

int clock_timeout(uint64_t deadline) {
    if (deadline == UINT64_MAX)
        return -1;
    uint64_t now = clock_now();
    uint64_t milliseconds = deadline > now ? (deadline - now + 999999) / 1000000 : 0;
    return milliseconds > INT_MAX ? INT_MAX : (int)milliseconds;
}
