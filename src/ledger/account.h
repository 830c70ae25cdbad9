/* What the ports counted while one job was on the node, and who else could have used them. */
#ifndef LEDGER_ACCOUNT_H
#define LEDGER_ACCOUNT_H

#include "core/directory.h"
#include "ledger/tally.h"

/* The times are monotonic. */
struct account {
    struct account *next;
    json_t *record;    /* as docs/api.md has it, but with the ports of earlier periods only */
    uint64_t from;     /* the start of this period, or of the daemon */
    uint64_t seen;     /* the last search that found the job */
    uint64_t ended;    /* 0 until it is missed */
    uint64_t advanced; /* how far the tallies have come */
    uint64_t awaited;  /* when a sample after its end was last seen to be missing */
    bool followed;     /* `ended` is another job's start */
    struct tally *tallies;
    size_t tally_count;
};

/* `earlier` is the record of a job that has come back after its account was closed, or NULL. It is
 * given up. `opened` is when the daemon started. */
struct account *account_new(const char *id, json_t *earlier, uint64_t started, uint64_t opened);
void account_free(struct account *account);

/* For a job that has ended and come back, as between two steps. */
void account_resume(struct account *account, uint64_t started, uint64_t now);

const char *account_id(const struct account *account);

/* Sets a member of the record to true. */
void account_flag(struct account *account, const char *name);

/* Adds a name to one of the record's lists, which are short: they hold the first few. */
void account_name(struct account *account, const char *list, const char *name);

/* Starts on those rows that are new to it. `room` is how many more tallies there may be. */
void account_cover(struct account *account, const struct directory *rows, size_t *room);

/* Catches up with `seen` now and then, before the rings forget. */
void account_advance(struct account *account);

/* The first sample to come of those that it needs to cover all up to `time`. */
enum tally_wait account_awaits(const struct account *account, uint64_t time, uint64_t now);

/* For one that has ended. Finishes each tally whose last sample has come, before its ring forgets.
 */
void account_finish(struct account *account, uint64_t now);

/* The record, with all that was counted up to its end, or else up to `now`. The caller owns it. */
json_t *account_describe(const struct account *account, uint64_t now);

#endif
