/* What a port's counters gained from sample to sample. */
#include "plugins/hca/history.h"

static uint64_t update(struct counter *counter, struct plugin_value value, bool *cleared) {
    if (!value.kind)
        return 0;
    uint64_t before = counter->total;
    enum counter_event event = counter_update(counter, value.count, value.format);
    *cleared = event == COUNTER_RESET;
    return event == COUNTER_FIRST ? 0 : counter->total - before;
}

uint64_t history_gain(struct counter *counter, struct plugin_value value) {
    bool cleared = false;
    return update(counter, value, &cleared);
}

uint64_t history_take(struct history *history, enum mad_counter which, struct plugin_value value) {
    bool cleared = false;
    uint32_t bit = 1U << which;
    uint64_t gain = update(&history->counters[which], value, &cleared);
    if (cleared)
        history->cleared |= bit;
    history->stuck &= ~bit;
    if (value.kind && counter_stuck(&history->counters[which]))
        history->stuck |= bit;
    return gain;
}

/* A clear that falls within a sample shows in some counters now and in the rest next time. */
bool history_was_cleared(struct history *history) {
    bool anew = history->cleared_before ? history->cleared & history->cleared_before
                                        : history->cleared != 0;
    history->cleared_before = anew ? history->cleared : 0;
    history->cleared = 0;
    return anew;
}

bool history_bridge(struct history *history, const struct plugin_value *errors,
                    struct plugin_value *baseline) {
    bool needed = false;
    for (size_t i = 0; i < PORT_ERROR_FILES; i++) {
        struct counter *counter = &history->counters[i];
        baseline[i] = (struct plugin_value){0};
        if (!errors[i].kind || errors[i].format.source != SOURCE_COUNTERS ||
            !history->shadows[i].known)
            continue;
        history->shadows[i].known = false;
        uint64_t expected = history->shadows[i].raw + (counter->total - history->shadows[i].total);
        if (counter->format.source == SOURCE_COUNTERS || expected >= errors[i].count)
            continue;
        baseline[i] = plugin_reading(expected, errors[i].format);
        history_take(history, (enum mad_counter)i, baseline[i]);
        needed = true;
    }
    return needed;
}

void history_take_shadow(struct history *history, const struct plugin_value *shadow) {
    for (size_t i = 0; i < PORT_ERROR_FILES; i++) {
        history->shadows[i].known = shadow[i].kind && history->counters[i].started;
        history->shadows[i].raw = shadow[i].count;
        history->shadows[i].total = history->counters[i].total;
    }
}
