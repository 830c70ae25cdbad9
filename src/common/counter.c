/* Extends a narrow hardware counter to a total that never goes down. */
#include "common/counter.h"

static uint64_t ceiling(struct plugin_format format) {
    return format.bits == 0 || format.bits >= 64 ? UINT64_MAX : (UINT64_C(1) << format.bits) - 1;
}

static uint64_t multiplier(struct plugin_format format) {
    return format.multiplier ? format.multiplier : 1;
}

static enum counter_event classify(const struct counter *counter, uint64_t raw,
                                   struct plugin_format format) {
    if (!counter->started)
        return COUNTER_FIRST;
    if (format.source != counter->format.source ||
        multiplier(format) != multiplier(counter->format))
        return COUNTER_REBASED;
    if (raw >= counter->last)
        return COUNTER_COUNTED;
    uint64_t top = ceiling(format);
    bool from_top_quarter = counter->last <= top && counter->last >= top - top / 4;
    return format.wraps && from_top_quarter && raw <= top / 4 ? COUNTER_WRAPPED : COUNTER_RESET;
}

enum counter_event counter_update(struct counter *counter, uint64_t raw,
                                  struct plugin_format format) {
    enum counter_event event = classify(counter, raw, format);
    uint64_t gained = raw;
    if (event == COUNTER_COUNTED)
        gained = raw - counter->last;
    else if (event == COUNTER_WRAPPED)
        gained = (raw - counter->last) & ceiling(format);
    else if (event == COUNTER_REBASED)
        gained = 0;

    if (__builtin_mul_overflow(gained, multiplier(format), &gained))
        gained = UINT64_MAX;
    counter_add(counter, gained);
    counter->last = raw;
    counter->format = format;
    counter->started = true;
    return event;
}

void counter_add(struct counter *counter, uint64_t count) {
    if (__builtin_add_overflow(counter->total, count, &counter->total))
        counter->total = UINT64_MAX;
}

bool counter_stuck(const struct counter *counter) {
    return counter->started && !counter->format.wraps && counter->last == ceiling(counter->format);
}
