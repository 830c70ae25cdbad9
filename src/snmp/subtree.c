/* Where a catalogue's tables and columns lie in the MIB. */
#include "snmp/subtree.h"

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
    return oid_compare(&((const struct subtree_column *)left)->number, 1,
                       &((const struct subtree_column *)right)->number, 1);
}

static void list_columns(struct subtree_table *served) {
    const struct catalogue_table *table = served->table;
    struct subtree_column *columns =
        memory_new(table->key_count + table->output_count + 1, sizeof *columns);
    size_t count = 0;
    for (size_t i = 0; i < table->key_count; i++) {
        const struct plugin_key *key = &table->declared->keys[i];
        columns[count++] =
            (struct subtree_column){SUBTREE_FIRST_KEY_COLUMN + (uint32_t)i, key->snmp_name,
                                    key->numeric ? SYNTAX_NUMERIC_KEY : SYNTAX_TEXT, .key = i};
    }
    bool has_counter = false;
    for (size_t i = 0; i < table->output_count; i++) {
        const struct catalogue_output *output = &table->outputs[i];
        if (!output->declared->snmp_column)
            continue;
        enum syntax syntax = syntax_of(table, output);
        has_counter |= syntax == SYNTAX_COUNTER;
        columns[count++] = (struct subtree_column){
            output->declared->snmp_column, output->declared->snmp_name, syntax, .output = output};
    }
    if (has_counter)
        columns[count++] = (struct subtree_column){SUBTREE_DISCONTINUITY_COLUMN, "Discontinuity",
                                                   .syntax = SYNTAX_TIME_STAMP};
    qsort(columns, count, sizeof *columns, compare_columns);
    served->columns = columns;
    served->column_count = count;
}

static int compare_tables(const void *left, const void *right) {
    const struct object_id *mine = &((const struct subtree_table *)left)->id;
    const struct object_id *theirs = &((const struct subtree_table *)right)->id;
    return oid_compare(mine->arcs, mine->length, theirs->arcs, theirs->length);
}

struct subtree subtree_new(const struct catalogue *catalogue, const struct object_id *root) {
    const struct plugin *plugin = catalogue->plugin;
    struct subtree subtree = {plugin,
                              .tables = memory_new(catalogue->table_count, sizeof *subtree.tables)};
    for (size_t i = 0; plugin->snmp_arc && i < catalogue->table_count; i++) {
        if (!plugin->tables[i].snmp_arc)
            continue;
        struct subtree_table table = {catalogue, &catalogue->tables[i], i, .id = *root};
        oid_append(&table.id, SUBTREE_OBJECTS);
        oid_append(&table.id, plugin->snmp_arc);
        oid_append(&table.id, plugin->tables[i].snmp_arc);
        if (table.table->key_count)
            oid_append(&table.id, 1);
        list_columns(&table);
        if (table.column_count)
            subtree.tables[subtree.table_count++] = table;
        else
            free(table.columns);
    }
    qsort(subtree.tables, subtree.table_count, sizeof *subtree.tables, compare_tables);
    return subtree;
}

void subtree_free(struct subtree *subtree) {
    for (size_t i = 0; i < subtree->table_count; i++)
        free(subtree->tables[i].columns);
    free(subtree->tables);
}

const struct subtree_table *subtree_find(const struct subtree *subtree, size_t position) {
    const struct subtree_table *table = subtree->tables;
    while (table->position != position)
        table++;
    return table;
}
