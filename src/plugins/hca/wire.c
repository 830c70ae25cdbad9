/* What is slow to read of a port's link. */
#include "plugins/hca/wire.h"

#include <math.h>

void wire_prepare(struct wire *wire, const struct port *port) {
    if (port->is_representor) {
        wire->path = NULL;
        return;
    }
    wire->identity = port->identity;
    wire->path = port->folder->path;
    wire->mads = port->mads;
    wire->is_ethernet = port_is(&port->identity, "Ethernet");
    wire->active = port->reading.link.state == LINK_ACTIVE;
    wire->steady = wire->active && wire->inactive_samples == port->inactive_samples;
    wire->inactive_samples = port->inactive_samples;
}

/* A bond has a peer for each member, and a port's row has room for one. */
static void read_peer(struct wire *wire, const struct plugin_host *host, uint64_t now) {
    if (wire->active && !wire->steady) { /* the cable may have been moved */
        wire->peer = (struct lldp_peer){0};
        wire->next_peer = 0;
    }
    if (!wire->active || wire->identity.is_bond || now < wire->next_peer)
        return;
    lldp_read_peer(host, wire->identity.netdev, &wire->peer);
    if (*wire->peer.system)
        wire->next_peer = now + SETTINGS_RARE_INTERVAL;
}

static void read_ethernet(struct wire *wire, const struct access *access, uint64_t now) {
    const struct plugin_host *host = access->settings->host;
    const char *netdev = wire->identity.netdev;
    if (!wire->identity.is_iwarp)
        wire->address = gids_read(wire->path);
    if (!*netdev)
        return;
    wire->mtu = netdev_number(host->sysfs, netdev, "mtu");
    ethernet_read(&wire->ethernet, host->sysfs, netdev, access->live, &wire->reading);
    if (access->live)
        read_peer(wire, host, now);
}

void wire_read(struct wire *wire, const struct access *access, uint64_t now) {
    struct plugin_value values[MAD_COUNTER_COUNT];
    if (!wire->path)
        return;
    wire->reading = (struct ethernet_reading){0};
    wire->mtu = NAN;
    if (wire->is_ethernet)
        read_ethernet(wire, access, now);
    else if (wire->mads &&
             mads_read_counters(wire->mads, MAD_READ_FEC, values, &(struct attempt){.now = now}))
        memcpy(wire->reading.fec, &values[MAD_FEC_CORRECTED], sizeof wire->reading.fec);
}
