/* The SQLite file. docs/architecture.md lays it out. One thread at a time. */
#ifndef JOURNAL_DATABASE_H
#define JOURNAL_DATABASE_H

#include "journal/batch.h"

struct database {
    int folder; /* -1 keeps it in memory */
    size_t max_events;
    struct sqlite3 *connection; /* NULL while it cannot be opened */
    size_t event_count;
    int64_t last_id;
    bool failing;
    bool replaced; /* a damaged file was set aside, so all must be written again */
};

/* Set the first two fields. What goes wrong is logged, once, and tried again at each write. */
void database_open(struct database *database);
void database_close(struct database *database);

/* All or nothing. */
bool database_write(struct database *database, const struct batch *batch);

typedef void database_record_visitor(const char *collector, const char *table, const char *keys,
                                     const char *state, void *context);
void database_records(struct database *database, database_record_visitor *visit, void *context);

/* Returns whether to go on. */
typedef bool database_entry_visitor(const struct journal_entry *entry, void *context);

/* The events with an id above `after` and a time no earlier than `since`. */
void database_entries(struct database *database, int64_t after, double since, bool newest_first,
                      database_entry_visitor *visit, void *context);

#endif
