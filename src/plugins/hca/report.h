/* Turns what a device's tasks have read into rows. Call these on the collector's thread. */
#ifndef HCA_REPORT_H
#define HCA_REPORT_H

#include "plugins/hca/inventory.h"

/* After the task has been taken back from its pool. */
void report_full(const struct settings *settings, struct device *device);
void report_slow(const struct settings *settings, struct device *device);

/* Whatever the fast task has queued. */
void report_fast(const struct settings *settings, struct device *device);

/* Rows without values for a device that has yet to answer, so that there are some to go stale. */
void report_silent(const struct settings *settings, const struct device *device);

#endif
