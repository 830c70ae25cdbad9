/* Turns what a device's sources have read into rows. Call these on the collector's thread, after
 * the source's task has been taken back. */
#ifndef HCA_REPORT_H
#define HCA_REPORT_H

#include "plugins/hca/inventory.h"

void report_ports(const struct inventory *inventory, struct device *device);
/* At any time. */
void report_queued_traffic(const struct inventory *inventory, struct device *device);
/* Rows without values for a device that has yet to answer, so that there are some to go stale. */
void report_silent(const struct settings *settings, const struct device *device);

/* From report_slow.c. */
void report_board(const struct inventory *inventory, struct device *device);
void report_links(const struct inventory *inventory, struct device *device);
void report_physical(const struct inventory *inventory, struct device *device);
void report_owners(const struct inventory *inventory, struct device *device);

/* Gives a port that has ended its row back for one sample, as one that was active. The next sweep
 * then finds it lost, with all that follows from that. */
void report_departed(const struct inventory *inventory, const struct departure *departure);

#endif
