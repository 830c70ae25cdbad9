/* What only ethtool knows of a RoCE port's link: FEC, and the time spent paused. */
#ifndef HCA_ETHERNET_H
#define HCA_ETHERNET_H

#include <net/if.h>

#include "plugin.h"

/* Received pauses and then sent ones, each for priorities 0 to 7 and for the whole link. */
enum { PAUSE_PRIORITIES = 9, PAUSE_COUNT = 2 * PAUSE_PRIORITIES };

enum { ETHERNET_MAX_MEMBERS = 8 };

/* All zero at first. It remembers where each interface keeps its pause times. */
struct ethernet {
    uint16_t family;
    struct ethernet_member {
        char name[IF_NAMESIZE];
        uint32_t statistics;
        int32_t pauses[PAUSE_COUNT]; /* places among them, or -1 */
    } members[ETHERNET_MAX_MEMBERS];
    struct ethtool_stats *buffer;
    size_t capacity;
};

/* Sets two FEC readings and PAUSE_COUNT readings in microseconds, or leaves them absent. A bond's
 * are the sums over its members. */
void ethernet_read(struct ethernet *ethernet, const char *sysfs, const char *netdev,
                   struct plugin_value *fec, struct plugin_value *pauses);
void ethernet_free(struct ethernet *ethernet);

#endif
