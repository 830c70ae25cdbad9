/* Extends a narrow hardware counter to a total that never goes down. */
#ifndef COMMON_COUNTER_H
#define COMMON_COUNTER_H

#include "plugin.h"

/* All zero is a counter that has not been read yet. */
struct counter {
    uint64_t total; /* in the column's unit; it stops at UINT64_MAX */
    uint64_t last;  /* the previous raw reading */
    struct plugin_format format;
    bool started;
};

enum counter_event {
    COUNTER_FIRST,   /* the total starts at the reading, so that it agrees with perfquery */
    COUNTER_COUNTED, /* it rose, or stood still */
    COUNTER_WRAPPED,
    COUNTER_RESET,   /* someone cleared it */
    COUNTER_REBASED, /* its source changed, so nothing was added */
};

struct counter_step {
    enum counter_event event;
    uint64_t gained; /* in the column's unit; all of a first reading */
};

/* What lies between two readings, of which the earlier may be absent. A decrease is a reset, unless
 * the counter is known to wrap and fell from the top quarter of its range to the bottom quarter. */
struct counter_step counter_compare(struct plugin_value earlier, struct plugin_value later);

/* What counter_update() would make of a reading. */
struct counter_step counter_preview(const struct counter *counter, uint64_t raw,
                                    struct plugin_format format);

enum counter_event counter_update(struct counter *counter, uint64_t raw,
                                  struct plugin_format format);

void counter_add(struct counter *counter, uint64_t count);

/* Whether the last reading was the ceiling, at which the hardware stops counting. */
bool counter_stuck(const struct counter *counter);

#endif
