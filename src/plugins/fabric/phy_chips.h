/* The chips and ports whose registers this host reads, as the last discovery saw them. */
#ifndef FABRIC_PHY_CHIPS_H
#define FABRIC_PHY_CHIPS_H

#include <regex.h>

#include "phy/read.h"
#include "plugins/fabric/cables.h"
#include "plugins/fabric/chips.h"

struct watched_port {
    struct phy_port phy;
    uint16_t lid; /* 0 while it cannot be asked */
    bool urgent;  /* it is read out of turn */
    bool requested;
    bool in_trouble;            /* by what the sweep saw, or at the far end */
    bool detailed;              /* it has rows in the two further tables */
    uint64_t lost_at, erred_at; /* by the sweep */
    uint64_t symbol_errors;
};

struct watched_chip {
    struct phy_chip phy;
    char *system, *board, *name;
    uint64_t guid;
    uint64_t
        card; /* an adapter's SystemImageGUID, since two adapters may be one chip; else `guid` */
    uint64_t seen;
    uint16_t lid;              /* a switch's; 0 while it cannot be asked */
    struct phy_switch *health; /* NULL but for a switch */
    uint64_t health_read_at;
    unsigned port_count;
    struct watched_port *ports[]; /* by number; NULL for one that has had no cable */
};

/* Fill in the first fields, and zero the rest. */
struct phy_chips {
    struct shard shard;
    uint64_t error_window, flap_window;
    const regex_t *requested; /* the ports that are served in detail though healthy, or NULL */

    struct watched_chip **items;
    size_t count, capacity;
    size_t read_total; /* in a round: one for each port, and one for each switch */
};

/* Call after the sweep. It gives each end of a cable its `phy`. `dropping` is told of a chip just
 * before it is freed. */
void phy_chips_update(struct phy_chips *chips, const struct cables *cables, uint64_t now,
                      void (*dropping)(const struct watched_chip *chip, void *context),
                      void *context);
void phy_chips_free(struct phy_chips *chips);

#endif
