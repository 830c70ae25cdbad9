/* What one row of the hca collector has counted since some time, taken from the row's ring. */
#ifndef LEDGER_TALLY_H
#define LEDGER_TALLY_H

#include <jansson.h>

#include "core/row.h"

struct tally_count {
    uint64_t last, gain;
    float peak; /* per second; negative if there is none */
    uint8_t column;
    bool known;     /* it has been read */
    bool from_past; /* but not when the tally started, so `last` may be far older */
};

struct tally {
    struct tally *next;
    struct row *row; /* held */
    uint64_t from;
    uint64_t taken; /* when the last frame that was taken ended */
    uint64_t began; /* when the last one with a reading began */
    uint64_t whole; /* when the last one ended that lacked none of the known counts */
    bool finished;  /* it has all up to the job's end, and takes no more */
    bool partial;   /* it has missed something */
    bool blurred;   /* it has gained from a sample that reaches well beyond its time */
    size_t count;
    struct tally_count counts[];
};

/* The later, the sooner it comes. */
enum tally_wait {
    TALLY_WAITS_NOT,
    TALLY_WAITS_SLOW,  /* for a sample that is taken once in each slow interval */
    TALLY_WAITS_ROUND, /* for one that a round of the collector brings */
};

/* Whether the table's rows are tallied. */
bool tally_wants(const struct catalogue_table *table);

/* Starts at the last sample that was complete at `from`. NULL if the row has had none at all. */
struct tally *tally_new(struct row *row, uint64_t from);
void tally_free(struct tally *tally);

/* Takes the samples that were complete at `until`. */
void tally_advance(struct tally *tally, uint64_t until);

/* For which sample that covers all up to `time`, if one is yet to come. */
enum tally_wait tally_awaits(const struct tally *tally, uint64_t time, uint64_t now);

/* Takes all up to `until`. That includes the first sample after it, unless another job `followed`
 * and little is lost without. */
void tally_finish(struct tally *tally, uint64_t until, bool followed, uint64_t now);

/* Makes a finished one go on from `from`, or from its last sample if that is later. */
void tally_resume(struct tally *tally, uint64_t from);

/* Adds to the row's member of `ports` what it would hold if it were finished now. */
void tally_describe(const struct tally *tally, uint64_t until, bool followed, uint64_t now,
                    json_t *ports);

#endif
