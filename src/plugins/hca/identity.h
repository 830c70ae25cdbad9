/* What a port is: the facts that hardly ever change. */
#ifndef HCA_IDENTITY_H
#define HCA_IDENTITY_H

#include <string.h>

#include "plugins/hca/function.h"
#include "plugins/hca/netdev.h"
#include "plugins/hca/settings.h"

/* How to reach a device, and what kind it is. */
struct access {
    const struct settings *settings;
    const char *name, *path;
    bool live;    /* it is the running kernel's, not a copy */
    bool indexed; /* netlink knows it, by `index` */
    uint32_t index;
    uint64_t guid; /* its node GUID, or 0 */
    struct quirks quirks;
    bool has_planes, has_many_ports;
};

struct port_identity {
    char link_layer[16], netdev[IF_NAMESIZE];
    char bond[IF_NAMESIZE]; /* `netdev` if that is a bond, or the bond that it stands for */
    uint64_t guid;
    enum netdev_role role;
    bool is_bond, is_member, is_iwarp;
    bool limited_member; /* of the partition that management queries use */
};

/* `path` is the port's folder. */
void identity_read(struct port_identity *identity, const struct access *access, const char *path,
                   unsigned number);

static inline bool port_is(const struct port_identity *identity, const char *link_layer) {
    return strcmp(identity->link_layer, link_layer) == 0;
}

#endif
