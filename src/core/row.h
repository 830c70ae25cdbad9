/* One port, job or finding: its counters, and the rings that its samples go into. */
#ifndef CORE_ROW_H
#define CORE_ROW_H

#include <stdatomic.h>

#include "common/counter.h"
#include "core/catalogue.h"
#include "core/ring.h"

/* How much rows remember. Shared by them all, and outlives them. */
struct retention {
    uint64_t window;       /* of rates and peaks */
    uint64_t history;      /* of tables that keep one */
    _Atomic size_t budget; /* bytes left for frames beyond those that rates need */
    _Atomic bool short_of_budget;
};

struct row_peak {
    uint64_t total, began; /* of the previous reading */
    double highest;        /* in this step; negative if none */
};

#define ROW_COLUMN_WORDS (PLUGIN_MAX_COLUMNS / 64)

struct row {
    /* Any thread. */
    const struct catalogue_table *table;
    struct retention *retention;
    struct ring *frames; /* every sample */
    struct ring *steps;  /* one a step, for rates; `frames` itself if that spans the window */
    uint64_t id;         /* never given to another row of the table */
    uint64_t created;
    _Atomic uint64_t expires; /* it is stale from then on */
    _Atomic unsigned references;
    uint32_t key_length;
    size_t budget_taken;

    /* The writer only. */
    uint64_t last_ended, next_step;
    uint64_t gap_in_step[ROW_COLUMN_WORDS];
    uint64_t was_clear[ROW_COLUMN_WORDS]; /* conditions that have been 0 */
    struct counter *counters;
    struct row_peak *peaks;
    struct texts *texts;
    struct row *next_in_bucket;
    bool seen; /* since the last sweep */

    char key[]; /* the keys, each ending in NUL */
};

/* A row's text columns at one time. Immutable, and counted. */
struct texts {
    _Atomic unsigned references;
    const char *columns[]; /* NULL where absent */
};

struct row *row_new(const struct catalogue_table *table, struct retention *retention,
                    const char *key, size_t key_length, const struct plugin_sample *first);

/* Any thread. */
void row_hold(struct row *row);
void row_release(struct row *row);
void row_keys(const struct row *row, const char *keys[PLUGIN_MAX_KEYS]);
void row_hold_texts(struct texts *texts);
void row_release_texts(struct texts *texts);

enum row_change {
    ROW_NEW_TEXTS = 1 << 0,
    ROW_ABSORBED = 1 << 1, /* a reset, a wrap or a change of source */
};

/* The writer only. The sample's times and interval are filled in, and its texts are printable.
 * Returns a set of enum row_change. */
unsigned row_update(struct row *row, const struct plugin_sample *sample);

#endif
