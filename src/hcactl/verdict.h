/* The daemon's verdict on a node, as `hcactl check` and `hcactl top` show it. */
#ifndef HCACTL_VERDICT_H
#define HCACTL_VERDICT_H

#include <jansson.h>
#include <stdbool.h>

/* From best to worst: core/verdict.h's levels, as read from the JSON. */
enum level {
    LEVEL_IGNORED,
    LEVEL_ACKNOWLEDGED,
    LEVEL_NOTICE,
    LEVEL_OK, /* of a verdict only: findings below it do not count */
    LEVEL_WARNING,
    LEVEL_UNKNOWN,
    LEVEL_CRITICAL,
};

struct finding {
    enum level level;
    json_t *facts; /* an element of /api/v1/status's `verdict.conditions` */
};

struct verdict {
    enum level level;
    struct finding *findings; /* worst first */
    size_t count;
    size_t omitted; /* the daemon has so many more */
};

/* From /api/v1/status. Without a verdict in it, the node is unknown. */
struct verdict verdict_read(const json_t *status);

/* For when the daemon could not be asked. */
struct verdict verdict_unknown(const char *condition, const char *subject, const char *meaning,
                               const char *advice);

size_t verdict_count(const struct verdict *verdict, enum level level);
void verdict_clear(struct verdict *verdict);

const char *level_name(enum level level);  /* "critical" */
const char *level_label(enum level level); /* "CRITICAL" */

/* "SUBJECT: CONDITION: what is wrong (the evidence; since when)." The caller frees it. */
char *finding_sentence(const struct finding *finding);

#endif
