/* The one stream of what happens to conditions and their subjects. */
#ifndef CORE_EVENT_H
#define CORE_EVENT_H

#include "core/row.h"

enum event_kind {
    EVENT_RAISED,
    EVENT_CLEARED,
    EVENT_CHANGED,
    EVENT_ACKNOWLEDGED,
    EVENT_FORGOTTEN,
    EVENT_STARTED,
};

/* Valid while it is being told. Its texts are printable. */
struct event {
    enum event_kind kind;
    const char *collector;
    const struct row *row;              /* NULL if it is of none */
    const struct plugin_column *column; /* the condition, or what changed; NULL for the whole row */
    const char *subject;
    const char *evidence; /* may be NULL */
};

/* What all stores share for judging. It outlives them, and only their writer uses it. */
struct judging {
    const struct flags *flags;
    struct acks *acks;
    uint64_t (*wall)(void);
    void (*tell)(const struct event *event, void *context); /* may be NULL */
    void *context;
    bool once; /* there will be no second sample, so no hold is waited for */
};

static inline void event_tell(const struct judging *judging, const struct event *event) {
    if (judging->tell)
        judging->tell(event, judging->context);
}

#endif
