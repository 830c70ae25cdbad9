/* The format in which a store's totals are saved. docs/architecture.md lays it out. */
#ifndef DAEMON_TOTALS_H
#define DAEMON_TOTALS_H

#include "common/buffer.h"
#include "core/store.h"

/* `final` means that nothing newer will be served. */
void totals_write(struct buffer *out, struct store *store, const char *boot_id, bool final);

enum totals_outcome { TOTALS_RESTORED, TOTALS_OTHER_BOOT, TOTALS_NEWER_FORMAT, TOTALS_DAMAGED };

/* Gives an empty store a dormant row for each saved one. Restores all or nothing; from another
 * boot, only the tables that outlast one. */
enum totals_outcome totals_read(struct store *store, const char *bytes, size_t length,
                                const char *boot_id);

/* The saved copy's time is brought up to date this often, even while no total moves. */
#define TOTALS_TOUCH_INTERVAL (300 * PLUGIN_SECOND)

/* The latest time at which the collector may have had a round, given that of its saved copy. */
uint64_t totals_watched_until(const char *bytes, size_t length, uint64_t touched);

#endif
