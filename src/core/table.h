/* The writer's set of a table's rows: finds, creates, caps and sweeps them. One thread only. */
#ifndef CORE_TABLE_H
#define CORE_TABLE_H

#include "core/directory.h"

struct table {
    const struct catalogue_table *catalogue;
    struct retention *retention;
    struct row **rows; /* in no order */
    size_t row_count, row_capacity;
    struct row **buckets;
    size_t bucket_count; /* a power of two */
    uint64_t last_id;
    uint64_t refused; /* samples of rows past max_rows */
    unsigned changes; /* of enum row_change; each is cleared by whoever acts on it */
};

void table_init(struct table *table, const struct catalogue_table *catalogue,
                struct retention *retention);
void table_destroy(struct table *table);

/* Joins printable forms of the keys as row.key has them. Returns the length. */
#define TABLE_KEY_SIZE (PLUGIN_MAX_KEYS * (PLUGIN_MAX_TEXT + 1))
size_t table_join_keys(char key[TABLE_KEY_SIZE], const char *const *keys, size_t count);

bool table_accepts_keys(const struct table *table, const char *const *keys);

/* Finds the row, or adds a dormant one. NULL if the table is full or does not accept the keys. */
struct row *table_row(struct table *table, const char *const *keys);

/* Removes the rows that are neither marked as seen nor dormant, and unmarks the rest. */
void table_sweep(struct table *table);
void table_drop_dormant(struct table *table);

#endif
