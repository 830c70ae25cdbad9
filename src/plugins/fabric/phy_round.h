/* Reads the registers of every port once in each --collector.fabric.phy-interval, a few at a time
 * between the cycles. */
#ifndef FABRIC_PHY_ROUND_H
#define FABRIC_PHY_ROUND_H

#include "plugins/fabric/phy_chips.h"

struct phy_round;

struct phy_round *phy_round_new(const struct plugin_host *host, struct shard shard);
/* Takes NULL too. */
void phy_round_free(struct phy_round *round);

/* Call in each cycle, after the sweep. It also sweeps the tables. */
void phy_round_update(struct phy_round *round, const struct cables *cables);

/* Fills in the status row's part. */
void phy_round_describe(const struct phy_round *round, struct plugin_value *status);

/* Reads what is due, and submits its rows. It sends no query after `stop`, and a read that is cut
 * short goes on at the next call. Returns when that should be. */
uint64_t phy_round_run(struct phy_round *round, struct mad_transport *transport,
                       struct mad_port *via, uint64_t stop);

#endif
