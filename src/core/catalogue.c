/* A plugin's declarations, indexed for the store and for the servers. */
#include "core/catalogue.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "core/frame.h"

enum { DEFAULT_MAX_ROWS = 1024 };

const struct plugin_output *catalogue_aspect(const struct plugin_column *column,
                                             enum aspect aspect) {
    const struct plugin_output *outputs[] = {&column->value, &column->rate, &column->peak,
                                             &column->overflow};
    const struct plugin_output *output = outputs[aspect];
    return output->metric || output->snmp_column ? output : NULL;
}

size_t catalogue_key_count(const struct plugin_table *table) {
    size_t count = 0;
    while (count < PLUGIN_MAX_KEYS && table->keys[count].label)
        count++;
    return count;
}

const char *catalogue_severity_name(enum plugin_severity severity) {
    return severity == PLUGIN_CRITICAL  ? "critical"
           : severity == PLUGIN_WARNING ? "warning"
                                        : "notice";
}

static void place_column(struct catalogue_table *table, size_t index) {
    const struct plugin_column *column = &table->declared->columns[index];
    struct catalogue_place *place = &table->places[index];
    if (column->type == PLUGIN_TEXT)
        table->text_count++;
    else
        place->word = (uint16_t)table->frame_words++;
    if (column->type == PLUGIN_CONDITION)
        table->condition_count++;
    if (column->type == PLUGIN_COUNTER)
        place->counter = (uint8_t)table->counter_count++;
    if (catalogue_aspect(column, ASPECT_PEAK)) {
        place->peak = (uint8_t)table->peak_count++;
        place->peak_word = (uint16_t)table->frame_words++;
    }
    if (catalogue_aspect(column, ASPECT_RATE) || place->peak_word)
        table->rated[table->rated_count++] = (uint8_t)index;
}

static void index_table(struct catalogue_table *table, const struct plugin_table *declared) {
    size_t columns = declared->column_count;
    *table = (struct catalogue_table){
        .declared = declared,
        .key_count = catalogue_key_count(declared),
        .column_count = columns,
        .max_rows = declared->max_rows ? declared->max_rows : DEFAULT_MAX_ROWS,
        .outputs = memory_new(columns * ASPECT_COUNT, sizeof *table->outputs),
        .places = memory_new(columns, sizeof *table->places),
        .rated = memory_new(columns, sizeof *table->rated),
        .frame_words = FRAME_MARKS + FRAME_MARK_WORDS(columns),
    };
    for (size_t i = 0; i < columns; i++) {
        place_column(table, i);
        for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
            const struct plugin_output *output = catalogue_aspect(&declared->columns[i], aspect);
            if (output)
                table->outputs[table->output_count++] =
                    (struct catalogue_output){.declared = output, .column = i, .aspect = aspect};
        }
    }
}

static void join_family(struct catalogue *catalogue, const struct catalogue_table *table,
                        struct catalogue_output *output) {
    while (output->family < catalogue->family_count &&
           strcmp(catalogue->families[output->family].name, output->declared->metric) != 0)
        output->family++;
    struct catalogue_family *family = &catalogue->families[output->family];
    if (output->family == catalogue->family_count) {
        catalogue->family_count++;
        family->name = output->declared->metric;
        family->counter = output->aspect == ASPECT_VALUE &&
                          table->declared->columns[output->column].type == PLUGIN_COUNTER;
    }
    if (!family->help)
        family->help = output->declared->help;
}

struct catalogue *catalogue_new(const struct plugin *plugin) {
    struct catalogue *catalogue = memory_new(1, sizeof *catalogue);
    catalogue->plugin = plugin;
    catalogue->table_count = plugin->table_count;
    catalogue->tables = memory_new(plugin->table_count, sizeof *catalogue->tables);
    size_t outputs = 0;
    for (size_t i = 0; i < plugin->table_count; i++) {
        index_table(&catalogue->tables[i], &plugin->tables[i]);
        outputs += catalogue->tables[i].output_count;
    }
    catalogue->families = memory_new(outputs, sizeof *catalogue->families);
    for (size_t i = 0; i < plugin->table_count; i++) {
        struct catalogue_table *table = &catalogue->tables[i];
        for (size_t j = 0; j < table->output_count; j++)
            if (table->outputs[j].declared->metric)
                join_family(catalogue, table, &table->outputs[j]);
    }
    return catalogue;
}

void catalogue_free(struct catalogue *catalogue) {
    for (size_t i = 0; i < catalogue->table_count; i++) {
        free(catalogue->tables[i].outputs);
        free(catalogue->tables[i].places);
        free(catalogue->tables[i].rated);
    }
    free(catalogue->tables);
    free(catalogue->families);
    free(catalogue);
}
