/* Follows how far a table's totals have moved from their saved copy. */
#include "core/unsaved.h"

#include "common/memory.h"

#define TOO_OFTEN_TO_SAVE (30 * PLUGIN_SECOND)

struct unsaved *unsaved_of(struct row *row) {
    if (!row->unsaved)
        row->unsaved = memory_new(1, sizeof *row->unsaved);
    return row->unsaved;
}

static struct counter *counter_of(const struct row *row, size_t column) {
    return &row->counters[row->table->places[column].counter];
}

bool unsaved_saves_running(struct row *row, size_t column) {
    return !unsaved_of(row)->self_restoring || counter_of(row, column)->started;
}

struct effect {
    bool rises, urgent;
};

static struct effect preview_reading(struct row *row, size_t column,
                                     const struct plugin_value *value) {
    struct counter *counter = counter_of(row, column);
    struct counter_step step = counter_preview(counter, value->count, value->format);
    /* Prometheus takes a total that has fallen a little for that many new events. One that starts
     * again from the hardware's reading is only a reset. */
    if (row_has_bit(row->unsaved->doubtful, column) &&
        (step.event == COUNTER_RESET || step.event == COUNTER_REBASED))
        *counter = (struct counter){0};
    row_set_bit(row->unsaved->doubtful, column, false);
    return (struct effect){step.gained > 0,
                           step.event != COUNTER_FIRST && step.event != COUNTER_COUNTED};
}

static struct effect preview(struct row *row, size_t column, const struct plugin_sample *sample) {
    const struct plugin_value *value = &sample->values[column];
    uint64_t total = counter_of(row, column)->total;
    bool was_self_restoring = row->unsaved->self_restoring;
    switch (value->kind) {
    case PLUGIN_VALUE_READING:
    case PLUGIN_VALUE_SPARSE:
        return preview_reading(row, column, value);
    case PLUGIN_VALUE_INCREMENT:
        return (struct effect){value->count > 0, value->count > 0 && !was_self_restoring};
    case PLUGIN_VALUE_AT_LEAST:
        row->unsaved->self_restoring = sample->interval < TOO_OFTEN_TO_SAVE;
        return (struct effect){value->count > total, total && !was_self_restoring};
    case PLUGIN_VALUE_VERBATIM:
        return (struct effect){.rises = value->count != total};
    default:
        return (struct effect){0};
    }
}

/* A total's first rise is saved at once. After a crash, a total that the file does not mark as
 * moving is trusted to be what was served, so the mark must be there before anything higher is. */
static bool is_first_rise(struct row *row, size_t column, const struct plugin_value *value) {
    bool is_start = counter_of(row, column)->total == 0 && !row->last_ended;
    if (is_start || row_has_bit(row->unsaved->moving, column))
        return false;
    row_set_bit(row->unsaved->moving, column, true);
    return value->kind == PLUGIN_VALUE_READING || unsaved_saves_running(row, column);
}

void unsaved_note(struct table *table, struct row *row, const struct plugin_sample *sample) {
    const struct catalogue_table *catalogue = table->catalogue;
    if (catalogue->counter_count)
        unsaved_of(row);
    for (size_t i = 0; i < catalogue->column_count; i++) {
        if (catalogue->declared->columns[i].type != PLUGIN_COUNTER)
            continue;
        struct effect effect = preview(row, i, sample);
        if (effect.rises) {
            table->changes |= TABLE_TOTALS_CHANGED;
            effect.urgent |= is_first_rise(row, i, &sample->values[i]);
        }
        if (effect.urgent)
            table->changes |= TABLE_TOTALS_URGENT;
    }
}
