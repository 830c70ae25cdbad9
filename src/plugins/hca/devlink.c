/* What a PCI function's devlink health reporters say of its firmware.
 *
 * Each is asked for by name. A dump would take every device's lock in turn, so that one adapter
 * that hangs would hide the others. */
#include "plugins/hca/devlink.h"

#include <linux/devlink.h>

#include "plugins/hca/genetlink.h"

const char *const devlink_reporters[REPORTER_COUNT] = {"fw", "fw_fatal"};

static int take_reporter(const struct nlmsghdr *message, void *data) {
    struct reporter *reporter = data;
    struct attributes fields = netlink_nest(
        netlink_find(netlink_payload(message, GENL_HDRLEN), DEVLINK_ATTR_HEALTH_REPORTER));
    uint64_t state = 0; /* 0 is healthy */
    reporter->known =
        netlink_number(fields, DEVLINK_ATTR_HEALTH_REPORTER_STATE, &state) &&
        netlink_number(fields, DEVLINK_ATTR_HEALTH_REPORTER_ERR_COUNT, &reporter->errors);
    reporter->failed = state != 0;
    return MNL_CB_OK;
}

void devlink_read_health(struct health *health, const char *address, uint64_t now) {
    if (!health->family && backoff_due(&health->finding, now)) {
        health->family = genetlink_family(DEVLINK_GENL_NAME);
        backoff_note(&health->finding, health->family, now);
    }
    for (size_t i = 0; i < REPORTER_COUNT && health->family; i++) {
        struct reporter *reporter = &health->reporters[i];
        reporter->known = false;
        if (!backoff_due(&reporter->asking, now))
            continue;
        union netlink_request request;
        struct nlmsghdr *header =
            genetlink_begin(&request, health->family, DEVLINK_CMD_HEALTH_REPORTER_GET);
        mnl_attr_put_strz(header, DEVLINK_ATTR_BUS_NAME, "pci");
        mnl_attr_put_strz(header, DEVLINK_ATTR_DEV_NAME, address);
        mnl_attr_put_strz(header, DEVLINK_ATTR_HEALTH_REPORTER_NAME, devlink_reporters[i]);
        netlink_ask(NETLINK_BUS_GENERIC, header, take_reporter, reporter);
        backoff_note(&reporter->asking, reporter->known, now);
    }
}

const char *devlink_failed_reporter(const struct health *health) {
    for (size_t i = REPORTER_COUNT; i-- > 0;)
        if (health->reporters[i].known && health->reporters[i].failed)
            return devlink_reporters[i];
    return NULL;
}
