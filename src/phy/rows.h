/* Turns what is known of a port's physical layer into rows. */
#ifndef PHY_ROWS_H
#define PHY_ROWS_H

#include "phy/port.h"

/* A plugin has these three in this order, with the columns of phy/columns.h. */
enum phy_table { PHY_TABLE_PORT, PHY_TABLE_DETAIL, PHY_TABLE_LANES, PHY_TABLES };

/* Gives no value for NaN, since plugin_number(NAN) would create a row in a sparse table. */
struct plugin_value phy_number(double number);

/* `sample` has the first table, the port's keys and the times. Without `detailed`, only that table
 * gets a row. Counters that are new this time must be submitted once only. */
void phy_rows_submit(const struct plugin_host *host, struct plugin_sample sample,
                     const struct phy_port *port, bool detailed);

#endif
