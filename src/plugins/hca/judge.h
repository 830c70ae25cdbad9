/* The verdicts on a port. Time comes with the evidence, and nothing here reads or waits. */
#ifndef HCA_JUDGE_H
#define HCA_JUDGE_H

#include "plugins/hca/ethernet.h"
#include "plugins/hca/history.h"
#include "plugins/hca/window.h"

/* All zero is a port that has not been seen. */
struct judge {
    struct history history;
    struct counter retries[2], driver_downs, pauses[PAUSE_COUNT];
    bool active; /* when its state was last known */
    double best_gigabits;
    struct hold down, slow;
    struct window seen_downs, counted_downs, symbol_errors, link_errors, fec_errors;
    uint64_t flapping_until, retries_until, next_errored_second, pauses_read;
    struct plugin_value fec_verdict, pause_verdict; /* from the last slow sample */
};

struct evidence {
    uint64_t now, interval;
    const struct link *link;
    const struct plugin_value *counters;  /* by enum mad_counter */
    const struct plugin_value *transport; /* by enum transport_error */
    struct plugin_value driver_downs;     /* for a driver that counts these itself */
    double expected_gigabits;             /* 0 if nothing is expected */
};

/* Sets the conditions, but for PCIe's, and the errored seconds and clears in a row of TABLE_PORT.
 */
void judge_port(struct judge *judge, const struct thresholds *limits,
                const struct evidence *evidence, struct plugin_value *row);

void judge_traffic(struct judge *judge, const struct plugin_value *traffic);
void judge_slow_sample(struct judge *judge, const struct thresholds *limits, uint64_t now,
                       const struct plugin_value *fec, const struct plugin_value *pauses);

#endif
