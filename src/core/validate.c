/* Refuses a plugin whose declarations would spoil /metrics or the MIB for the others. */
#include "core/validate.h"

#include <string.h>

#include "common/memory.h"
#include "common/text.h"
#include "core/validate_rules.h"

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

enum { MAX_NAME = 128, MAX_SNMP_NAME = 32, MAX_DECIMALS = 18, MAX_PROSE = 2048 };

static bool spelled(const char *name, const char *first, const char *rest, size_t longest) {
    return name && *name && strchr(first, *name) && !name[strspn(name, rest)] &&
           strlen(name) <= longest;
}

static bool is_name(const char *name) {
    return spelled(name, LOWER UPPER, LOWER UPPER DIGITS "_", MAX_NAME);
}

static bool is_snmp_name(const char *name, const char *first) {
    return spelled(name, first, LOWER UPPER DIGITS, MAX_SNMP_NAME);
}

static bool is_prose(const char *text) {
    char printable[MAX_PROSE];
    if (!text)
        return true;
    text_printable(printable, sizeof printable, text);
    return strcmp(printable, text) == 0;
}

static bool same(const char *left, const char *right) {
    return strcmp(left ? left : "", right ? right : "") == 0;
}

static bool is_key(const struct plugin_table *table, size_t keys, const char *name, size_t length) {
    for (size_t i = 0; i < keys; i++)
        if (strlen(table->keys[i].label) == length && !strncmp(table->keys[i].label, name, length))
            return true;
    return false;
}

/* name="value",... with no escapes, and no name that is a key's. */
static bool are_labels(const struct plugin_table *table, const char *labels) {
    for (const char *at = labels; at; at++) {
        size_t length = strspn(at, LOWER UPPER DIGITS "_");
        if (length == 0 || strchr(DIGITS, *at) || strncmp(at + length, "=\"", 2) != 0 ||
            is_key(table, catalogue_key_count(table), at, length))
            return false;
        at += length + 2;
        at += strcspn(at, "\"\\");
        if (*at++ != '"' || (*at && *at != ','))
            return false;
        if (!*at)
            break;
    }
    return is_prose(labels);
}

static const char *output_fault(const struct plugin_table *table,
                                const struct plugin_output *output) {
    if (output->metric && !is_name(output->metric))
        return "a metric's name is not valid";
    if (!are_labels(table, output->labels))
        return "its labels are not of the form name=\"value\",... or repeat a key";
    if (!is_prose(output->help) || !is_prose(output->snmp_units))
        return "its help or units are not one printable line";
    if (output->snmp_column && output->snmp_column < PLUGIN_FIRST_SNMP_COLUMN)
        return "SNMP columns start at 20";
    if (output->snmp_column && !is_snmp_name(output->snmp_name, UPPER DIGITS))
        return "an SNMP column needs a name of letters and digits that starts with a capital";
    return NULL;
}

static const char *column_fault(const struct plugin_table *table,
                                const struct plugin_column *column) {
    const char *label = catalogue_label(column);
    if (!is_name(column->name) || !is_name(label))
        return "its name is not valid";
    if (column->type > PLUGIN_CONDITION || column->decimals > MAX_DECIMALS)
        return "its type or decimals are not valid";
    if (!is_prose(column->meaning) || !is_prose(column->advice) || !is_prose(column->states))
        return "its meaning or advice is not one printable line";
    for (size_t i = 0; i < column->rule_count; i++)
        if (!is_prose(column->rules[i].noun))
            return "a rule's noun is not one printable line";
    if (column->type == PLUGIN_CONDITION &&
        (column->severity < PLUGIN_NOTICE || column->severity > PLUGIN_CRITICAL))
        return "a condition needs a severity";
    if (column->type == PLUGIN_TEXT && column->value.metric &&
        is_key(table, catalogue_key_count(table), label, strlen(label)))
        return "a text's label repeats a key";
    for (const struct plugin_column *other = table->columns; other < column; other++)
        if (same(other->name, column->name))
            return "its name is taken";
    for (enum aspect aspect = 0; aspect < ASPECT_DECLARED; aspect++) {
        const struct plugin_output *output = catalogue_aspect(column, aspect);
        if (output && aspect != ASPECT_VALUE && column->type != PLUGIN_COUNTER)
            return "only a counter has a rate, a peak or an overflow";
        if (output && output_fault(table, output))
            return output_fault(table, output);
    }
    return NULL;
}

static const char *table_fault(const struct plugin *plugin, const struct plugin_table *table) {
    if (!is_name(table->name) || !is_prose(table->help))
        return "its name or help is not valid";
    if (table->column_count == 0 || table->column_count > PLUGIN_MAX_COLUMNS)
        return "a table has 1 to 128 columns";
    if (table->snmp_arc && !is_snmp_name(table->snmp_name, LOWER))
        return "it needs an SNMP name of letters and digits that starts in lower case";
    for (size_t i = 0; i < catalogue_key_count(table); i++) {
        const struct plugin_key *key = &table->keys[i];
        if (!is_name(key->label) || is_key(table, i, key->label, strlen(key->label)) ||
            !is_prose(key->help) || (table->snmp_arc && !is_snmp_name(key->snmp_name, UPPER)))
            return "a key's label, help or SNMP name is not valid";
    }
    for (const struct plugin_table *other = plugin->tables; other < table; other++)
        if (same(other->name, table->name) ||
            (table->snmp_arc && other->snmp_arc == table->snmp_arc))
            return "its name or SNMP arc is taken";
    return NULL;
}

static char *declaration_fault(const struct plugin *plugin) {
    if (!spelled(plugin->name, LOWER, LOWER DIGITS "_-", MAX_NAME) || !is_prose(plugin->help))
        return memory_text("its name or help is not valid");
    if (plugin->table_count > PLUGIN_MAX_TABLES)
        return memory_text("a plugin has 32 tables at most");
    for (size_t i = 0; i < plugin->flag_count; i++)
        if (!spelled(plugin->flags[i].name, LOWER, LOWER DIGITS "._-", MAX_NAME) ||
            plugin->flags[i].type > PLUGIN_FLAG_REGEX)
            return memory_format("flag %zu: its name or type is not valid", i);
    for (size_t i = 0; i < plugin->table_count; i++) {
        const struct plugin_table *table = &plugin->tables[i];
        const char *fault = table_fault(plugin, table);
        fault = fault ? fault : validate_loss(plugin, table);
        if (fault)
            return memory_format("table %s: %s", table->name ? table->name : "?", fault);
        for (size_t j = 0; j < table->column_count; j++) {
            const struct plugin_column *column = &table->columns[j];
            fault = column_fault(table, column);
            fault = fault ? fault : validate_judging(plugin, i, column);
            if (fault)
                return memory_format("table %s, column %s: %s", table->name,
                                     column->name ? column->name : "?", fault);
        }
    }
    return NULL;
}

static const char *clash(const struct catalogue *catalogue, const struct catalogue_table *table,
                         const struct catalogue_output *output) {
    const struct plugin_column *columns = table->declared->columns;
    const struct plugin_output *mine = output->declared;
    enum plugin_type type = columns[output->column].type;
    if (mine->metric && catalogue->families[output->family].counter !=
                            (type == PLUGIN_COUNTER && output->aspect == ASPECT_VALUE))
        return "its metric is both a counter and a gauge";
    for (const struct catalogue_output *other = table->outputs; other < output; other++) {
        const struct plugin_output *theirs = other->declared;
        bool two_labels = type == PLUGIN_TEXT && columns[other->column].type == PLUGIN_TEXT &&
                          !same(catalogue_label(&columns[output->column]),
                                catalogue_label(&columns[other->column]));
        if (mine->metric && same(mine->metric, theirs->metric) &&
            same(mine->labels, theirs->labels) && !two_labels)
            return "its metric and labels are taken";
        if (mine->snmp_column && theirs->snmp_column &&
            (mine->snmp_column == theirs->snmp_column || same(mine->snmp_name, theirs->snmp_name)))
            return "its SNMP column or name is taken";
    }
    return NULL;
}

char *validate_plugin(const struct plugin *plugin) {
    char *fault = declaration_fault(plugin);
    if (fault)
        return fault;
    struct catalogue *catalogue = catalogue_new(plugin);
    for (size_t i = 0; i < catalogue->table_count; i++) {
        const struct catalogue_table *table = &catalogue->tables[i];
        for (size_t j = 0; !fault && j < table->output_count; j++) {
            const char *reason = clash(catalogue, table, &table->outputs[j]);
            if (reason)
                fault =
                    memory_format("table %s, column %s: %s", table->declared->name,
                                  table->declared->columns[table->outputs[j].column].name, reason);
        }
    }
    catalogue_free(catalogue);
    return fault;
}

char *validate_together(const struct catalogue *newcomer, const struct catalogue *resident) {
    const struct plugin *mine = newcomer->plugin;
    const struct plugin *theirs = resident->plugin;
    if (same(mine->name, theirs->name) || (mine->snmp_arc && mine->snmp_arc == theirs->snmp_arc))
        return memory_format("its name or SNMP arc belongs to %s", theirs->name);
    for (size_t i = 0; i < newcomer->family_count; i++)
        for (size_t j = 0; j < resident->family_count; j++)
            if (same(newcomer->families[i].name, resident->families[j].name))
                return memory_format("the metric %s belongs to %s", newcomer->families[i].name,
                                     theirs->name);
    for (size_t i = 0; i < mine->flag_count; i++)
        for (size_t j = 0; j < theirs->flag_count; j++)
            if (same(mine->flags[i].name, theirs->flags[j].name))
                return memory_format("--%s belongs to %s", mine->flags[i].name, theirs->name);
    return NULL;
}
