/* Extends a narrow hardware counter to a total that never goes down. */
#include "common/counter.h"

static uint64_t ceiling(struct plugin_format format) {
    return format.bits == 0 || format.bits >= 64 ? UINT64_MAX : (UINT64_C(1) << format.bits) - 1;
}

static uint64_t multiplier(struct plugin_format format) {
    return format.multiplier ? format.multiplier : 1;
}

static enum counter_event classify(struct plugin_value earlier, struct plugin_value later) {
    if (!earlier.kind)
        return COUNTER_FIRST;
    if (later.format.source != earlier.format.source ||
        multiplier(later.format) != multiplier(earlier.format))
        return COUNTER_REBASED;
    if (later.count >= earlier.count)
        return COUNTER_COUNTED;
    uint64_t top = ceiling(later.format);
    bool from_top_quarter = earlier.count <= top && earlier.count >= top - top / 4;
    return later.format.wraps && from_top_quarter && later.count <= top / 4 ? COUNTER_WRAPPED
                                                                            : COUNTER_RESET;
}

struct counter_step counter_compare(struct plugin_value earlier, struct plugin_value later) {
    struct counter_step step = {classify(earlier, later), later.count};
    if (step.event == COUNTER_COUNTED)
        step.gained = later.count - earlier.count;
    else if (step.event == COUNTER_WRAPPED)
        step.gained = (later.count - earlier.count) & ceiling(later.format);
    else if (step.event == COUNTER_REBASED)
        step.gained = 0;
    if (__builtin_mul_overflow(step.gained, multiplier(later.format), &step.gained))
        step.gained = UINT64_MAX;
    return step;
}

struct counter_step counter_preview(const struct counter *counter, uint64_t raw,
                                    struct plugin_format format) {
    struct plugin_value last = {0};
    if (counter->started)
        last = plugin_reading(counter->last, counter->format);
    return counter_compare(last, plugin_reading(raw, format));
}

enum counter_event counter_update(struct counter *counter, uint64_t raw,
                                  struct plugin_format format) {
    struct counter_step step = counter_preview(counter, raw, format);
    counter_add(counter, step.gained);
    counter->last = raw;
    counter->format = format;
    counter->started = true;
    return step.event;
}

void counter_add(struct counter *counter, uint64_t count) {
    if (__builtin_add_overflow(counter->total, count, &counter->total))
        counter->total = UINT64_MAX;
}

bool counter_stuck(const struct counter *counter) {
    return counter->started && !counter->format.wraps && counter->last == ceiling(counter->format);
}
