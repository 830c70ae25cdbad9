/* Prints a job's report for its owner to read. */
#ifndef JOBCTL_PRINT_REPORT_H
#define JOBCTL_PRINT_REPORT_H

#include <jansson.h>

void print_report(const json_t *report);

#endif
