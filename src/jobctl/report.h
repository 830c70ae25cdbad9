/* Makes a job's report from the daemon's record of it. docs/jobs.md describes the result. */
#ifndef JOBCTL_REPORT_H
#define JOBCTL_REPORT_H

#include <jansson.h>

/* `record` is of /api/v1/job and `status` of /api/v1/status. The caller owns the report. */
json_t *report_new(json_t *record, const json_t *status);

/* Keeps those of the journal's events that concern the node's ports or the job, while it ran.
 * Give it all since the job's start, in order, and each time the same `seen`, at first empty. */
void report_add_events(json_t *report, const json_t *events, json_t *seen);

#endif
