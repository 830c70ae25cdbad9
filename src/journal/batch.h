/* What is written to the database in one transaction, in a form that any thread may own. */
#ifndef JOURNAL_BATCH_H
#define JOURNAL_BATCH_H

#include <jansson.h>

#include "core/event.h"

/* In the order of the database's columns. Any from ENTRY_TABLE on may be NULL. */
enum entry_text {
    ENTRY_EVENT,
    ENTRY_COLLECTOR,
    ENTRY_SUBJECT,
    ENTRY_KEYS, /* a JSON object */
    ENTRY_PATH, /* what patterns match */
    ENTRY_TABLE,
    ENTRY_CONDITION,
    ENTRY_SEVERITY,
    ENTRY_EVIDENCE,
    ENTRY_TEXTS
};

/* An event as it is kept. */
struct journal_entry {
    int64_t id;  /* rises, whatever the clock does */
    double time; /* Unix seconds */
    const char *texts[ENTRY_TEXTS];
};

/* One allocation, for free(). */
struct journal_entry *batch_entry(const struct event *event, int64_t id, uint64_t wall);

/* A subject, or the acknowledgements. */
struct batch_record {
    const char *collector, *table;
    char *keys;  /* a JSON array */
    char *state; /* JSON; NULL removes the record */
};

/* All zero is empty. */
struct batch {
    struct journal_entry **entries;
    size_t entry_count, entry_capacity;
    struct batch_record *records; /* in the order in which they apply */
    size_t record_count, record_capacity;
};

void batch_add_entry(struct batch *batch, struct journal_entry *entry);
/* Takes over `keys`, and `state`, which may be NULL. The names must outlive the batch. */
void batch_add_record(struct batch *batch, const char *collector, const char *table, json_t *keys,
                      json_t *state);
void batch_drop_oldest(struct batch *batch, size_t entries);
void batch_free(struct batch *batch);

/* A row's keys by their labels. */
json_t *batch_keys(const struct row *row);

#endif
