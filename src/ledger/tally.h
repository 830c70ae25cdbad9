/* What one row of the hca collector has counted since some time, taken from the row's ring. */
#ifndef LEDGER_TALLY_H
#define LEDGER_TALLY_H

#include <jansson.h>

#include "core/row.h"

struct tally_count {
    uint64_t last, gain;
    float peak; /* per second; negative if there is none */
    uint8_t column;
    bool known; /* it has been read */
};

struct tally {
    struct tally *next;
    struct row *row; /* held */
    uint64_t from;
    uint64_t taken; /* when the last frame that was taken ended */
    uint64_t began; /* when the last one with a reading began */
    bool partial;   /* it has missed something */
    bool blurred;   /* it has gained from a sample that reaches well beyond its time */
    size_t count;
    struct tally_count counts[];
};

/* Whether the table's rows are tallied. */
bool tally_wants(const struct catalogue_table *table);

/* Starts at the last sample that was complete at `from`. NULL if the row has had none at all. */
struct tally *tally_new(struct row *row, uint64_t from);
void tally_free(struct tally *tally);

/* Takes the samples that were complete at `until`. */
void tally_advance(struct tally *tally, uint64_t until);

/* Whether a sample that covers all up to `time` is yet to come, and is worth waiting for. */
bool tally_awaits(const struct tally *tally, uint64_t time, uint64_t now);

/* Adds all up to `until` to the row's member of `ports`, and leaves the tally as it is. That
 * includes the first sample after it, unless another job `followed` and little is lost without. */
void tally_describe(const struct tally *tally, uint64_t until, bool followed, uint64_t now,
                    json_t *ports);

#endif
