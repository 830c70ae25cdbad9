/* An Ethernet interface's settings for lossless traffic. */
#include "plugins/hca/dcb.h"

#include <linux/dcbnl.h>
#include <linux/rtnetlink.h>
#include <stddef.h>

#include "plugins/hca/netlink.h"

/* The byte at `offset` of the structure in an attribute, or -1. */
static int byte_in(const struct nlattr *attribute, size_t offset) {
    struct attributes bytes = netlink_nest(attribute);
    return offset < bytes.length ? ((const uint8_t *)bytes.start)[offset] : -1;
}

/* Adapters' drivers have no setting for trust: they go by DSCP while any DSCP is mapped. */
static int take_settings(const struct nlmsghdr *message, void *data) {
    struct dcb *dcb = data;
    struct attributes ieee =
        netlink_nest(netlink_find(netlink_payload(message, sizeof(struct dcbmsg)), DCB_ATTR_IEEE));
    int pfc = byte_in(netlink_find(ieee, DCB_ATTR_IEEE_PFC), offsetof(struct ieee_pfc, pfc_en));
    if (pfc < 0)
        return MNL_CB_OK;
    *dcb = (struct dcb){.known = true, .pfc = (uint8_t)pfc};
    struct attributes table = netlink_nest(netlink_find(ieee, DCB_ATTR_IEEE_APP_TABLE));
    for (const struct nlattr *entry = netlink_next(&table); entry; entry = netlink_next(&table))
        dcb->trusts_dscp |=
            byte_in(entry, offsetof(struct dcb_app, selector)) == IEEE_8021QAZ_APP_SEL_DSCP;
    return MNL_CB_OK;
}

struct dcb dcb_read(const char *netdev) {
    union netlink_request request;
    struct nlmsghdr *header = netlink_begin(&request, RTM_GETDCB, false);
    struct dcbmsg *command = mnl_nlmsg_put_extra_header(header, sizeof *command);
    command->cmd = DCB_CMD_IEEE_GET;
    mnl_attr_put_strz(header, DCB_ATTR_IFNAME, netdev);
    struct dcb dcb = {0};
    netlink_ask(NETLINK_BUS_ROUTE, header, take_settings, &dcb);
    return dcb;
}
