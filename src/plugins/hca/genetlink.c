/* The beginning of a request to a generic netlink family. */
#include "plugins/hca/genetlink.h"

struct nlmsghdr *genetlink_begin(union netlink_request *request, uint16_t family, uint8_t command) {
    struct nlmsghdr *header = netlink_begin(request, family, false);
    struct genlmsghdr *generic = mnl_nlmsg_put_extra_header(header, sizeof *generic);
    *generic = (struct genlmsghdr){.cmd = command, .version = 1};
    return header;
}

static int take_family(const struct nlmsghdr *message, void *family) {
    netlink_number(netlink_payload(message, GENL_HDRLEN), CTRL_ATTR_FAMILY_ID, family);
    return MNL_CB_OK;
}

uint16_t genetlink_family(const char *name) {
    union netlink_request request;
    struct nlmsghdr *header = genetlink_begin(&request, GENL_ID_CTRL, CTRL_CMD_GETFAMILY);
    mnl_attr_put_strz(header, CTRL_ATTR_FAMILY_NAME, name);
    uint64_t family = 0;
    netlink_ask(NETLINK_BUS_GENERIC, header, take_family, &family);
    return (uint16_t)family;
}
