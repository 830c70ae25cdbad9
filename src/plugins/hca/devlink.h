/* What a PCI function's devlink health reporters say of its firmware. Any user may ask. */
#ifndef HCA_DEVLINK_H
#define HCA_DEVLINK_H

#include "plugins/hca/backoff.h"

enum { REPORTER_FIRMWARE, REPORTER_FATAL, REPORTER_COUNT };

extern const char *const devlink_reporters[REPORTER_COUNT];

/* All zero at first. */
struct health {
    uint16_t family;
    struct backoff finding;
    struct reporter {
        bool known, failed;
        uint64_t errors;
        struct backoff asking;
    } reporters[REPORTER_COUNT];
};

/* This waits while the driver is resetting the adapter. */
void devlink_read_health(struct health *health, const char *address, uint64_t now);
/* The name of one that is in the error state, or NULL. */
const char *devlink_failed_reporter(const struct health *health);

#endif
