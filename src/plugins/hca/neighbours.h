/* The groups that a port counts in and the rate that it should have, given the node's other ports.
 * Call these on the collector's thread. */
#ifndef HCA_NEIGHBOURS_H
#define HCA_NEIGHBOURS_H

#include "plugins/hca/inventory.h"

/* Puts what the ports' source has read of each link into its record, for the others to see. */
void neighbours_note(const struct inventory *inventory, struct device *device);

/* Returns a set of groups. */
uint32_t neighbours_expect(const struct inventory *inventory, const struct device *device,
                           const struct device_port *slot, struct expected_rate *due);

#endif
