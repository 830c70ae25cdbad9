/* The writer's set of a table's rows: finds, creates, caps and sweeps them. One thread only. */
#ifndef CORE_TABLE_H
#define CORE_TABLE_H

#include "common/buffer.h"
#include "core/directory.h"
#include "core/hashes.h"
#include "core/limits.h"

/* Each is cleared by whoever acts on it. */
enum table_change {
    TABLE_RELISTED = 1 << 0, /* its directory is out of date */
    TABLE_JUDGED = 1 << 1,   /* some subject is unpublished */
    TABLE_TOTALS_CHANGED = 1 << 2,
    TABLE_TOTALS_URGENT = 1 << 3, /* see unsaved.h for what cannot wait */
    TABLE_SUBJECTS_CHANGED = 1 << 4,
    TABLE_SUBJECTS_URGENT = 1 << 5,
};

struct table {
    const struct plugin *plugin;
    const struct catalogue_table *catalogue;
    struct table *siblings; /* all of the plugin's, for rules that read another */
    struct retention *retention;
    const struct judging *judging;
    struct limits limits;

    struct row **rows; /* in no order */
    size_t row_count, row_capacity;
    struct row **buckets;
    size_t bucket_count; /* a power of two */
    uint64_t last_id;
    uint64_t refused; /* samples of rows past max_rows */
    unsigned changes; /* of enum table_change */

    bool published;           /* its collector has ended a round since the daemon started */
    bool reviewed;            /* the restored subjects were checked for being another machine's */
    struct hashes identities; /* that its subjects have had; empty until one is looked for */
    size_t last_found;        /* the row at which the last search for an identity ended */
    /* The keys of the subjects that are to be deleted from the journal, each after its uint32_t
     * length. */
    struct buffer dropped;
};

void table_init(struct table *tables, const struct catalogue *catalogue, size_t index,
                struct retention *retention, const struct judging *judging);
void table_destroy(struct table *table);

/* Joins printable forms of the keys as row.key has them. Returns the length. */
#define TABLE_KEY_SIZE (PLUGIN_MAX_KEYS * (PLUGIN_MAX_TEXT + 1))
size_t table_join_keys(char key[TABLE_KEY_SIZE], const char *const *keys, size_t count);

bool table_accepts_keys(const struct table *table, const char *const *keys);

/* By joined keys. NULL if there is none. */
struct row *table_find(const struct table *table, const char *key, size_t length);

/* Finds the row, or adds a dormant one. NULL if the table is full or does not accept the keys. */
struct row *table_row(struct table *table, const char *const *keys);

/* Removes the rows that are neither marked as seen nor dormant, and unmarks the rest. */
void table_sweep(struct table *table);
/* Removes those that are dormant and have no subject. */
void table_drop_dormant(struct table *table);
void table_empty(struct table *table);

#endif
