/* All that one collector has reported. The lock covers only the taking and the swapping of
 * directories: a sample of a row that exists takes none, and allocates nothing. */
#include "core/store.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"
#include "core/acks.h"
#include "core/changes.h"
#include "core/judge.h"
#include "core/presence.h"
#include "core/unsaved.h"

#define RETURN_GRACE (3 * PLUGIN_SECOND)

struct store {
    const struct catalogue *catalogue;
    struct table tables[PLUGIN_MAX_TABLES];
    pthread_mutex_t lock;
    struct snapshot published;
    _Atomic uint64_t generation;
    _Atomic enum store_health health;
    uint64_t returning_until; /* rows are stale through no fault of theirs until then */
    uint64_t interval, last_round;
};

struct store *store_new(const struct catalogue *catalogue, struct retention *retention,
                        const struct judging *judging) {
    struct store *store = memory_new(1, sizeof *store);
    store->catalogue = catalogue;
    pthread_mutex_init(&store->lock, NULL);
    store->published.count = catalogue->table_count;
    for (size_t i = 0; i < catalogue->table_count; i++) {
        table_init(store->tables, catalogue, i, retention, judging);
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

void store_set_interval(struct store *store, uint64_t interval) {
    store->interval = interval;
}

static bool is_on_demand(const struct table *table) {
    return table->catalogue->declared->options & PLUGIN_ON_DEMAND;
}

static struct plugin_value sum_row(const struct store *store, const struct row *row,
                                   uint64_t table) {
    if (table >= store->catalogue->table_count)
        return (struct plugin_value){0};
    const struct row *parts = table_find(&store->tables[table], row->key, row->key_length);
    struct counter sum = {0};
    for (size_t i = 0; parts && i < parts->table->counter_count; i++)
        counter_add(&sum, parts->counters[i].total);
    return plugin_verbatim(sum.total);
}

static void take_sample(struct store *store, struct row *row, const struct plugin_sample *sample) {
    struct table *table = &store->tables[sample->table];
    uint64_t frame[FRAME_MAX_WORDS];
    unsaved_note(table, row, sample);
    if (row_make_room(row, sample, is_on_demand(table) ? store->interval : sample->interval))
        table->changes |= TABLE_RELISTED;
    if (row_make_frame(row, sample, frame))
        table->changes |= TABLE_RELISTED;
    if (catalogue_has_subjects(table->catalogue)) {
        presence_meet(table, row, sample);
        changes_note(table, row, frame);
        judge_sample(table, row, sample, frame);
    }
    row_push_frame(row, frame, sample->interval);
}

/* Makes the texts printable, and works out the sums. */
static void prepare_sample(struct store *store, struct row *row,
                           const struct plugin_sample *sample) {
    struct plugin_value values[PLUGIN_MAX_COLUMNS];
    char room[PLUGIN_MAX_COLUMNS * (PLUGIN_MAX_TEXT + 1)];
    char *next = room;
    for (size_t i = 0; i < row->table->column_count; i++) {
        values[i] = sample->values[i];
        if (values[i].kind == PLUGIN_VALUE_TEXT) {
            values[i].text = next;
            next += text_printable(next, PLUGIN_MAX_TEXT + 1, sample->values[i].text) + 1;
        } else if (values[i].kind == PLUGIN_VALUE_SUM) {
            values[i] = sum_row(store, row, values[i].count);
        }
    }
    struct plugin_sample prepared = *sample;
    prepared.values = values;
    take_sample(store, row, &prepared);
}

static bool creates_row(const struct catalogue_table *table, const struct plugin_sample *sample) {
    bool creates = !(table->declared->options & PLUGIN_SPARSE);
    for (size_t i = 0; i < table->column_count && !creates; i++)
        creates = sample->values[i].kind &&
                  (sample->values[i].kind != PLUGIN_VALUE_SPARSE || sample->values[i].count);
    return creates;
}

static struct row *find_row(struct table *table, const struct plugin_sample *sample) {
    if (creates_row(table->catalogue, sample))
        return table_row(table, sample->keys);
    char key[TABLE_KEY_SIZE];
    return table->row_count
               ? table_find(table, key,
                            table_join_keys(key, sample->keys, table->catalogue->key_count))
               : NULL;
}

bool store_submit(struct store *store, const struct plugin_sample *sample) {
    struct table *table = &store->tables[sample->table];
    struct row *row = find_row(table, sample);
    if (!row)
        return table_accepts_keys(table, sample->keys);
    row->seen = true;
    if (sample->ended >= row->last_ended) /* an older reading would look like a reset */
        prepare_sample(store, row, sample);
    return true;
}

static bool starts_with(const struct row *row, const char *prefix, size_t length) {
    return row->key_length >= length && memcmp(row->key, prefix, length) == 0;
}

void store_keep(struct store *store, size_t table, const char *const *keys, size_t count) {
    char prefix[TABLE_KEY_SIZE];
    size_t length = table_join_keys(prefix, keys, count);
    const struct directory *directory = store->published.tables[table];
    for (size_t i = directory_seek(directory, prefix, length);
         i < directory->count && starts_with(directory->entries[i].row, prefix, length); i++)
        directory->entries[i].row->seen = true;
    /* A row that is only remembered is in no directory, and must not be taken for lost. */
    const struct table *own = &store->tables[table];
    for (size_t i = 0; own->catalogue->declared->loss && i < own->row_count; i++)
        own->rows[i]->seen |= starts_with(own->rows[i], prefix, length);
}

void store_outdate(struct store *store, size_t table, const char *const *keys, size_t count,
                   uint64_t time) {
    char prefix[TABLE_KEY_SIZE];
    size_t length = table_join_keys(prefix, keys, count);
    const struct table *own = &store->tables[table];
    for (size_t i = 0; i < own->row_count; i++)
        if (own->rows[i]->expires && starts_with(own->rows[i], prefix, length))
            own->rows[i]->expires = row_expiry(time, store->interval);
}

bool store_recall(const struct store *store, size_t table, uint64_t *cursor,
                  struct plugin_sample *sample, struct plugin_value *values) {
    const struct table *own = &store->tables[table];
    while (*cursor < own->row_count && !own->rows[*cursor]->subject)
        ++*cursor;
    if (*cursor >= own->row_count)
        return false;
    const struct row *row = own->rows[(*cursor)++];
    *sample = (struct plugin_sample){
        .table = (unsigned)table, .values = values, .began = 1, .ended = 1, .interval = 1};
    row_keys(row, sample->keys);
    memset(values, 0, row->table->column_count * sizeof *values);
    for (size_t i = 0; i < row->table->kept_count; i++)
        values[row->table->kept[i]] = plugin_text(row->subject->values[i].text);
    return true;
}

void store_end(struct store *store, size_t table, const char *place) {
    char printable[PLUGIN_MAX_TEXT + 1];
    text_printable(printable, sizeof printable, place);
    presence_end_at(&store->tables[table], printable);
}

void store_sweep(struct store *store, size_t table, uint64_t now) {
    if (catalogue_has_subjects(store->tables[table].catalogue))
        presence_sweep(&store->tables[table], now);
    table_sweep(&store->tables[table]);
}

static void publish_subjects(struct table *table) {
    for (size_t i = 0; i < table->row_count; i++) {
        struct row *row = table->rows[i];
        if (row->subject && row->subject->unpublished) {
            acks_apply(table, row);
            subject_publish(table, row);
        }
    }
    table->changes &= ~(unsigned)TABLE_JUDGED;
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
    store->published.health = fresh->health;
    pthread_mutex_unlock(&store->lock);
}

static void publish(struct store *store, enum store_health health) {
    struct snapshot fresh = {.health = health};
    for (size_t i = 0; i < store->catalogue->table_count; i++) {
        struct table *table = &store->tables[i];
        if (table->changes & TABLE_JUDGED)
            publish_subjects(table);
        if (table->changes & TABLE_RELISTED) {
            fresh.tables[i] = directory_new(table->rows, table->row_count);
            fresh.count = i + 1;
            table->changes &= ~(unsigned)TABLE_RELISTED;
        }
    }
    if (fresh.count || health != store->health)
        swap_directories(store, &fresh);
    store_release(&fresh);
    store->generation++;
    store->health = health;
}

void store_publish(struct store *store) {
    publish(store, store->health);
}

static void find_stale_rows(struct table *table, bool returning, uint64_t now) {
    for (size_t i = 0; i < table->row_count; i++) {
        struct row *row = table->rows[i];
        if (!row->subject || row->subject->presence == SUBJECT_LOST || now < row->expires)
            continue;
        bool remembered = row->subject->presence == SUBJECT_REMEMBERED;
        if (!remembered || table->catalogue->declared->loss)
            judge_stale(table, row, returning || remembered, now);
    }
}

void store_end_round(struct store *store, uint64_t now) {
    store->last_round = now;
    if (store->health == STORE_DOWN)
        store->returning_until = now + RETURN_GRACE;
    for (size_t i = 0; i < store->catalogue->table_count; i++) {
        struct table *table = &store->tables[i];
        if (table->catalogue->raised_when_stale != CATALOGUE_NONE)
            find_stale_rows(table, now < store->returning_until, now);
        table->published = true;
    }
    publish(store, STORE_UP);
}

typedef void row_action(struct table *table, struct row *row);

static void each_subject(struct store *store, row_action *action) {
    for (size_t i = 0; i < store->catalogue->table_count; i++) {
        struct table *table = &store->tables[i];
        for (size_t j = 0; table->catalogue->condition_count && j < table->row_count; j++)
            if (table->rows[j]->subject)
                action(table, table->rows[j]);
    }
}

static void expire_by(struct table *table, uint64_t latest) {
    for (size_t i = 0; i < table->row_count; i++)
        if (table->rows[i]->expires > latest)
            table->rows[i]->expires = latest;
}

void store_fall_silent(struct store *store) {
    for (size_t i = 0; i < store->catalogue->table_count; i++)
        if (is_on_demand(&store->tables[i]))
            expire_by(&store->tables[i], row_expiry(store->last_round, store->interval));
    each_subject(store, judge_silence);
    publish(store, STORE_DOWN);
}

static void republish_if_troubled(struct table *table, struct row *row) {
    if (conditions_troubled(row->conditions))
        subject_republish(table, row->subject);
}

void store_review_acks(struct store *store) {
    each_subject(store, republish_if_troubled);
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
    snapshot->health = store->published.health;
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
