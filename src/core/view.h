/* What a row shows at one time: its newest values, and rates and peaks from its ring. Any thread.
 */
#ifndef CORE_VIEW_H
#define CORE_VIEW_H

#include "core/directory.h"
#include "core/frame.h"

struct view {
    const struct entry *entry;
    const char *keys[PLUGIN_MAX_KEYS];
    bool stale;
    uint64_t expires; /* when this view stops being true, if no sample comes */
    uint64_t frame[FRAME_MAX_WORDS];

    bool rated; /* the ring is walked when a rate or a peak is first asked for */
    double rates[PLUGIN_MAX_COLUMNS], peaks[PLUGIN_MAX_COLUMNS];
    uint64_t gains[PLUGIN_MAX_COLUMNS]; /* what a total rose by; set where its rate is known */
};

enum cell_kind { CELL_ABSENT, CELL_COUNT, CELL_NUMBER, CELL_TEXT };

struct cell {
    enum cell_kind kind;
    union {
        uint64_t count;   /* a total, in 10^-decimals of the column's unit */
        double number;    /* anything else; a rate is in whole units a second */
        const char *text; /* printable, and valid while the entry's directory is held */
    };
};

void view_open(struct view *view, const struct entry *entry, uint64_t now);

struct cell view_cell(struct view *view, size_t column, enum aspect aspect);

/* A column's value in any frame of the table, stale or not. */
struct cell view_frame_cell(const struct catalogue_table *table, const uint64_t *frame,
                            size_t column);

/* A counter's rate between two frames, whole units a second. Negative if there is none. */
double view_rate_between(const struct catalogue_table *table, const uint64_t *earlier,
                         const uint64_t *later, size_t column);

#endif
