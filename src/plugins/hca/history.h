/* What a port's counters gained from sample to sample, by the rule that the daemon's totals use. */
#ifndef HCA_HISTORY_H
#define HCA_HISTORY_H

#include "common/counter.h"
#include "plugins/hca/port.h"

struct history {
    struct counter counters[MAD_COUNTER_COUNT];
    uint32_t stuck;                   /* these have a bit for each counter */
    uint32_t cleared, cleared_before; /* since the last full sample, and before that one */
    struct {
        bool known;
        uint64_t raw, total;
    } shadows[PORT_ERROR_FILES];
};

/* What was there at the first reading is no gain. */
uint64_t history_gain(struct counter *counter, struct plugin_value value);
uint64_t history_take(struct history *history, enum mad_counter which, struct plugin_value value);

/* Call once a sample. Whether the counters were cleared anew. */
bool history_was_cleared(struct history *history);

/* MADs stop working when the link goes down, and a change of source adds nothing, so the errors
 * that took the link down would never be counted. But sysfs was read beside the MADs not long ago:
 * that reading, plus what the MADs have counted since, is what sysfs would have said at the last
 * sample. On a change to sysfs, this gives those readings, to be taken first as the new baseline.
 */
bool history_bridge(struct history *history, const struct plugin_value *errors,
                    struct plugin_value *baseline);
/* Call after taking the MADs' readings of the same sample. */
void history_take_shadow(struct history *history, const struct plugin_value *shadow);

#endif
