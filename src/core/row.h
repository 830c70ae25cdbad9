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
    struct ring *frames; /* every sample; NULL while the row is dormant, and in no directory */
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
    uint64_t moving[ROW_COLUMN_WORDS];    /* totals that have risen since they started */
    uint64_t doubtful[ROW_COLUMN_WORDS];  /* restored totals that may be below what was served */
    struct counter *counters;
    struct row_peak *peaks;
    struct texts *texts;
    struct row *next_in_bucket;
    bool seen;           /* since the last sweep */
    bool self_restoring; /* it is sampled often, and its plugin has used plugin_at_least() */

    char key[]; /* the keys, each ending in NUL */
};

/* A row's text columns at one time. Immutable, and counted. */
struct texts {
    _Atomic unsigned references;
    const char *columns[]; /* NULL where absent */
};

static inline bool row_has_bit(const uint64_t *bits, size_t column) {
    return bits[column / 64] >> (column % 64) & 1;
}

static inline void row_set_bit(uint64_t *bits, size_t column, bool value) {
    uint64_t bit = UINT64_C(1) << (column % 64);
    bits[column / 64] = value ? bits[column / 64] | bit : bits[column / 64] & ~bit;
}

/* Whether a counter is saved while the daemon runs. The increments of a self-restoring row come all
 * the time, and an old copy of their sum would be worse than none. */
static inline bool row_saves_running(const struct row *row, size_t column) {
    return !row->self_restoring || row->counters[row->table->places[column].counter].started;
}

/* It is dormant until its first sample, and can be given saved totals meanwhile. */
struct row *row_new(const struct catalogue_table *table, struct retention *retention,
                    const char *key, size_t key_length);

/* Any thread. */
void row_hold(struct row *row);
void row_release(struct row *row);
void row_keys(const struct row *row, const char *keys[PLUGIN_MAX_KEYS]);
void row_hold_texts(struct texts *texts);
void row_release_texts(struct texts *texts);

enum row_change {
    ROW_RELISTED = 1 << 0, /* it woke, or its texts changed: its directory is out of date */
    ROW_MOVED = 1 << 1,    /* a total rose */
    /* Something that no later reading would tell again: a reset, a wrap, a change of source, an
     * increment, a total's first rise, or the first clearing of a condition that waits for one. */
    ROW_IRREPLACEABLE = 1 << 2,
};

/* The writer only. The sample's times and interval are filled in, and its texts are printable.
 * Returns a set of enum row_change. */
unsigned row_update(struct row *row, const struct plugin_sample *sample);

#endif
