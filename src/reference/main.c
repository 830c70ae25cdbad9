/* Prints docs/metrics.md from the catalogues of the plugins in the build tree. */
#include <stdlib.h>

#include "collector/registry.h"
#include "common/log.h"

static void print_cell(const char *text) {
    for (; text && *text; text++)
        printf(strchr("|<*", *text) ? "\\%c" : "%c", *text);
}

static bool is_in(const struct catalogue_output *output, size_t family) {
    return output->declared->metric && output->family == family;
}

static size_t count_outputs(const struct catalogue_table *table, size_t family) {
    size_t count = 0;
    for (size_t i = 0; i < table->output_count; i++)
        count += is_in(&table->outputs[i], family);
    return count;
}

/* The labels beyond the keys: each text's name, and the names in the constant ones. */
static void print_labels(const struct catalogue_table *table, size_t family) {
    const char *separator = "";
    for (size_t i = 0; i < table->output_count; i++) {
        const struct catalogue_output *output = &table->outputs[i];
        const struct plugin_column *column = &table->declared->columns[output->column];
        if (!is_in(output, family))
            continue;
        for (const char *at = *separator ? NULL : output->declared->labels; at && *at;) {
            printf("%s`%.*s`", separator, (int)strcspn(at, "="), at);
            separator = ", ";
            at = strstr(at, "\",");
            at = at ? at + 2 : NULL;
        }
        if (column->type == PLUGIN_TEXT) {
            printf("%s`%s`", separator, catalogue_label(column));
            separator = ", ";
        }
    }
}

static void print_families(const struct catalogue *catalogue, const struct catalogue_table *table) {
    puts("\n| Family | Type | Further labels | Meaning |\n|---|---|---|---|");
    for (size_t i = 0; i < catalogue->family_count; i++) {
        const struct catalogue_family *family = &catalogue->families[i];
        if (count_outputs(table, i) == 0)
            continue;
        printf("| `%s` | %s | ", family->name, family->counter ? "counter" : "gauge");
        print_labels(table, i);
        fputs(" | ", stdout);
        print_cell(family->help);
        puts(" |");
    }
}

static void print_members(const struct catalogue_table *table) {
    const char *header = "\n| Series | Meaning |\n|---|---|\n";
    for (size_t i = 0; i < table->column_count; i++) {
        const struct plugin_column *column = &table->declared->columns[i];
        if (!column->value.metric || !column->value.labels || !column->meaning)
            continue;
        printf("%s| `%s{%s}` | ", header, column->value.metric, column->value.labels);
        header = "";
        if (column->type == PLUGIN_CONDITION)
            printf("(%s) ", catalogue_severity_name(column->severity));
        print_cell(column->meaning);
        puts(" |");
    }
}

static bool has_metrics(const struct catalogue_table *table) {
    for (size_t i = 0; i < table->output_count; i++)
        if (table->outputs[i].declared->metric)
            return true;
    return false;
}

static void print_table(const struct catalogue *catalogue, const struct catalogue_table *table) {
    const struct plugin_table *declared = table->declared;
    printf("\n### %s: %s\n\n", catalogue->plugin->name, declared->name);
    print_cell(declared->help);
    for (size_t i = 0; i < table->key_count; i++)
        printf("%s`%s`", i ? ", " : "\nLabels: ", declared->keys[i].label);
    if (table->key_count)
        printf(". At most %zu rows.", table->max_rows);
    putchar('\n');
    print_families(catalogue, table);
    print_members(table);
}

static void print_plugin(const struct catalogue *catalogue) {
    printf("\n## %s\n", catalogue->plugin->name);
    for (size_t i = 0; i < catalogue->table_count; i++)
        if (has_metrics(&catalogue->tables[i]))
            print_table(catalogue, &catalogue->tables[i]);
}

int main(void) {
    struct registry registry;
    bool whole = registry_load(&registry, NULL);
    puts("# Metrics\n\n"
         "Every family on `/metrics`, by collector and table. A value that is unknown or stale is\n"
         "absent, never zero. [operation.md](operation.md) says how totals and rates are made.\n"
         "`make update-reference` writes this page from the plugins' catalogues.");
    print_plugin(registry.own);
    for (size_t i = 0; i < registry.count; i++) {
        const struct registered *plugin = &registry.plugins[i];
        if (plugin->fault)
            log_error("%s: %s", plugin->path, plugin->fault);
        else
            print_plugin(plugin->catalogue);
        whole = whole && !plugin->fault;
    }
    registry_free(&registry);
    return whole ? EXIT_SUCCESS : EXIT_FAILURE;
}
