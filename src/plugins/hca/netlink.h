/* One request and its replies, on netlink sockets that each thread keeps for itself. */
#ifndef HCA_NETLINK_H
#define HCA_NETLINK_H

#include <libmnl/libmnl.h>
#include <stdbool.h>

enum netlink_bus { NETLINK_BUS_RDMA, NETLINK_BUS_GENERIC, NETLINK_BUS_ROUTE, NETLINK_BUS_COUNT };

union netlink_request {
    struct nlmsghdr header;
    char bytes[256];
};

struct nlmsghdr *netlink_begin(union netlink_request *request, uint16_t type, bool dump);
/* The kernel calls the driver from within this. `take` returns MNL_CB_OK, or MNL_CB_STOP to give
 * up the rest of a dump. Returns 0 or an errno. */
int netlink_ask(enum netlink_bus bus, struct nlmsghdr *request, mnl_cb_t take, void *data);
/* A socket for an ioctl on a network interface, or -1. */
int netlink_socket(void);

/* The attributes in a message or in a nest. Whatever is absent or malformed is NULL or false. */
struct attributes {
    const void *start;
    size_t length;
};

struct attributes netlink_payload(const struct nlmsghdr *message, size_t header_size);
struct attributes netlink_nest(const struct nlattr *attribute);
/* Removes the first attribute and returns it. */
const struct nlattr *netlink_next(struct attributes *attributes);
const struct nlattr *netlink_find(struct attributes attributes, uint16_t type);
const char *netlink_text(struct attributes attributes, uint16_t type);
/* Of any width. */
bool netlink_number(struct attributes attributes, uint16_t type, uint64_t *number);

#endif
