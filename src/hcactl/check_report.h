/* Prints what `hcactl check` found. */
#ifndef HCACTL_CHECK_REPORT_H
#define HCACTL_CHECK_REPORT_H

#include "hcactl/verdict.h"

enum { CHECK_UNKNOWN = 3 };

/* `verdict` is sorted. `healthy` is the summary if nothing in it counts. Returns the exit status.
 */
int check_report(const struct verdict *verdict, const char *healthy, bool as_json);

#endif
