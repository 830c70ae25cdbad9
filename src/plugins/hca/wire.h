/* What is slow to read of a port's link: FEC, and on Ethernet its counters, settings and peer. */
#ifndef HCA_WIRE_H
#define HCA_WIRE_H

#include "plugins/hca/ethernet.h"
#include "plugins/hca/gids.h"
#include "plugins/hca/lldp.h"
#include "plugins/hca/port.h"

struct wire {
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

/* Call while neither the port nor the wire is being read. */
void wire_prepare(struct wire *wire, const struct port *port);
void wire_read(struct wire *wire, const struct access *access, uint64_t now);

#endif
