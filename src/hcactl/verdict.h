/* What the daemon's status says of a node: its findings, and the worst of them. */
#ifndef HCACTL_VERDICT_H
#define HCACTL_VERDICT_H

#include <jansson.h>
#include <stdbool.h>

/* From best to worst. Unknown outranks a warning, since it may hide something critical. */
enum level {
    LEVEL_IGNORED,
    LEVEL_PAST, /* raised when its collector last reported */
    LEVEL_NOTICE,
    LEVEL_OK, /* of a verdict only: findings below it do not count */
    LEVEL_WARNING,
    LEVEL_UNKNOWN,
    LEVEL_CRITICAL,
};

struct finding {
    enum level level;
    json_t *facts; /* as an element of /api/v1/status's `conditions` */
    size_t order;
};

/* All zero has no findings. */
struct verdict {
    struct finding *findings;
    size_t count, capacity;
};

/* Adds a collector's conditions, and why they cannot be trusted if that is so. */
void verdict_judge(struct verdict *verdict, const json_t *status, const char *collector);

void verdict_add_unknown(struct verdict *verdict, const char *condition, const char *subject,
                         const char *meaning, const char *advice);

/* Sets aside the conditions whose CONDITION/KEY/KEY... starts with this shell pattern. */
void verdict_ignore(struct verdict *verdict, const char *pattern);

/* Puts the worst first. */
void verdict_sort(struct verdict *verdict);

enum level verdict_level(const struct verdict *verdict);
size_t verdict_count(const struct verdict *verdict, enum level level);
void verdict_clear(struct verdict *verdict);

const char *level_name(enum level level);  /* "critical" */
const char *level_label(enum level level); /* "CRITICAL" */

/* "SUBJECT: CONDITION: what is wrong." The caller frees it. */
char *finding_sentence(const struct finding *finding);

#endif
