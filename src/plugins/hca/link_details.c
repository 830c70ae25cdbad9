/* What is slow to read of a port's link. */
#include "plugins/hca/link_details.h"

#include <math.h>

void link_details_prepare(struct link_details *details, const struct port *port) {
    if (port->is_representor) {
        details->path = NULL;
        return;
    }
    details->identity = port->identity;
    details->path = port->folder->path;
    details->mads = port->mads;
    details->is_ethernet = port_is(&port->identity, "Ethernet");
    details->active = port->reading.link.state == LINK_ACTIVE;
    details->steady = details->active && details->inactive_samples == port->inactive_samples;
    details->inactive_samples = port->inactive_samples;
}

/* A bond has a peer for each member, and a port's row has room for one. */
static void read_peer(struct link_details *details, const struct plugin_host *host, uint64_t now) {
    if (details->active && !details->steady) { /* the cable may have been moved */
        details->peer = (struct lldp_peer){0};
        details->next_peer = 0;
    }
    if (!details->active || details->identity.is_bond || now < details->next_peer)
        return;
    lldp_read_peer(host, details->identity.netdev, &details->peer);
    if (*details->peer.system)
        details->next_peer = now + SETTINGS_RARE_INTERVAL;
}

static void read_ethernet(struct link_details *details, const struct access *access, uint64_t now) {
    const struct plugin_host *host = access->settings->host;
    const char *netdev = details->identity.netdev;
    if (!details->identity.is_iwarp)
        details->address = gids_read(details->path);
    if (!*netdev)
        return;
    details->mtu = netdev_number(host->sysfs, netdev, "mtu");
    ethernet_read(&details->ethernet, host->sysfs, netdev, access->live, &details->reading);
    if (access->live)
        read_peer(details, host, now);
}

void link_details_read(struct link_details *details, const struct access *access, uint64_t now) {
    struct plugin_value values[MAD_COUNTER_COUNT];
    if (!details->path)
        return;
    details->reading = (struct ethernet_reading){0};
    details->mtu = NAN;
    if (details->is_ethernet)
        read_ethernet(details, access, now);
    else if (details->mads &&
             mads_read_counters(details->mads, MAD_READ_FEC, values, &(struct attempt){.now = now}))
        memcpy(details->reading.fec, &values[MAD_FEC_CORRECTED], sizeof details->reading.fec);
}
