/* What sysfs says of a port's network interface. */
#include "plugins/hca/netdev.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "plugin.h"
#include "plugins/hca/parse.h"
#include "plugins/hca/sysfs.h"

/* devlink's names: p0 and p0s1; pf0, pf0vf3 and pf0sf1; and those after a controller's c1. */
static const struct {
    const char *pattern;
    enum netdev_role role;
} port_names[] = {
    {"p[0-9]*", NETDEV_UPLINK},
    {"pf[0-9]*", NETDEV_REPRESENTOR},
    {"c[0-9]*pf[0-9]*", NETDEV_REPRESENTOR},
};

#define READ(text, sysfs, name, file)                                                              \
    sysfs_read(text, sizeof(text), "%s/class/net/%s/%s", sysfs, name, file)

enum netdev_role netdev_role(const char *sysfs, const char *name) {
    char text[IF_NAMESIZE];
    READ(text, sysfs, name, "phys_port_name");
    for (size_t i = 0; i < PLUGIN_COUNT(port_names); i++)
        if (fnmatch(port_names[i].pattern, text, 0) == 0)
            return port_names[i].role;
    return NETDEV_PLAIN;
}

enum netdev_link netdev_link(const char *sysfs, const char *name) {
    char text[8];
    if (READ(text, sysfs, name, "carrier") == EINVAL)
        return NETDEV_DISABLED;
    return *text == '1' ? NETDEV_UP : *text == '0' ? NETDEV_NO_CARRIER : NETDEV_UNKNOWN;
}

double netdev_number(const char *sysfs, const char *name, const char *file) {
    char text[32];
    READ(text, sysfs, name, file);
    return parse_leading_number(text);
}

double netdev_gigabits(const char *sysfs, const char *name) {
    double megabits = netdev_number(sysfs, name, "speed");
    return megabits < 0 || megabits >= UINT32_MAX ? 0 : megabits / 1000;
}

bool netdev_has(const char *sysfs, const char *name, const char *file) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/class/net/%s", sysfs, name);
    return sysfs_exists(folder, file);
}

bool netdev_members(const char *sysfs, const char *name, struct members *members) {
    char list[1024], *rest = NULL;
    bool is_bond = READ(list, sysfs, name, "bonding/slaves") == 0;
    if (!is_bond)
        snprintf(list, sizeof list, "%s", name);
    *members = (struct members){0};
    for (const char *next = strtok_r(list, " ", &rest); next; next = strtok_r(NULL, " ", &rest)) {
        if (members->count < NETDEV_MAX_MEMBERS)
            snprintf(members->names[members->count++], IF_NAMESIZE, "%s", next);
        else
            members->left_out++;
    }
    return is_bond;
}

/* The bond's own view, since with ARP monitoring a member can fail and keep its carrier. */
enum netdev_link netdev_member_link(const char *sysfs, const char *member) {
    char text[16];
    READ(text, sysfs, member, "bonding_slave/mii_status");
    if (!*text)
        return netdev_link(sysfs, member);
    return strcmp(text, "up") == 0 ? NETDEV_UP : NETDEV_NO_CARRIER;
}

bool netdev_is_outside(const char *sysfs, const char *bond, const char *member) {
    double active = netdev_number(sysfs, bond, "bonding/ad_aggregator");
    if (!(active > 0))
        return false;
    double own = netdev_number(sysfs, member, "bonding_slave/ad_aggregator_id");
    return own >= 0 && own != active;
}
