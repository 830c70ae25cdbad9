/* A condition that is raised, and a row's conditions as readers see them. */
#ifndef CORE_CONDITION_H
#define CORE_CONDITION_H

#include "core/row.h"

/* Its identity is its row's collector, table and keys, and its column's name. Texts are printable,
 * and its own. */
struct condition {
    size_t column;
    uint64_t since; /* by the wall clock */
    char *title;    /* the row in words when it was raised; SNMP's index, which must not change */
    char *evidence;
    double value, limit; /* the evidence in numbers; NaN where there are none */
    bool unconfirmed;    /* the latest sample said nothing of it */

    /* How bad it is, in a measure of the rule's own, such as errors over their limit. An
     * acknowledgement ends once `gravity` is `tolerance` times what was acknowledged. */
    double gravity, tolerance;
    /* For a count of errors: how much `gravity` would gain each second at the present pace, and for
     * how many seconds it could go on so before it levels off. */
    double growth, growth_seconds;
    /* For a condition that is made of other rows' faults (shares.h), else NULL. A line for each
     * group of rows: how many the group lacks, and the paths of those that could be to blame, with
     * tabs between. */
    char *shares;

    bool acknowledged;
    char *why; /* while it is */
    struct {
        uint64_t made; /* the acknowledgement's own time, which identifies it */
        /* when it first covered the condition; the next two are as they were then */
        uint64_t since;
        double gravity, growth;
        bool outgrown;
    } ack;
};

void condition_free(struct condition *condition);

/* Whole Unix seconds, as every output gives it. */
double condition_since(const struct condition *condition);

/* CONDITION/KEY/KEY..., without the keys that are empty: what patterns match. */
#define CONDITION_PATH_SIZE (256 + PLUGIN_MAX_KEYS * (PLUGIN_MAX_TEXT + 1))
void condition_path(char path[CONDITION_PATH_SIZE], const struct row *row, const char *name);

/* The same, with another first key. */
void condition_path_as(char path[CONDITION_PATH_SIZE], const struct row *row, const char *name,
                       const char *first_key);

/* Whether the path starts with this shell pattern. */
bool condition_matches(const char *pattern, const char *path);

typedef bool condition_matcher(const char *path, const void *context);

/* Whether `matches` holds for as many paths in each line of `shares` as that line lacks; with
 * `any`, for a single path. */
bool condition_shares_match(const struct condition *condition, bool any, condition_matcher *matches,
                            const void *context);

/* A row's conditions at one time. Immutable and counted, so any thread may use one. */
struct conditions {
    _Atomic unsigned references;
    uint64_t clear[ROW_COLUMN_WORDS];     /* neither this nor raised is unknown */
    uint64_t suspected[ROW_COLUMN_WORDS]; /* not raised yet, but too soon to call the node well */
    char *subject;                        /* the row in words, if it is troubled */
    size_t count;
    struct condition raised[];
};

/* With room for `count`, which conditions_add() copies in. */
struct conditions *conditions_new(size_t count);
void conditions_add(struct conditions *conditions, const struct condition *condition);

/* These take NULL. */
void conditions_hold(struct conditions *conditions);
void conditions_release(struct conditions *conditions);
const struct condition *conditions_find(const struct conditions *conditions, size_t column);
bool conditions_troubled(const struct conditions *conditions);

#endif
