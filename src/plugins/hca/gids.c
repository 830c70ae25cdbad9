/* The best address in a RoCE port's GID table.
 *
 * Every port has link-local GIDs, made from its MAC address. They do for RoCE v1, which is not
 * routed. A port that offers v2 needs a GID made from an IP address. */
#include "plugins/hca/gids.h"

#include <string.h>

#include "plugins/hca/sysfs.h"

enum { MOST_GIDS = 1024 };

static bool is_empty(const char *gid) {
    /* Some drivers leave the link-local prefix in an entry that is not in use. */
    const char *rest = strncmp(gid, "fe80:", 5) == 0 ? gid + 5 : gid;
    return !rest[strspn(rest, "0:")];
}

struct roce_address gids_read(const char *path) {
    struct roce_address first_v1 = {0};
    bool offers_v2 = false, understood = sysfs_exists(path, "gid_attrs/types");
    char gid[48], type[16];
    unsigned index = 0;
    for (; understood && index < MOST_GIDS; index++) {
        if (sysfs_read(gid, sizeof gid, "%s/gids/%u", path, index) != 0)
            break;
        if (is_empty(gid))
            continue;
        sysfs_read(type, sizeof type, "%s/gid_attrs/types/%u", path, index);
        bool v1 = strcmp(type, "IB/RoCE v1") == 0, v2 = strcmp(type, "RoCE v2") == 0;
        if (v2 && strncmp(gid, "fe80:", 5) != 0)
            return (struct roce_address){true, true, 2, index};
        if (v1 && !first_v1.usable)
            first_v1 = (struct roce_address){true, true, 1, index};
        offers_v2 |= v2;
        understood = v1 || v2;
    }
    /* A copy of a tree may have more types than GIDs, and then lacks a part of the table. */
    if (!understood || index == 0 ||
        sysfs_read(type, sizeof type, "%s/gid_attrs/types/%u", path, index) == 0)
        return (struct roce_address){0};
    return first_v1.usable && !offers_v2 ? first_v1 : (struct roce_address){.known = true};
}
