/* The debouncer: tells when an observation has stayed the same for long enough to be believed. */
#ifndef COMMON_HOLD_H
#define COMMON_HOLD_H

#include <stdbool.h>
#include <stdint.h>

/* All zero has seen nothing. Assign that to start again, as after a gap in the observations. */
struct hold {
    uint64_t since;   /* when the current run of equal observations began */
    uint32_t samples; /* in that run */
    bool value;
};

/* Observes `value`. Another value than before begins a new run. */
static inline void hold_observe(struct hold *hold, bool value, uint64_t now) {
    if (!hold->samples || value != hold->value)
        *hold = (struct hold){.since = now, .value = value};
    hold->samples += hold->samples < UINT32_MAX;
}

/* Whether `value` has been observed for `length`, and `samples` times, with no other between. */
static inline bool hold_lasted(const struct hold *hold, bool value, uint64_t now, uint64_t length,
                               uint32_t samples) {
    return hold->samples && hold->value == value && hold->samples >= samples &&
           now - hold->since >= length;
}

#endif
