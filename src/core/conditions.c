/* Lists the conditions that are raised. */
#include "core/conditions.h"

#include <stdio.h>

enum { SUBJECT_SIZE = TABLE_KEY_SIZE + PLUGIN_MAX_KEYS * 256 };

static const char *name_row(const struct view *view, char room[SUBJECT_SIZE]) {
    const struct catalogue_table *table = view->entry->row->table;
    const struct texts *texts = view->entry->texts;
    for (size_t i = 0; texts && i < table->column_count; i++)
        if ((table->declared->columns[i].options & PLUGIN_SUBJECT) && texts->columns[i])
            return texts->columns[i];
    size_t length = 0;
    for (size_t i = 0; i < table->key_count; i++)
        if (*view->keys[i])
            length +=
                (size_t)snprintf(room + length, SUBJECT_SIZE - length, "%s%s %s", length ? " " : "",
                                 table->declared->keys[i].label, view->keys[i]);
    return length ? room : "this node";
}

static bool is_raised(const struct view *view, const struct catalogue_table *table, size_t index) {
    const struct plugin_column *column = &table->declared->columns[index];
    if (column->type != PLUGIN_CONDITION)
        return false;
    if (column->options & PLUGIN_RAISED_WHEN_STALE)
        return view->stale;
    struct cell cell = view_frame_cell(table, view->frame, index);
    return cell.kind == CELL_NUMBER && cell.number != 0;
}

static void visit_row(struct raised raised, const struct entry *entry, uint64_t now,
                      conditions_visitor *visit, void *context) {
    struct view view;
    char room[SUBJECT_SIZE];
    view_open(&view, entry, now);
    raised.view = &view;
    for (size_t i = 0; i < raised.table->column_count; i++) {
        if (is_raised(&view, raised.table, i)) {
            raised.column = &raised.table->declared->columns[i];
            raised.subject = name_row(&view, room);
            visit(&raised, context);
        }
    }
}

void conditions_visit(const struct stores *stores, uint64_t now, conditions_visitor *visit,
                      void *context) {
    for (size_t i = 0; i < stores->count; i++) {
        const struct catalogue *catalogue = store_catalogue(stores->items[i]);
        struct snapshot snapshot;
        store_snapshot(stores->items[i], &snapshot);
        for (size_t j = 0; j < snapshot.count; j++) {
            struct raised raised = {.plugin = catalogue->plugin, .table = &catalogue->tables[j]};
            const struct directory *directory = snapshot.tables[j];
            for (size_t k = 0; raised.table->condition_count && k < directory->count; k++)
                visit_row(raised, &directory->entries[k], now, visit, context);
        }
        store_release(&snapshot);
    }
}
