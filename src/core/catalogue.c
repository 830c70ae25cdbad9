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

size_t catalogue_find_table(const struct plugin *plugin, const char *name) {
    for (size_t i = 0; i < plugin->table_count; i++)
        if (plugin->tables[i].name && strcmp(plugin->tables[i].name, name) == 0)
            return i;
    return CATALOGUE_NONE;
}

size_t catalogue_find_column(const struct plugin_table *table, const char *name, size_t length) {
    for (size_t i = 0; i < table->column_count; i++) {
        const char *own = table->columns[i].name;
        if (own && strlen(own) == length && strncmp(own, name, length) == 0)
            return i;
    }
    return CATALOGUE_NONE;
}

bool catalogue_resolve_rule(const struct plugin *plugin, size_t own,
                            const struct plugin_rule *declared, struct catalogue_rule *rule) {
    *rule = (struct catalogue_rule){
        .declared = declared,
        .table = declared->table ? catalogue_find_table(plugin, declared->table) : own,
        .gate = declared->gate ? catalogue_find_column(&plugin->tables[own], declared->gate,
                                                       strlen(declared->gate))
                               : CATALOGUE_NONE};
    if (rule->table == CATALOGUE_NONE || (declared->gate && rule->gate == CATALOGUE_NONE))
        return false;
    for (const char *at = declared->columns; at && *(at += strspn(at, " "));) {
        size_t length = strcspn(at, " ");
        size_t column = catalogue_find_column(&plugin->tables[rule->table], at, length);
        if (column == CATALOGUE_NONE || rule->column_count == PLUGIN_MAX_RULE_COLUMNS)
            return false;
        rule->columns[rule->column_count++] = (uint8_t)column;
        at += length;
    }
    return true;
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
    if (column->type == PLUGIN_CONDITION) {
        place->condition = (uint8_t)table->condition_count;
        table->conditions[table->condition_count++] = (uint8_t)index;
        place->rule = (uint16_t)table->rule_count;
        table->rule_count += column->rule_count;
    }
    if (column->type == PLUGIN_COUNTER)
        place->counter = (uint8_t)table->counter_count++;
    if (catalogue_aspect(column, ASPECT_PEAK)) {
        place->peak = (uint8_t)table->peak_count++;
        place->peak_word = (uint16_t)table->frame_words++;
    }
    if (catalogue_aspect(column, ASPECT_RATE) || place->peak_word)
        table->rated[table->rated_count++] = (uint8_t)index;
}

size_t catalogue_find_option(const struct plugin_table *table, unsigned option) {
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].options & option)
            return i;
    return CATALOGUE_NONE;
}

static void add_output(struct catalogue_table *table, const struct plugin_output *declared,
                       size_t column, enum aspect aspect) {
    if (declared)
        table->outputs[table->output_count++] =
            (struct catalogue_output){.declared = declared, .column = column, .aspect = aspect};
}

static void add_sibling(struct catalogue_table *table, size_t column, enum aspect aspect,
                        const char *suffix, const char *help) {
    const struct plugin_output *value = &table->declared->columns[column].value;
    struct plugin_output *sibling = memory_new(1, sizeof *sibling);
    *sibling = (struct plugin_output){.metric = memory_format("%s%s", value->metric, suffix),
                                      .help = help,
                                      .labels = value->labels};
    add_output(table, sibling, column, aspect);
}

static void list_outputs(struct catalogue_table *table, size_t index) {
    const struct plugin_column *column = &table->declared->columns[index];
    for (enum aspect aspect = 0; aspect < ASPECT_DECLARED; aspect++)
        add_output(table, catalogue_aspect(column, aspect), index, aspect);
    if (column->type != PLUGIN_CONDITION || !column->value.metric)
        return;
    add_sibling(table, index, ASPECT_SINCE, "_since_seconds",
                "When the condition was raised, since the Unix epoch. Present while it is.");
    add_sibling(table, index, ASPECT_ACKNOWLEDGED, "_acknowledged",
                "1, and present while the condition is raised and acknowledged.");
    add_sibling(table, index, ASPECT_WORDS, "_info",
                "1 while the condition is raised, with the labels severity, subject and evidence. "
                "The evidence is renewed every 15 minutes.");
}

static void index_table(struct catalogue_table *table, const struct plugin_table *declared) {
    size_t columns = declared->column_count;
    *table = (struct catalogue_table){
        .declared = declared,
        .key_count = catalogue_key_count(declared),
        .column_count = columns,
        .max_rows = declared->max_rows ? declared->max_rows : DEFAULT_MAX_ROWS,
        .outputs = memory_new(columns * ASPECT_DECLARED, sizeof *table->outputs),
        .places = memory_new(columns, sizeof *table->places),
        .rated = memory_new(columns, sizeof *table->rated),
        .frame_words = FRAME_MARKS + FRAME_MARK_WORDS(columns),
        .conditions = memory_new(columns, sizeof *table->conditions),
        .kept = memory_new(columns, sizeof *table->kept),
        .subject = catalogue_find_option(declared, PLUGIN_SUBJECT),
        .identity = catalogue_find_option(declared, PLUGIN_IDENTITY),
        .place = catalogue_find_option(declared, PLUGIN_PLACE),
        .part_of = catalogue_find_option(declared, PLUGIN_PART_OF),
        .common_name = catalogue_find_option(declared, PLUGIN_COMMON_NAME),
        .raised_when_lost = catalogue_find_option(declared, PLUGIN_RAISED_WHEN_LOST),
        .raised_when_stale = catalogue_find_option(declared, PLUGIN_RAISED_WHEN_STALE),
    };
    for (size_t i = 0; i < columns; i++) {
        place_column(table, i);
        list_outputs(table, i);
    }
}

static void keep_column(struct catalogue_table *table, size_t column) {
    if (memchr(table->kept, (int)column, table->kept_count))
        return;
    table->places[column].kept = (uint8_t)table->kept_count;
    table->kept[table->kept_count++] = (uint8_t)column;
}

static void index_rules(struct catalogue *catalogue, size_t index, size_t column) {
    struct catalogue_table *table = &catalogue->tables[index];
    const struct plugin_column *declared = &table->declared->columns[column];
    for (size_t i = 0; declared->type == PLUGIN_CONDITION && i < declared->rule_count; i++) {
        struct catalogue_rule *rule = &table->rules[table->places[column].rule + i];
        catalogue_resolve_rule(catalogue->plugin, index, &declared->rules[i], rule);
        rule->baseline = table->baseline_count;
        table->baseline_count += catalogue_counted_columns(rule);
        for (size_t j = 0; rule->declared->kind == PLUGIN_SHARED_BY && j < rule->column_count; j++)
            keep_column(&catalogue->tables[rule->table], rule->columns[j]);
    }
}

/* Rules name other tables, so this comes after all of them are indexed. */
static void index_memory(struct catalogue *catalogue, size_t index) {
    struct catalogue_table *table = &catalogue->tables[index];
    table->rules = memory_new(table->rule_count, sizeof *table->rules);
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->declared->columns[i].options &
            (PLUGIN_JOURNALED | PLUGIN_IDENTITY | PLUGIN_PLACE | PLUGIN_RECALLED | PLUGIN_PART_OF))
            keep_column(table, i);
        index_rules(catalogue, index, i);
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
        index_memory(catalogue, i);
        for (size_t j = 0; j < table->output_count; j++)
            if (table->outputs[j].declared->metric)
                join_family(catalogue, table, &table->outputs[j]);
    }
    return catalogue;
}

static void free_table(struct catalogue_table *table) {
    for (size_t i = 0; i < table->output_count; i++) {
        if (table->outputs[i].aspect >= ASPECT_DECLARED) {
            free((void *)table->outputs[i].declared->metric);
            free((void *)table->outputs[i].declared);
        }
    }
    free(table->outputs);
    free(table->places);
    free(table->rated);
    free(table->conditions);
    free(table->rules);
    free(table->kept);
}

void catalogue_free(struct catalogue *catalogue) {
    for (size_t i = 0; i < catalogue->table_count; i++)
        free_table(&catalogue->tables[i]);
    free(catalogue->tables);
    free(catalogue->families);
    free(catalogue);
}
