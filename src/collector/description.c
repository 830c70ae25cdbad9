/* Carries a plugin's declarations between processes. One walk both writes and reads, so the two
 * cannot drift apart; it writes from copies, since a plugin's own data is constant. */
#include "collector/description.h"

#include <stdlib.h>

#include "collector/wire.h"
#include "common/memory.h"

enum { MAX_FLAGS = 256 };

struct walk {
    struct buffer *out; /* NULL when reading */
    struct wire in;
};

static void pass_bytes(struct walk *walk, void *field, size_t size) {
    if (walk->out)
        buffer_append(walk->out, field, size);
    else
        wire_read(&walk->in, field, size);
}

#define PASS(walk, field) pass_bytes(walk, &(field), sizeof(field))

static void pass_bool(struct walk *walk, bool *field) {
    uint8_t byte = *field;
    PASS(walk, byte);
    *field = byte != 0;
}

static void pass_text(struct walk *walk, const char **field) {
    bool present = *field != NULL;
    pass_bool(walk, &present);
    if (present && !walk->out)
        *field = wire_text(&walk->in);
    else if (*field && walk->out)
        buffer_append(walk->out, *field, strlen(*field) + 1);
}

typedef void pass_element(struct walk *walk, void *element);

/* Returns the array: when reading, a new one, or NULL if it is empty. */
static const void *pass_array(struct walk *walk, const void *array, size_t *count, size_t most,
                              size_t size, pass_element *pass) {
    PASS(walk, *count);
    if (*count > most) {
        *count = 0;
        wire_fail(&walk->in);
    }
    if (*count == 0)
        return NULL;
    char *copy = memory_new(*count, size);
    if (walk->out && array)
        memcpy(copy, array, *count * size);
    for (size_t i = 0; i < *count; i++)
        pass(walk, copy + i * size);
    if (!walk->out)
        return copy;
    free(copy);
    return array;
}

static void pass_output(struct walk *walk, struct plugin_output *output) {
    pass_text(walk, &output->metric);
    pass_text(walk, &output->help);
    pass_text(walk, &output->labels);
    pass_bool(walk, &output->hide_zero);
    PASS(walk, output->snmp_column);
    pass_text(walk, &output->snmp_name);
    pass_text(walk, &output->snmp_units);
    PASS(walk, output->snmp_scale);
    pass_bool(walk, &output->snmp_signed);
    pass_text(walk, &output->label);
}

static void pass_rule(struct walk *walk, void *element) {
    struct plugin_rule *rule = element;
    PASS(walk, rule->kind);
    PASS(walk, rule->options);
    pass_text(walk, &rule->table);
    pass_text(walk, &rule->columns);
    pass_text(walk, &rule->gate);
    pass_text(walk, &rule->limit);
    pass_text(walk, &rule->window);
    pass_text(walk, &rule->noun);
}

static void pass_loss(struct walk *walk, void *element) {
    struct plugin_loss *loss = element;
    pass_text(walk, &loss->forget_after);
    pass_text(walk, &loss->include);
    pass_text(walk, &loss->exclude);
}

static void pass_column(struct walk *walk, void *element) {
    struct plugin_column *column = element;
    pass_text(walk, &column->name);
    PASS(walk, column->type);
    pass_text(walk, &column->meaning);
    PASS(walk, column->options);
    PASS(walk, column->decimals);
    pass_output(walk, &column->value);
    pass_output(walk, &column->rate);
    pass_output(walk, &column->peak);
    pass_output(walk, &column->overflow);
    PASS(walk, column->severity);
    pass_text(walk, &column->advice);
    column->rules = pass_array(walk, column->rules, &column->rule_count, PLUGIN_MAX_RULES,
                               sizeof *column->rules, pass_rule);
    pass_text(walk, &column->hold);
    pass_text(walk, &column->states);
}

static void pass_table(struct walk *walk, void *element) {
    struct plugin_table *table = element;
    pass_text(walk, &table->name);
    pass_text(walk, &table->help);
    pass_text(walk, &table->snmp_name);
    PASS(walk, table->snmp_arc);
    PASS(walk, table->max_rows);
    pass_bool(walk, &table->history);
    for (size_t i = 0; i < PLUGIN_MAX_KEYS; i++) {
        pass_text(walk, &table->keys[i].label);
        pass_text(walk, &table->keys[i].snmp_name);
        pass_text(walk, &table->keys[i].help);
        pass_bool(walk, &table->keys[i].numeric);
    }
    table->columns = pass_array(walk, table->columns, &table->column_count, PLUGIN_MAX_COLUMNS,
                                sizeof *table->columns, pass_column);
    PASS(walk, table->options);
    size_t losses = table->loss != NULL;
    table->loss = pass_array(walk, table->loss, &losses, 1, sizeof *table->loss, pass_loss);
}

static void pass_flag(struct walk *walk, void *element) {
    struct plugin_flag *flag = element;
    pass_text(walk, &flag->name);
    PASS(walk, flag->type);
    pass_text(walk, &flag->fallback);
    pass_text(walk, &flag->help);
    pass_text(walk, &flag->placeholder);
    pass_bool(walk, &flag->repeatable);
    PASS(walk, flag->minimum);
    PASS(walk, flag->maximum);
}

static void pass_plugin(struct walk *walk, struct plugin *plugin) {
    pass_text(walk, &plugin->name);
    pass_text(walk, &plugin->help);
    PASS(walk, plugin->snmp_arc);
    pass_bool(walk, &plugin->enabled);
    PASS(walk, plugin->needs);
    pass_text(walk, &plugin->interval);
    PASS(walk, plugin->timeout_seconds);
    plugin->tables = pass_array(walk, plugin->tables, &plugin->table_count, PLUGIN_MAX_TABLES,
                                sizeof *plugin->tables, pass_table);
    plugin->flags = pass_array(walk, plugin->flags, &plugin->flag_count, MAX_FLAGS,
                               sizeof *plugin->flags, pass_flag);
}

void description_write(struct buffer *out, const struct plugin *plugin) {
    struct plugin copy = *plugin;
    pass_plugin(&(struct walk){.out = out}, &copy);
}

struct plugin *description_read(const char *bytes, size_t length) {
    struct walk walk = {.in = {.at = bytes, .end = bytes + length}};
    struct plugin *plugin = memory_new(1, sizeof *plugin);
    pass_plugin(&walk, plugin);
    if (walk.in.failed || walk.in.at != walk.in.end) {
        description_free(plugin);
        return NULL;
    }
    return plugin;
}

void description_free(struct plugin *plugin) {
    if (!plugin)
        return;
    for (size_t i = 0; i < plugin->table_count; i++) {
        const struct plugin_table *table = &plugin->tables[i];
        for (size_t j = 0; j < table->column_count; j++)
            free((void *)table->columns[j].rules);
        free((void *)table->columns);
        free((void *)table->loss);
    }
    free((void *)plugin->tables);
    free((void *)plugin->flags);
    free(plugin);
}
