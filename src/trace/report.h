/* Prints a summary for a person. */
#ifndef TRACE_REPORT_H
#define TRACE_REPORT_H

#include <jansson.h>

/* Lists the `top` longest regions of each kind, or all if that is 0. */
void report_print(const json_t *summary, size_t top);

#endif
