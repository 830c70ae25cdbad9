/* Lists the conditions that are raised or suspected. */
#include "core/raised.h"

static void visit_row(struct raised raised, const struct entry *entry, uint64_t now,
                      raised_visitor *visit, void *context) {
    const struct catalogue_table *table = entry->row->table;
    bool silent = raised.unconfirmed, stale = now >= entry->row->expires;
    raised.row = entry->row;
    raised.subject = entry->conditions->subject;
    if (table->common_name != CATALOGUE_NONE && entry->texts)
        raised.common_name = entry->texts->columns[table->common_name];
    for (size_t i = 0; i < table->condition_count; i++) {
        size_t column = table->conditions[i];
        raised.column = &table->declared->columns[column];
        raised.condition = conditions_find(entry->conditions, column);
        /* For these two, the silence is itself the evidence. */
        bool needs_sample =
            !(raised.column->options & (PLUGIN_RAISED_WHEN_STALE | PLUGIN_RAISED_WHEN_LOST)) ||
            (column == table->raised_when_lost && entry->row->expires);
        raised.unconfirmed = silent || (stale && needs_sample) ||
                             (raised.condition && raised.condition->unconfirmed);
        if (raised.condition || row_has_bit(entry->conditions->suspected, column))
            visit(&raised, context);
    }
}

void raised_visit(const struct store *store, const struct snapshot *snapshot, uint64_t now,
                  raised_visitor *visit, void *context) {
    struct raised raised = {.plugin = store_catalogue(store)->plugin,
                            .unconfirmed = snapshot->health != STORE_UP};
    for (size_t i = 0; i < snapshot->count; i++) {
        const struct directory *directory = snapshot->tables[i];
        for (size_t j = 0; directory->troubled && j < directory->count; j++)
            if (conditions_troubled(directory->entries[j].conditions))
                visit_row(raised, &directory->entries[j], now, visit, context);
    }
}
