/* Compares a port's readings with those before, for what the daemon's totals cannot tell: errored
 * seconds, clears, and the errors around a change of source. */
#ifndef HCA_READINGS_H
#define HCA_READINGS_H

#include "plugins/hca/port.h"

/* All zero has seen none. */
struct readings {
    struct plugin_value last[MAD_UNICAST_TRANSMIT_PACKETS]; /* errors and traffic */
    uint32_t cleared, cleared_before; /* a bit for each: since the last full sample, and before */
    uint64_t next_errored_second;
    struct {
        bool known;
        uint64_t raw; /* what sysfs said, plus what the MADs have gained since */
    } in_sysfs[PORT_ERROR_FILES];
};

/* Call once a sample. Sets the errored seconds and the clears in a row of TABLE_PORT. */
void readings_take_errors(struct readings *readings, const struct plugin_value *errors,
                          uint64_t now, uint64_t interval, struct plugin_value *row);
void readings_take_traffic(struct readings *readings, const struct plugin_value *traffic);

/* MADs stop working when the link goes down, and a change of source adds nothing, so the errors
 * that took the link down would never be counted. But sysfs was read beside the MADs not long ago:
 * that reading, plus what the MADs have counted since, is what sysfs would have said at the last
 * sample. On a change to sysfs, this gives those readings, to be taken first as the new baseline.
 */
bool readings_sysfs_baseline(struct readings *readings, const struct plugin_value *errors,
                             struct plugin_value *baseline);
/* Call after taking the MADs' readings of the same sample. */
void readings_take_sysfs_errors(struct readings *readings, const struct plugin_value *sysfs_errors);

#endif
