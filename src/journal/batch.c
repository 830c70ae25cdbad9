/* What is written to the database in one transaction. */
#include "journal/batch.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "core/condition.h"

static const char *const EVENTS[] = {"raised",       "cleared",   "changed",
                                     "acknowledged", "forgotten", "started"};

/* Gives the value up. */
static char *dump(json_t *value) {
    char *text = memory_check(json_dumps(memory_check(value), JSON_COMPACT));
    json_decref(value);
    return text;
}

json_t *batch_keys(const struct row *row) {
    const char *keys[PLUGIN_MAX_KEYS];
    row_keys(row, keys);
    json_t *object = json_object();
    for (size_t i = 0; i < row->table->key_count; i++)
        json_object_set_new(object, row->table->declared->keys[i].label, json_string(keys[i]));
    return object;
}

static struct journal_entry *copy_entry(const struct journal_entry *original) {
    size_t size = sizeof *original;
    for (size_t i = 0; i < ENTRY_TEXTS; i++)
        size += original->texts[i] ? strlen(original->texts[i]) + 1 : 0;
    struct journal_entry *copy = memory_new(1, size);
    *copy = *original;
    char *room = (char *)(copy + 1);
    for (size_t i = 0; i < ENTRY_TEXTS; i++) {
        if (original->texts[i]) {
            copy->texts[i] = room;
            room = stpcpy(room, original->texts[i]) + 1;
        }
    }
    return copy;
}

struct journal_entry *batch_entry(const struct event *event, int64_t id, uint64_t wall) {
    const struct plugin_column *column = event->column;
    bool of_condition = column && column->type == PLUGIN_CONDITION;
    char path[CONDITION_PATH_SIZE];
    if (event->row)
        condition_path(path, event->row, column ? column->name : EVENTS[event->kind]);
    char *keys = dump(event->row ? batch_keys(event->row) : json_object());
    struct journal_entry *entry = copy_entry(&(struct journal_entry){
        id,
        clock_to_seconds(wall),
        {EVENTS[event->kind], event->collector, event->subject, keys,
         event->row ? path : event->subject, event->row ? event->row->table->declared->name : NULL,
         of_condition ? column->name : NULL,
         of_condition ? catalogue_severity_name(column->severity) : NULL, event->evidence}});
    free(keys);
    return entry;
}

void batch_add_entry(struct batch *batch, struct journal_entry *entry) {
    batch->entries = memory_grow(batch->entries, &batch->entry_capacity, batch->entry_count + 1,
                                 sizeof(struct journal_entry *));
    batch->entries[batch->entry_count++] = entry;
}

void batch_add_record(struct batch *batch, const char *collector, const char *table, json_t *keys,
                      json_t *state) {
    batch->records = memory_grow(batch->records, &batch->record_capacity, batch->record_count + 1,
                                 sizeof *batch->records);
    batch->records[batch->record_count++] =
        (struct batch_record){collector, table, dump(keys), state ? dump(state) : NULL};
}

void batch_drop_oldest(struct batch *batch, size_t entries) {
    for (size_t i = 0; i < entries; i++)
        free(batch->entries[i]);
    batch->entry_count -= entries;
    if (batch->entry_count)
        memmove(batch->entries, batch->entries + entries,
                batch->entry_count * sizeof(struct journal_entry *));
}

void batch_free(struct batch *batch) {
    batch_drop_oldest(batch, batch->entry_count);
    for (size_t i = 0; i < batch->record_count; i++) {
        free(batch->records[i].keys);
        free(batch->records[i].state);
    }
    free(batch->entries);
    free(batch->records);
    *batch = (struct batch){0};
}
