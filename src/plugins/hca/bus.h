/* Tells the adapters that were taken out of use from those that failed, by what is on the PCI bus.
 *
 * It needs no memory for that, so it is as right after a restart as before. Only the watch on a
 * function that may fail after its device has ended stops with the collector. */
#ifndef HCA_BUS_H
#define HCA_BUS_H

#include "plugins/hca/inventory.h"

/* All zero at first. */
struct bus {
    struct task task;
    const struct settings *settings;
    char (*working)[FUNCTION_ADDRESS_SIZE]; /* network functions with a driver and no fault */
    size_t count, capacity;
    uint64_t due;
};

/* Has the bus looked at, if that is due. Call before waiting for the inventory's runner. */
void bus_start(struct bus *bus, const struct inventory *inventory, uint64_t now);
/* Call after the ports are reported, and before they are swept. */
void bus_end_unused(struct bus *bus, struct inventory *inventory);
/* After the inventory's runner has stopped. */
void bus_free(struct bus *bus);

#endif
