/* An Ethernet interface's settings for lossless traffic, as `dcb` shows them. Any user may ask. */
#ifndef HCA_DCB_H
#define HCA_DCB_H

#include <stdbool.h>
#include <stdint.h>

struct dcb {
    bool known;
    bool trusts_dscp; /* and not the VLAN tag's PCP, for a packet's priority */
    uint8_t pfc;      /* a bit for each priority that has flow control */
};

struct dcb dcb_read(const char *netdev);

#endif
