/* What is slow to read of a port's link: FEC, and on Ethernet its counters, settings and peer. */
#ifndef HCA_LINK_DETAILS_H
#define HCA_LINK_DETAILS_H

#include "plugins/hca/ethernet.h"
#include "plugins/hca/gids.h"
#include "plugins/hca/lldp.h"
#include "plugins/hca/port.h"

struct link_details {
    /* Copies, as the ports' source may be changing the originals. */
    struct port_identity identity;
    const char *path; /* NULL for a port that is left out */
    struct mads *mads;
    bool is_ethernet, active;
    bool steady; /* it has been active in every sample since the last read */
    unsigned inactive_samples;

    struct ethernet ethernet;
    uint64_t next_peer;

    /* The results. */
    struct ethernet_reading reading; /* on InfiniBand, only its FEC */
    double mtu;
    struct roce_address address;
    struct lldp_peer peer;
};

/* Call while neither the port nor its details are being read. */
void link_details_prepare(struct link_details *details, const struct port *port);
void link_details_read(struct link_details *details, const struct access *access, uint64_t now);

#endif
