/* Fills the exporter's own tables. */
#ifndef DAEMON_INTROSPECT_H
#define DAEMON_INTROSPECT_H

#include "daemon/feed.h"

/* There is a feed for each store but the first. `started` is a wall-clock time. */
void introspect(const struct stores *stores, const struct feed *feeds, uint64_t started);

#endif
