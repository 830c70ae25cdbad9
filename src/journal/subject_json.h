/* A subject as JSON. Conditions, rules and values go by name, so a later release may add, drop or
 * reorder them. */
#ifndef JOURNAL_SUBJECT_JSON_H
#define JOURNAL_SUBJECT_JSON_H

#include <jansson.h>

#include "core/subject.h"

/* The least change of the wall clock against the monotonic one that is taken for a step. */
#define CLOCK_STEP (10 * (int64_t)PLUGIN_SECOND)

/* Where and when something is saved or restored. */
struct moment {
    const char *host, *boot;
    uint64_t now, wall;
};

json_t *subject_to_json(const struct row *row, const struct moment *moment);

/* `watched_until` is the wall-clock time of its collector's last round, or 0 if that is unknown. */
void subject_from_json(struct table *table, struct row *row, const json_t *state,
                       const struct moment *moment, uint64_t watched_until);

#endif
