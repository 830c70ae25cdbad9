/* What sysfs says of a port's network interface. These reads can wait for the kernel's RTNL lock.
 */
#ifndef HCA_NETDEV_H
#define HCA_NETDEV_H

#include <net/if.h>
#include <stdbool.h>
#include <stddef.h>

enum { NETDEV_MAX_MEMBERS = 8 };

enum netdev_role { NETDEV_PLAIN, NETDEV_UPLINK, NETDEV_REPRESENTOR };
enum netdev_link { NETDEV_UNKNOWN, NETDEV_DISABLED, NETDEV_NO_CARRIER, NETDEV_UP };

struct members {
    char names[NETDEV_MAX_MEMBERS][IF_NAMESIZE];
    size_t count, left_out;
};

/* What it is to the adapter's embedded switch. */
enum netdev_role netdev_role(const char *sysfs, const char *name);
enum netdev_link netdev_link(const char *sysfs, const char *name);
/* In Gb/s. 0 if its driver says that it does not know, and NaN if it says nothing. */
double netdev_gigabits(const char *sysfs, const char *name);
/* A file that holds a number, or NaN. */
double netdev_number(const char *sysfs, const char *name, const char *file);
bool netdev_has(const char *sysfs, const char *name, const char *file);

/* A bond's members. Any other interface is its own only member, and gives false. */
bool netdev_members(const char *sysfs, const char *name, struct members *members);
enum netdev_link netdev_member_link(const char *sysfs, const char *member);
/* Whether 802.3ad has left a member out of the aggregator that carries the bond's traffic. */
bool netdev_is_outside(const char *sysfs, const char *bond, const char *member);

#endif
