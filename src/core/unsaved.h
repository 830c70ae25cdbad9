/* Follows how far a table's totals have moved from their saved copy. The writer only.
 *
 * Between two readings the hardware itself remembers, so most rises can be saved at leisure. What
 * it does not remember is urgent: a reset, a wrap, a change of source, an increment. */
#ifndef CORE_UNSAVED_H
#define CORE_UNSAVED_H

#include "core/table.h"

struct unsaved {
    uint64_t moving[ROW_COLUMN_WORDS];   /* totals that have risen since they started */
    uint64_t doubtful[ROW_COLUMN_WORDS]; /* restored totals that may be below what was served */
    bool self_restoring; /* it is sampled often, and its plugin has used plugin_at_least() */
};

/* Gives the row one, if it has none. */
struct unsaved *unsaved_of(struct row *row);

/* Call before the row takes the sample. */
void unsaved_note(struct table *table, struct row *row, const struct plugin_sample *sample);

/* Whether a counter is saved while the daemon runs. The increments of a self-restoring row come all
 * the time, and an old copy of their sum would be worse than none. */
bool unsaved_saves_running(struct row *row, size_t column);

#endif
