/* Prints what `hcactl check` found. */
#ifndef HCACTL_CHECK_REPORT_H
#define HCACTL_CHECK_REPORT_H

#include "hcactl/verdict.h"

enum { CHECK_UNKNOWN = 3 };

/* `verdict` is sorted. `healthy` is the summary if nothing in it counts. `fabric` is the level of a
 * fabric that is no part of the verdict; it is mentioned unless it is OK. Returns the exit status.
 */
int check_report(const struct verdict *verdict, const char *healthy, enum level fabric,
                 bool as_json);

#endif
