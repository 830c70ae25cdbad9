/* The far end of an Ethernet cable, as this host's lldpd has heard of it. Any thread may ask. */
#ifndef HCA_LLDP_H
#define HCA_LLDP_H

#include "plugin.h"

/* The peer's own bytes. `system` is empty if there is none. */
struct lldp_peer {
    char system[128], port[64];
};

/* Leaves `peer` as it is unless lldpd runs and knows of exactly one. */
void lldp_read_peer(const struct plugin_host *host, const char *netdev, struct lldp_peer *peer);

#endif
