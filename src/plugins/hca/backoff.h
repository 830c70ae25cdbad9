/* Spaces out the tries of something that fails: each may cost a timeout or a kernel log line. */
#ifndef HCA_BACKOFF_H
#define HCA_BACKOFF_H

#include "plugin.h"

#define BACKOFF_LONGEST (300 * PLUGIN_SECOND)

/* All zero is something that works. */
struct backoff {
    uint64_t until, pause;
};

static inline bool backoff_failing(const struct backoff *backoff) {
    return backoff->pause != 0;
}

static inline bool backoff_due(const struct backoff *backoff, uint64_t now) {
    return now >= backoff->until;
}

/* Pauses for 1 s, 4 s, 16 s and so on, or ends the pauses. */
static inline void backoff_note(struct backoff *backoff, bool worked, uint64_t now) {
    uint64_t pause = backoff->pause ? 4 * backoff->pause : PLUGIN_SECOND;
    backoff->pause = worked ? 0 : pause < BACKOFF_LONGEST ? pause : BACKOFF_LONGEST;
    backoff->until = worked ? 0 : now + backoff->pause;
}

#endif
