/* A small plugin's store, on a simulated clock, for the tests of the core. */
#ifndef UNIT_TOY_H
#define UNIT_TOY_H

#include "core/store.h"
#include "core/view.h"

enum { TOY_BYTES, TOY_TIME, TOY_LEVEL, TOY_DOWN, TOY_STALE, TOY_NAME, TOY_STAMP, TOY_COLUMNS };
enum { TOY_MAX_ROWS = 40 };

extern const struct plugin toy_plugin; /* one table, keyed by a text and a number */

extern const struct judging toy_judging; /* tells nobody, and has no flags */

struct toy {
    struct catalogue *catalogue;
    struct retention retention;
    struct store *store;
    uint64_t now, interval;
};

/* The window and the history are a minute. */
struct toy *toy_new(uint64_t interval, size_t budget);
void toy_free(struct toy *toy);

/* Moves the clock on by an interval, and publishes one value of the row (device, 1). */
void toy_step(struct toy *toy, const char *device, size_t column, struct plugin_value value);

size_t toy_rows(struct toy *toy);

/* Of the first row. A text is valid until the row next changes. */
struct cell toy_cell(struct toy *toy, size_t column, enum aspect aspect);
/* NaN if absent. */
double toy_number(struct toy *toy, size_t column, enum aspect aspect);

#endif
