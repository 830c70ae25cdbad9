/* Discovers the fabric once, for a command: chooses the local port, and walks from it. */
#include <errno.h>
#include <infiniband/umad.h>
#include <string.h>

#include "common/text.h"
#include "mad/key.h"
#include "topology/naming.h"
#include "topology/walk.h"

static struct topology *walk_from(const umad_port_t *local, unsigned timeout_ms, uint64_t m_key,
                                  char **error) {
    if (strcmp(local->link_layer, "Ethernet") == 0) {
        *error = memory_format("%s port %d is Ethernet, and only InfiniBand can be discovered",
                               local->ca_name, local->portnum);
        return NULL;
    }
    struct mad_transport *transport = walk_transport(timeout_ms, m_key);
    struct mad_port *via = mad_port_open(transport, local->ca_name, (unsigned)local->portnum);
    const char *failure = NULL;
    struct topology *topology = via ? walk_fabric(transport, via, &failure) : NULL;
    if (!via)
        *error = memory_format("cannot open %s port %d for management packets: %s (load ib_umad, "
                               "and run as a user who may write to /dev/infiniband/umad*)",
                               local->ca_name, local->portnum, strerror(errno));
    else if (!topology)
        *error = memory_format("%s port %d %s", local->ca_name, local->portnum, failure);
    else
        topology->m_key = m_key;
    mad_transport_free(transport);
    return topology;
}

struct topology *topology_discover(const struct topology_options *options, char **error) {
    uint64_t m_key = 0;
    if (!mad_key_load(options->m_key_file, &m_key, error))
        return NULL;
    umad_port_t local;
    if (umad_init() < 0 || umad_get_port(options->device, (int)options->port, &local) < 0) {
        char device[UMAD_CA_NAME_LEN * 4];
        text_printable(device, sizeof device, options->device ? options->device : "this host");
        *error = options->port
                     ? memory_format("%s has no InfiniBand port %u", device, options->port)
                     : memory_format("found no InfiniBand port on %s", device);
        return NULL;
    }
    struct topology *topology = walk_from(&local, options->timeout_ms, m_key, error);
    umad_release_port(&local);
    if (topology && !naming_apply(topology, options, error)) {
        topology_free(topology);
        return NULL;
    }
    return topology;
}
