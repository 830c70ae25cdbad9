/* Where a catalogue's tables and columns lie in the MIB. */
#include "snmp/layout.h"

#include <stdlib.h>

#include "common/memory.h"

static enum syntax syntax_of(const struct catalogue_table *table,
                             const struct catalogue_output *output) {
    if (output->aspect == ASPECT_OVERFLOW)
        return SYNTAX_CONDITION;
    if (output->aspect == ASPECT_VALUE) {
        enum plugin_type type = table->declared->columns[output->column].type;
        if (type != PLUGIN_GAUGE)
            return type == PLUGIN_COUNTER ? SYNTAX_COUNTER
                   : type == PLUGIN_TEXT  ? SYNTAX_TEXT
                                          : SYNTAX_CONDITION;
    }
    return output->declared->snmp_signed ? SYNTAX_INTEGER : SYNTAX_GAUGE;
}

static int compare_columns(const void *left, const void *right) {
    return oid_compare(&((const struct layout_column *)left)->number, 1,
                       &((const struct layout_column *)right)->number, 1);
}

static void list_columns(struct layout_table *layout) {
    const struct catalogue_table *table = layout->table;
    struct layout_column *columns =
        memory_new(table->key_count + table->output_count + 1, sizeof *columns);
    size_t count = 0;
    for (size_t i = 0; i < table->key_count; i++) {
        const struct plugin_key *key = &table->declared->keys[i];
        columns[count++] =
            (struct layout_column){LAYOUT_FIRST_KEY_COLUMN + (uint32_t)i, key->snmp_name,
                                   key->numeric ? SYNTAX_NUMERIC_KEY : SYNTAX_TEXT, .key = i};
    }
    bool has_counter = false;
    for (size_t i = 0; i < table->output_count; i++) {
        const struct catalogue_output *output = &table->outputs[i];
        if (!output->declared->snmp_column)
            continue;
        enum syntax syntax = syntax_of(table, output);
        has_counter |= syntax == SYNTAX_COUNTER;
        columns[count++] = (struct layout_column){
            output->declared->snmp_column, output->declared->snmp_name, syntax, .output = output};
    }
    if (has_counter)
        columns[count++] = (struct layout_column){LAYOUT_DISCONTINUITY_COLUMN, "Discontinuity",
                                                  .syntax = SYNTAX_TIME_STAMP};
    qsort(columns, count, sizeof *columns, compare_columns);
    layout->columns = columns;
    layout->column_count = count;
}

static int compare_tables(const void *left, const void *right) {
    const struct object_id *mine = &((const struct layout_table *)left)->id;
    const struct object_id *theirs = &((const struct layout_table *)right)->id;
    return oid_compare(mine->arcs, mine->length, theirs->arcs, theirs->length);
}

struct layout layout_new(const struct catalogue *catalogue, const struct object_id *root) {
    const struct plugin *plugin = catalogue->plugin;
    struct layout layout = {plugin,
                            .tables = memory_new(catalogue->table_count, sizeof *layout.tables)};
    for (size_t i = 0; plugin->snmp_arc && i < catalogue->table_count; i++) {
        if (!plugin->tables[i].snmp_arc)
            continue;
        struct layout_table table = {catalogue, &catalogue->tables[i], i, .id = *root};
        oid_append(&table.id, LAYOUT_OBJECTS);
        oid_append(&table.id, plugin->snmp_arc);
        oid_append(&table.id, plugin->tables[i].snmp_arc);
        if (table.table->key_count)
            oid_append(&table.id, 1);
        list_columns(&table);
        if (table.column_count)
            layout.tables[layout.table_count++] = table;
        else
            free(table.columns);
    }
    qsort(layout.tables, layout.table_count, sizeof *layout.tables, compare_tables);
    return layout;
}

void layout_free(struct layout *layout) {
    for (size_t i = 0; i < layout->table_count; i++)
        free(layout->tables[i].columns);
    free(layout->tables);
}

const struct layout_table *layout_find(const struct layout *layout, size_t position) {
    const struct layout_table *table = layout->tables;
    while (table->position != position)
        table++;
    return table;
}
