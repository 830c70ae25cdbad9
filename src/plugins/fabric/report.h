/* Submits findings. The daemon raises the condition of each that persists. */
#ifndef FABRIC_REPORT_H
#define FABRIC_REPORT_H

#include "plugins/fabric/open_findings.h"

struct report {
    const struct plugin_host *host;
    const struct topology *plan; /* NULL without one */
    uint64_t interval;           /* the time until the next report */
    /* A plan was asked for, but is broken or of another fabric. That is no sign of a repair, so the
     * findings from before stay. */
    bool partial;
    struct open_findings *open_findings; /* the findings from before */
    const struct cables *cables;
};

void report_submit(const struct report *report, const struct findings *findings);

#endif
