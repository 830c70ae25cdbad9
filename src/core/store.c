/* All that one collector has reported. The lock covers only the taking and the swapping of
 * directories: a sample of a row that exists takes none, and allocates nothing. */
#include "core/store.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"

struct store {
    const struct catalogue *catalogue;
    struct table tables[PLUGIN_MAX_TABLES];
    pthread_mutex_t lock;
    struct snapshot published;
    _Atomic uint64_t generation;
    _Atomic enum store_health health;
};

struct store *store_new(const struct catalogue *catalogue, struct retention *retention) {
    struct store *store = memory_new(1, sizeof *store);
    store->catalogue = catalogue;
    pthread_mutex_init(&store->lock, NULL);
    store->published.count = catalogue->table_count;
    for (size_t i = 0; i < catalogue->table_count; i++) {
        table_init(&store->tables[i], &catalogue->tables[i], retention);
        store->published.tables[i] = directory_new(NULL, 0);
    }
    return store;
}

void store_free(struct store *store) {
    store_release(&store->published);
    for (size_t i = 0; i < store->catalogue->table_count; i++)
        table_destroy(&store->tables[i]);
    pthread_mutex_destroy(&store->lock);
    free(store);
}

static unsigned update_with_texts(struct row *row, const struct plugin_sample *sample) {
    struct plugin_value values[PLUGIN_MAX_COLUMNS];
    char room[PLUGIN_MAX_COLUMNS * (PLUGIN_MAX_TEXT + 1)];
    char *next = room;
    for (size_t i = 0; i < row->table->column_count; i++) {
        values[i] = sample->values[i];
        if (values[i].kind == PLUGIN_VALUE_TEXT) {
            values[i].text = next;
            next += text_printable(next, PLUGIN_MAX_TEXT + 1, sample->values[i].text) + 1;
        }
    }
    struct plugin_sample printable = *sample;
    printable.values = values;
    return row_update(row, &printable);
}

bool store_submit(struct store *store, const struct plugin_sample *sample) {
    struct table *table = &store->tables[sample->table];
    struct row *row = table_row(table, sample->keys);
    if (!row)
        return table_accepts_keys(table, sample->keys);
    row->seen = true;
    table->changes |=
        table->catalogue->text_count ? update_with_texts(row, sample) : row_update(row, sample);
    return true;
}

void store_keep(struct store *store, size_t table, const char *const *keys, size_t count) {
    char prefix[TABLE_KEY_SIZE];
    size_t length = table_join_keys(prefix, keys, count);
    const struct directory *directory = store->published.tables[table];
    for (size_t i = directory_seek(directory, prefix, length); i < directory->count; i++) {
        struct row *row = directory->entries[i].row;
        if (row->key_length < length || memcmp(row->key, prefix, length) != 0)
            break;
        row->seen = true;
    }
}

void store_sweep(struct store *store, size_t table) {
    table_sweep(&store->tables[table]);
}

static void swap_directories(struct store *store, struct snapshot *fresh) {
    pthread_mutex_lock(&store->lock);
    for (size_t i = 0; i < fresh->count; i++) {
        struct directory *directory = fresh->tables[i];
        if (directory) {
            fresh->tables[i] = store->published.tables[i];
            store->published.tables[i] = directory;
        }
    }
    pthread_mutex_unlock(&store->lock);
}

void store_publish(struct store *store) {
    struct snapshot fresh = {0};
    for (size_t i = 0; i < store->catalogue->table_count; i++) {
        struct table *table = &store->tables[i];
        if (table->changes & ROW_RELISTED) {
            fresh.tables[i] = directory_new(table->rows, table->row_count);
            fresh.count = i + 1;
            table->changes &= ~(unsigned)ROW_RELISTED;
        }
    }
    if (fresh.count)
        swap_directories(store, &fresh);
    store_release(&fresh);
    store->generation++;
}

void store_set_health(struct store *store, enum store_health health) {
    store->health = health;
}

struct table *store_table(struct store *store, size_t table) {
    return &store->tables[table];
}

const struct catalogue *store_catalogue(const struct store *store) {
    return store->catalogue;
}

enum store_health store_health(const struct store *store) {
    return store->health;
}

bool store_all_ready(const struct stores *stores) {
    for (size_t i = 0; i < stores->count; i++)
        if (store_health(stores->items[i]) == STORE_STARTING)
            return false;
    return true;
}

uint64_t store_generation(const struct store *store) {
    return store->generation;
}

void store_snapshot(struct store *store, struct snapshot *snapshot) {
    pthread_mutex_lock(&store->lock);
    snapshot->count = store->published.count;
    for (size_t i = 0; i < snapshot->count; i++)
        snapshot->tables[i] = directory_hold(store->published.tables[i]);
    pthread_mutex_unlock(&store->lock);
}

void store_release(struct snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->count; i++)
        directory_release(snapshot->tables[i]);
    snapshot->count = 0;
}
