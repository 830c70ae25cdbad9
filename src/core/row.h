/* One port, job or finding: its counters, and the rings that its samples go into. */
#ifndef CORE_ROW_H
#define CORE_ROW_H

#include <stdatomic.h>

#include "common/counter.h"
#include "core/catalogue.h"
#include "core/frame.h"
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
    struct ring *_Atomic frames; /* every sample; NULL until the first */
    struct ring *_Atomic steps;  /* one a step, for rates; `frames` if that spans the window */
    uint64_t id;                 /* never given to another row of the table */
    _Atomic uint64_t created;
    _Atomic uint64_t expires; /* it is stale from then on */
    _Atomic unsigned references;
    uint32_t key_length;
    size_t budget_taken;

    /* The writer only. */
    uint64_t last_ended, next_step;
    struct ring *short_ring; /* see row_make_room(); a reader may use it while the row lasts */
    uint64_t gap_in_step[ROW_COLUMN_WORDS];
    struct counter *counters;
    struct row_peak *peaks;
    struct texts *texts;

    /* The writer's too, but the table looks after these. */
    struct subject *subject;       /* NULL unless the table has subjects */
    struct conditions *conditions; /* the subject's, as last published */
    struct unsaved *unsaved;       /* NULL unless the table's totals are saved */
    struct row *next_in_bucket;
    bool seen; /* since the last sweep */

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

/* It is dormant until its first sample, and can be given saved totals meanwhile. */
struct row *row_new(const struct catalogue_table *table, struct retention *retention,
                    const char *key, size_t key_length);

/* How long after a sample a row with this interval goes stale. */
uint64_t row_lifetime(uint64_t interval);
uint64_t row_expiry(uint64_t ended, uint64_t interval);

/* Any thread. */
void row_hold(struct row *row);
void row_release(struct row *row);
void row_keys(const struct row *row, const char *keys[PLUGIN_MAX_KEYS]);
void row_hold_texts(struct texts *texts);
void row_release_texts(struct texts *texts);

/* The writer only. A sample is taken in these three steps, so that its conditions can be judged
 * from the frame and written into it. The sample's times and interval are filled in, it is no older
 * than `last_ended`, and its texts are printable. The first returns whether the row woke, and the
 * second whether its texts changed, either of which outdates its directory.
 *
 * Samples may come as often as `shortest_interval`. If the sample's own is longer, the row has one
 * short ring until they do. */
bool row_make_room(struct row *row, const struct plugin_sample *sample, uint64_t shortest_interval);
bool row_make_frame(struct row *row, const struct plugin_sample *sample, uint64_t *frame);
void row_push_frame(struct row *row, const uint64_t *frame, uint64_t interval);

#endif
