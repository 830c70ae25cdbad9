/* Writes raises and clears to the log, as many as a reader could use. */
#ifndef DAEMON_EVENT_LOG_H
#define DAEMON_EVENT_LOG_H

#include "core/event.h"

/* All zero has logged nothing. */
struct event_log {
    uint64_t period_ends;
    unsigned lines[PLUGIN_CRITICAL + 1]; /* in this period, by severity */
};

void event_log_tell(struct event_log *log, const struct event *event, uint64_t now);

#endif
