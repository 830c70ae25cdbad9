/* The verdict on the node: what is wrong with it, what cannot be told, and the worst of that. Every
 * output shows this one. Any thread. */
#ifndef CORE_VERDICT_H
#define CORE_VERDICT_H

#include "core/raised.h"

/* From best to worst. Unknown outranks a warning, since it may hide something critical. */
enum verdict_level {
    VERDICT_IGNORED,
    VERDICT_ACKNOWLEDGED,
    VERDICT_NOTICE,
    VERDICT_OK, /* of a whole verdict only: findings below it do not count */
    VERDICT_WARNING,
    VERDICT_UNKNOWN,
    VERDICT_CRITICAL,
};

/* A condition that is raised, or else a reason why the node cannot be called well. */
struct verdict_finding {
    enum verdict_level level;
    struct raised raised; /* its `condition` is NULL for such a reason, and the rest may be */
    struct raised twin;   /* the same fault as another collector has it, if `condition` is set */
    char *name, *subject; /* of such a reason */
    const char *meaning, *advice;
    size_t order;
};

/* Each list has commas or spaces between its words. */
struct verdict_request {
    const char *collectors; /* NULL for all that run */
    const char *ignored;    /* patterns; may be NULL */
};

struct verdict {
    enum verdict_level level;
    struct verdict_finding *findings; /* worst first */
    size_t count, capacity;
    struct snapshot *snapshots; /* of each store: what the findings point into */
    size_t snapshot_count;
};

struct verdict verdict_new(const struct stores *stores, struct verdict_request request,
                           uint64_t now);
void verdict_free(struct verdict *verdict);

/* "critical". */
const char *verdict_level_name(enum verdict_level level);

#endif
