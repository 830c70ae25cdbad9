/* The writer's set of a table's rows. */
#include "core/table.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"
#include "core/subject.h"

static struct row **bucket(const struct table *table, const char *key, size_t length) {
    return &table->buckets[text_hash(key, length) & (table->bucket_count - 1)];
}

static void link_row(struct table *table, struct row *row) {
    struct row **head = bucket(table, row->key, row->key_length);
    row->next_in_bucket = *head;
    *head = row;
}

static void rehash(struct table *table) {
    table->bucket_count = 8;
    while (table->bucket_count < 2 * table->row_count)
        table->bucket_count *= 2;
    free(table->buckets);
    table->buckets = memory_new(table->bucket_count, sizeof(struct row *));
    for (size_t i = 0; i < table->row_count; i++)
        link_row(table, table->rows[i]);
}

void table_init(struct table *tables, const struct catalogue *catalogue, size_t index,
                struct retention *retention, const struct judging *judging) {
    const struct catalogue_table *own = &catalogue->tables[index];
    tables[index] = (struct table){.plugin = catalogue->plugin,
                                   .catalogue = own,
                                   .siblings = tables,
                                   .retention = retention,
                                   .judging = judging,
                                   .limits = limits_new(catalogue->plugin, own, judging->flags)};
    rehash(&tables[index]);
}

static void release(struct table *table, struct row *row) {
    subject_free(table->catalogue, subject_detach(table, row));
    free(row->unsaved);
    row_release(row);
}

void table_destroy(struct table *table) {
    for (size_t i = 0; i < table->row_count; i++)
        release(table, table->rows[i]);
    free(table->rows);
    free(table->buckets);
    hashes_free(&table->identities);
    buffer_free(&table->dropped);
    limits_free(&table->limits);
}

size_t table_join_keys(char key[TABLE_KEY_SIZE], const char *const *keys, size_t count) {
    size_t length = 0;
    for (size_t i = 0; i < count; i++)
        length += text_printable(key + length, PLUGIN_MAX_TEXT + 1, keys[i] ? keys[i] : "") + 1;
    return length;
}

struct row *table_find(const struct table *table, const char *key, size_t length) {
    struct row *row = *bucket(table, key, length);
    while (row && (row->key_length != length || memcmp(row->key, key, length) != 0))
        row = row->next_in_bucket;
    return row;
}

static struct row *add(struct table *table, const char *key, size_t length) {
    if (table->row_count >= table->catalogue->max_rows) {
        table->refused++;
        return NULL;
    }
    struct row *row = row_new(table->catalogue, table->retention, key, length);
    row->id = ++table->last_id;
    table->rows =
        memory_grow(table->rows, &table->row_capacity, table->row_count + 1, sizeof(struct row *));
    table->rows[table->row_count++] = row;
    link_row(table, row);
    if (table->row_count > table->bucket_count)
        rehash(table);
    return row;
}

/* One spelling for each number, or two rows could share an SNMP index. */
static bool is_index(const char *key) {
    size_t digits = key ? strspn(key, "0123456789") : 0;
    return digits > 0 && !key[digits] && (digits == 1 || *key != '0') &&
           strtoull(key, NULL, 10) <= UINT32_MAX;
}

bool table_accepts_keys(const struct table *table, const char *const *keys) {
    for (size_t i = 0; i < table->catalogue->key_count; i++)
        if (table->catalogue->declared->keys[i].numeric && !is_index(keys[i]))
            return false;
    return true;
}

struct row *table_row(struct table *table, const char *const *keys) {
    char key[TABLE_KEY_SIZE];
    size_t length = table_join_keys(key, keys, table->catalogue->key_count);
    struct row *row = table_find(table, key, length);
    return row || !table_accepts_keys(table, keys) ? row : add(table, key, length);
}

static void keep_rows(struct table *table, bool (*stays)(struct row *row)) {
    size_t kept = 0;
    for (size_t i = 0; i < table->row_count; i++) {
        if (stays(table->rows[i]))
            table->rows[kept++] = table->rows[i];
        else
            release(table, table->rows[i]);
    }
    if (kept == table->row_count)
        return;
    table->row_count = kept;
    table->changes |= TABLE_RELISTED | TABLE_TOTALS_CHANGED;
    rehash(table);
}

static bool survives_sweep(struct row *row) {
    bool seen = row->seen;
    row->seen = false;
    return seen || !row->frames;
}

void table_sweep(struct table *table) {
    keep_rows(table, survives_sweep);
}

static bool is_awake(struct row *row) {
    return row->frames || row->subject;
}

void table_drop_dormant(struct table *table) {
    keep_rows(table, is_awake);
}

static bool never(struct row *row) {
    (void)row;
    return false;
}

void table_empty(struct table *table) {
    keep_rows(table, never);
}
