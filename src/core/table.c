/* The writer's set of a table's rows. */
#include "core/table.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"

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

void table_init(struct table *table, const struct catalogue_table *catalogue,
                struct retention *retention) {
    *table = (struct table){.catalogue = catalogue, .retention = retention};
    rehash(table);
}

void table_destroy(struct table *table) {
    for (size_t i = 0; i < table->row_count; i++)
        row_release(table->rows[i]);
    free(table->rows);
    free(table->buckets);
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

struct row *table_add(struct table *table, const char *key, size_t length,
                      const struct plugin_sample *first) {
    if (table->row_count >= table->catalogue->max_rows) {
        table->refused++;
        return NULL;
    }
    struct row *row = row_new(table->catalogue, table->retention, key, length, first);
    row->id = ++table->last_id;
    table->rows =
        memory_grow(table->rows, &table->row_capacity, table->row_count + 1, sizeof(struct row *));
    table->rows[table->row_count++] = row;
    table->changed = true;
    link_row(table, row);
    if (table->row_count > table->bucket_count)
        rehash(table);
    return row;
}

void table_sweep(struct table *table) {
    size_t kept = 0;
    for (size_t i = 0; i < table->row_count; i++) {
        struct row *row = table->rows[i];
        if (row->seen) {
            row->seen = false;
            table->rows[kept++] = row;
        } else {
            row_release(row);
        }
    }
    if (kept == table->row_count)
        return;
    table->row_count = kept;
    table->changed = true;
    rehash(table);
}
