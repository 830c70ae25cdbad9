/* A port's physical layer: by vendor MADs on InfiniBand, and on Ethernet from ethtool's statistics
 * and the module's EEPROM. */
#ifndef HCA_PHYSICAL_H
#define HCA_PHYSICAL_H

#include "plugins/hca/port.h"

struct physical;

/* These are for the collector's thread, while the port is not being read. */

/* Whether a read is due: it has not had one, its link has changed, or the interval is over. It
 * makes `*physical` once the port turns out to have something to read. */
bool physical_is_due(struct physical **physical, const struct port *port,
                     const struct access *access, uint64_t now);
/* Takes what the read needs of the port. */
void physical_prepare(struct physical *physical, const struct port *port,
                      const struct access *access, uint64_t now);
/* Adds the last report to the port's row, whose texts then point into `physical`. Takes NULL too.
 */
void physical_describe(struct physical *physical, const struct port *port,
                       const struct access *access, struct plugin_value *row);

/* For a reader's thread. */
void physical_read(struct physical *physical, const struct access *access, uint64_t now);

/* For the collector's thread, after the read. `sample` has the port's keys and the times. */
void physical_report(struct physical *physical, const struct settings *settings,
                     struct plugin_sample sample);

/* Takes NULL too. */
void physical_free(struct physical *physical);

#endif
