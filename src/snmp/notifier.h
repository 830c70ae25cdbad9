/* Decides which notification is sent next, from the table of raised conditions. It remembers what
 * the manager has been told, so nothing is lost while it cannot be reached or the rate is spent.
 * It knows nothing of net-snmp. One thread at a time. */
#ifndef SNMP_NOTIFIER_H
#define SNMP_NOTIFIER_H

#include "snmp/order.h"

/* Past this many, a condition that came and went before it could be told is forgotten. */
enum { NOTIFIER_MAX_MISSED = 1024 };

struct notification {
    bool raised;
    struct ordered row; /* of the table of raised conditions; valid until the next call */
};

struct notifier;

/* It sends `per_minute` at once, and from then on at that rate. */
struct notifier *notifier_new(enum plugin_severity least, double per_minute);
void notifier_free(struct notifier *notifier);

/* The first call gives what was raised before the daemon started. */
void notifier_update(struct notifier *notifier, struct directory *raised);

/* When notifier_take() will next give something: PLUGIN_FOREVER if nothing waits, or if one that
 * was taken is not settled yet. */
uint64_t notifier_due(const struct notifier *notifier);

/* The most severe first, and of those the one that has waited longest. */
bool notifier_take(struct notifier *notifier, uint64_t now, struct notification *notification);

/* Settles the one that was taken, if any. One that was not delivered is given again. */
void notifier_settle(struct notifier *notifier, bool delivered);

#endif
