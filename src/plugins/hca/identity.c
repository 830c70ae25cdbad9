/* What a port is: the facts that hardly ever change. */
#include "plugins/hca/identity.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "plugins/hca/rdma.h"
#include "plugins/hca/sysfs.h"

enum { FULL_MEMBER = 0x8000, NODE_TYPE_RNIC = 4 };

struct netdev_search {
    char folder[PATH_MAX];
    const char *sysfs;
    unsigned port;
    char *netdev;
    bool is_uplink;
};

/* An uplink shares its function with representors, whatever their names. Of an interface and its
 * partitions' (ib0, ib0.8001), the parent has the shortest name. */
static void consider_netdev(const char *name, uint64_t inode, void *data) {
    (void)inode;
    struct netdev_search *search = data;
    char text[16];
    uint64_t index = 0;
    sysfs_read(text, sizeof text, "%s/%s/dev_port", search->folder, name);
    if (!parse_count(text, &index) || index + 1 != search->port)
        return;
    bool is_uplink = netdev_role(search->sysfs, name) == NETDEV_UPLINK;
    bool better =
        is_uplink == search->is_uplink ? strlen(name) < strlen(search->netdev) : is_uplink;
    if (*search->netdev && !better)
        return;
    snprintf(search->netdev, IF_NAMESIZE, "%s", name);
    search->is_uplink = is_uplink;
}

static void find_netdev(struct port_identity *identity, const struct access *access,
                        const char *path, unsigned number) {
    sysfs_read(identity->netdev, sizeof identity->netdev, "%s/gid_attrs/ndevs/0", path);
    if (*identity->netdev)
        return;
    /* A representor has no GIDs, and every one's dev_port is 0. */
    if (access->indexed && access->has_many_ports && access->quirks.own_rate &&
        port_is(identity, "Ethernet") &&
        rdma_read_netdev(access->index, number, identity->netdev) == 0)
        return;
    struct netdev_search search = {
        .sysfs = access->settings->host->sysfs, .port = number, .netdev = identity->netdev};
    snprintf(search.folder, sizeof search.folder, "%s/device/net", access->path);
    sysfs_list(search.folder, consider_netdev, &search);
}

static void note_entry(const char *name, uint64_t inode, void *any) {
    (void)name, (void)inode;
    *(bool *)any = true;
}

enum owner { OWNER_NONE, OWNER_THIS_PORT, OWNER_OTHER_PORT };

static enum owner owner_of(const struct access *access, unsigned number, const char *member) {
    const char *sysfs = access->settings->host->sysfs;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/class/net/%s/device/infiniband", sysfs, member);
    if (sysfs_exists(folder, access->name))
        return !access->has_many_ports || netdev_number(sysfs, member, "dev_port") + 1 == number
                   ? OWNER_THIS_PORT
                   : OWNER_OTHER_PORT;
    bool any = false;
    sysfs_list(folder, note_entry, &any);
    return any ? OWNER_OTHER_PORT : OWNER_NONE;
}

/* A bond that the adapter offloads has one RDMA port. In any other, each member keeps its own, and
 * the GIDs of them all name the bond. */
static void take_own_member(struct port_identity *identity, const struct access *access,
                            unsigned number) {
    struct members members;
    const char *own = NULL;
    bool shared = false;
    netdev_members(access->settings->host->sysfs, identity->bond, &members);
    for (size_t i = 0; i < members.count; i++) {
        enum owner owner = owner_of(access, number, members.names[i]);
        shared |= owner == OWNER_OTHER_PORT;
        if (owner == OWNER_THIS_PORT)
            own = members.names[i];
    }
    if (!own || !shared)
        return;
    memcpy(identity->netdev, own, sizeof identity->netdev);
    identity->is_bond = false;
}

/* With VF LAG, the uplinks are the members of the port's bond. */
static enum netdev_role find_role(const char *sysfs, const char *netdev) {
    struct members members;
    if (!netdev_members(sysfs, netdev, &members))
        return netdev_role(sysfs, netdev);
    for (size_t i = 0; i < members.count; i++)
        if (netdev_role(sysfs, members.names[i]) == NETDEV_UPLINK)
            return NETDEV_UPLINK;
    return NETDEV_PLAIN;
}

void identity_read(struct port_identity *identity, const struct access *access, const char *path,
                   unsigned number) {
    const char *sysfs = access->settings->host->sysfs;
    char text[64];
    *identity = (struct port_identity){0};
    sysfs_read(identity->link_layer, sizeof identity->link_layer, "%s/link_layer", path);
    sysfs_read(text, sizeof text, "%s/gids/0", path);
    identity->guid = parse_guid(text);
    find_netdev(identity, access, path, number);
    if (!port_is(identity, "Ethernet")) {
        sysfs_read(text, sizeof text, "%s/pkeys/0", path);
        unsigned long key = strtoul(text, NULL, 16);
        identity->limited_member = key && !(key & FULL_MEMBER);
        return;
    }
    sysfs_read(text, sizeof text, "%s/node_type", access->path);
    identity->is_iwarp = parse_leading_number(text) == NODE_TYPE_RNIC;
    if (!*identity->netdev)
        return;
    identity->is_bond = netdev_has(sysfs, identity->netdev, "bonding");
    identity->is_member = netdev_has(sysfs, identity->netdev, "bonding_slave");
    if (identity->is_bond) {
        memcpy(identity->bond, identity->netdev, sizeof identity->bond);
        take_own_member(identity, access, number);
    }
    if (access->has_many_ports)
        identity->role = find_role(sysfs, identity->netdev);
}
