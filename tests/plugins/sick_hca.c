/* Linked into a copy of the hca plugin, this gives it what no tree of files can: the interface
 * "lossy" loses blocks and bits and is paused all the time, and the devices "crashed" and "live..."
 * pass for the kernel's own, with failed firmware if they are on the PCI bus. */
#include <string.h>

#include "common/clock.h"
#include "plugins/hca/devlink.h"
#include "plugins/hca/ethernet.h"

void __real_ethernet_read(struct ethernet *ethernet, const char *sysfs, const char *netdev,
                          bool live, struct ethernet_reading *reading);
void __wrap_ethernet_read(struct ethernet *ethernet, const char *sysfs, const char *netdev,
                          bool live, struct ethernet_reading *reading) {
    __real_ethernet_read(ethernet, sysfs, netdev, live, reading);
    if (strcmp(netdev, "lossy") == 0)
        reading->fec[FEC_UNCORRECTABLE] = reading->statistics[ETHERNET_ERRORS] =
            reading->statistics[ETHERNET_FIRST_PHY + ETHERNET_UNCORRECTED] =
                plugin_reading(clock_now() / 1000, (struct plugin_format){0});
}

bool __wrap_sysfs_is_live(const char *path, const char *name) {
    (void)path;
    return strcmp(name, "crashed") == 0 || strncmp(name, "live", strlen("live")) == 0;
}

void __wrap_devlink_read_health(struct health *health, const char *address, uint64_t now) {
    (void)address, (void)now;
    health->reporters[REPORTER_FATAL].known = health->reporters[REPORTER_FATAL].failed = true;
}
