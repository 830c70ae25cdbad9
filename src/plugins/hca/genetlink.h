/* The beginning of a request to a generic netlink family. */
#ifndef HCA_GENETLINK_H
#define HCA_GENETLINK_H

#include <linux/genetlink.h>

#include "plugins/hca/netlink.h"

/* 0 if the kernel has none of that name. */
uint16_t genetlink_family(const char *name);
struct nlmsghdr *genetlink_begin(union netlink_request *request, uint16_t family, uint8_t command);

#endif
