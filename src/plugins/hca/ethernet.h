/* What only the network interface knows of a RoCE port's link: errors, FEC, and flow control. */
#ifndef HCA_ETHERNET_H
#define HCA_ETHERNET_H

#include "plugins/hca/catalogue.h"
#include "plugins/hca/dcb.h"
#include "plugins/hca/netdev.h"

/* Received pauses and then sent ones, each for priorities 0 to 7 and for the whole link. */
enum { PAUSE_PRIORITIES = 9, PAUSE_COUNT = 2 * PAUSE_PRIORITIES };

enum {
    ETHERNET_BITS,
    ETHERNET_CORRECTED_BITS,
    ETHERNET_UNCORRECTED,
    ETHERNET_FIRST_LANE,
    ETHERNET_PHY_COUNT = ETHERNET_FIRST_LANE + PHY_LANES
};

/* The errors, as in enum ethernet_column, then the pauses, then those of the physical layer. */
enum {
    ETHERNET_FIRST_PHY = ETHERNET_ERRORS + PAUSE_COUNT,
    ETHERNET_STATISTICS = ETHERNET_FIRST_PHY + ETHERNET_PHY_COUNT
};

/* All zero at first. It remembers where each interface keeps its statistics. */
struct ethernet {
    uint16_t family;
    struct ethernet_member {
        char name[IF_NAMESIZE];
        uint32_t statistics;
        uint8_t pfc;
        int32_t places[ETHERNET_STATISTICS]; /* among them, or -1 */
    } members[NETDEV_MAX_MEMBERS];
    struct ethtool_stats *buffer;
    size_t capacity;
};

/* A bond's counters are the sums over its members, but for the losses of its link. */
struct ethernet_reading {
    struct plugin_value fec[FEC_COLUMNS];
    struct plugin_value statistics[ETHERNET_STATISTICS]; /* pauses in microseconds */
    struct plugin_value member_losses;                   /* of their links, for a bond */
    struct dcb dcb;
    bool mixed; /* a bond's members differ in `dcb` */
};

/* `reading` is all zero before. Unless the interface is `live`, only sysfs is read. */
void ethernet_read(struct ethernet *ethernet, const char *sysfs, const char *netdev, bool live,
                   struct ethernet_reading *reading);
void ethernet_free(struct ethernet *ethernet);

#endif
