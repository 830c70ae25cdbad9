/* Submits findings, and raises the condition of each that persists. */
#ifndef FABRIC_REPORT_H
#define FABRIC_REPORT_H

#include "plugin.h"
#include "topology/compare.h"

/* Set the first two; the rest starts as zero. */
struct report {
    const struct plugin_host *host;
    unsigned persistence; /* the comparisons in a row that raise a condition */
    void *streaks;        /* of the last comparison's findings */
};

/* `plan` is NULL without one. `interval` is the time until the next report. */
void report_submit(struct report *report, const struct findings *findings,
                   const struct topology *plan, uint64_t interval);
void report_free(struct report *report);

#endif
