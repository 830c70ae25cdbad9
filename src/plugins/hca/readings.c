/* Compares a port's readings with those before. */
#include "plugins/hca/readings.h"

#include "common/counter.h"

#define ERROR_CLASS(id, error, class, ...) class,

static const char *const classes[MAD_ERROR_COUNT] = {MAD_ERRORS(ERROR_CLASS)};

/* Returns the gain. What was there at the first reading is none. */
static uint64_t take(struct readings *readings, size_t which, struct plugin_value value) {
    if (!value.kind)
        return 0;
    struct counter_step step = counter_compare(readings->last[which], value);
    readings->last[which] = value;
    if (step.event == COUNTER_RESET)
        readings->cleared |= 1U << which;
    return step.event == COUNTER_FIRST ? 0 : step.gained;
}

/* A clear that falls within a sample shows in some counters now and in the rest next time. */
static struct plugin_value count_clear(struct readings *readings) {
    bool anew = readings->cleared_before ? readings->cleared & readings->cleared_before
                                         : readings->cleared != 0;
    readings->cleared_before = anew ? readings->cleared : 0;
    readings->cleared = 0;
    for (size_t i = 0; i < PLUGIN_COUNT(readings->last); i++)
        if (readings->last[i].kind)
            return plugin_increment(anew);
    return (struct plugin_value){0};
}

void readings_take_errors(struct readings *readings, const struct plugin_value *errors,
                          uint64_t now, uint64_t interval, struct plugin_value *row) {
    bool known = false, errored = false;
    for (size_t i = 0; i < PORT_ERROR_FILES; i++) {
        uint64_t gained = take(readings, i, errors[i]);
        readings->in_sysfs[i].raw += gained;
        known |= i < MAD_ERROR_COUNT && errors[i].kind;
        errored |= i < MAD_ERROR_COUNT && gained && strcmp(classes[i], "physical") == 0;
    }
    errored &= now >= readings->next_errored_second;
    /* Half an interval of slack, as samples a second apart are not exactly so. */
    if (errored)
        readings->next_errored_second =
            now + PLUGIN_SECOND - (interval < PLUGIN_SECOND ? interval / 2 : PLUGIN_SECOND);
    if (known)
        row[PORT_ERRORED_SECONDS] = plugin_increment(errored);
    row[PORT_CLEARS] = count_clear(readings);
}

void readings_take_traffic(struct readings *readings, const struct plugin_value *traffic) {
    for (size_t i = 0; i < TRAFFIC_COLUMNS; i++)
        take(readings, MAD_TRANSMIT_BYTES + i, traffic[i]);
}

bool readings_sysfs_baseline(struct readings *readings, const struct plugin_value *errors,
                             struct plugin_value *baseline) {
    bool needed = false;
    for (size_t i = 0; i < PORT_ERROR_FILES; i++) {
        baseline[i] = (struct plugin_value){0};
        if (!errors[i].kind || errors[i].format.source != ORIGIN_COUNTERS ||
            !readings->in_sysfs[i].known)
            continue;
        readings->in_sysfs[i].known = false;
        if (readings->last[i].format.source == ORIGIN_COUNTERS ||
            readings->in_sysfs[i].raw >= errors[i].count)
            continue;
        readings->last[i] = baseline[i] =
            plugin_reading(readings->in_sysfs[i].raw, errors[i].format);
        needed = true;
    }
    return needed;
}

void readings_take_sysfs_errors(struct readings *readings,
                                const struct plugin_value *sysfs_errors) {
    for (size_t i = 0; i < PORT_ERROR_FILES; i++) {
        readings->in_sysfs[i].known = sysfs_errors[i].kind && readings->last[i].kind;
        readings->in_sysfs[i].raw = sysfs_errors[i].count;
    }
}
