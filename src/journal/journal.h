/* Keeps the events, and what the stores remember, on a thread that nothing else waits for. */
#ifndef JOURNAL_JOURNAL_H
#define JOURNAL_JOURNAL_H

#include "journal/remembered.h"

struct journal;

struct journal_settings {
    int folder; /* open; -1 keeps the events in memory, and nothing else */
    size_t max_events;
    const char *boot_id;
    const uint64_t *watched_until; /* see remembered_restore() */
};

/* These are for the stores' writer. */

/* Restores what was remembered. Events may be told at once; `*journal` is set before any is. */
void journal_open(struct journal **journal, const struct journal_settings *settings,
                  struct remembered remembered);

/* It can be read at once, and is written with the next commit. */
void journal_tell(struct journal *journal, const struct event *event);

/* Hands what is due to the thread, unless that is still at work. Never waits. */
void journal_commit(struct journal *journal, uint64_t now);

/* Becomes readable when the thread has finished a write, or failed it. Commit then. */
int journal_descriptor(const struct journal *journal);

/* Whether all that was urgent at the last commit has been written, or cannot be. */
bool journal_is_settled(const struct journal *journal);

/* Writes the rest, but does not wait long for a disk that hangs. */
void journal_close(struct journal *journal);

/* Any thread. */

struct journal_query {
    int64_t after;       /* an event's id */
    double since;        /* Unix seconds */
    const char *pattern; /* may be NULL */
    size_t limit;
    bool newest; /* which end to take them from */
};

/* An array, oldest first. NULL if a write keeps the database busy. */
json_t *journal_read(struct journal *journal, const struct journal_query *query);

#endif
