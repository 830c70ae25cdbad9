/* Writes one table's part of the MIB. */
#include "snmp/mib_table.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/memory.h"
#include "snmp/order.h"

static const char *const SYNTAXES[] = {
    [SYNTAX_COUNTER] = "Counter64",    [SYNTAX_GAUGE] = "Gauge32",
    [SYNTAX_INTEGER] = "Integer32",    [SYNTAX_CONDITION] = "HcaFlag",
    [SYNTAX_TEXT] = "HcaText",         [SYNTAX_NUMERIC_KEY] = "Unsigned32",
    [SYNTAX_TIME_STAMP] = "TimeStamp",
};

static const char *const ASPECT_PHRASES[ASPECT_COUNT] = {
    [ASPECT_RATE] = "Its mean rate over the rate window",
    [ASPECT_PEAK] = "Its highest rate in the rate window",
    [ASPECT_OVERFLOW] = "Set while the hardware's counter is stuck at its ceiling",
};

/* Plugins write whole sentences and phrases alike. */
static void add_sentence(struct buffer *out, const char *text) {
    if (!text || !*text)
        return;
    bool follows = out->length && out->data[out->length - 1] != '\n';
    buffer_format(out, "%s%c%s%s", follows ? " " : "", toupper((unsigned char)*text), text + 1,
                  text[strlen(text) - 1] == '.' ? "" : ".");
}

static void add_meaning(struct buffer *out, const struct catalogue *catalogue,
                        const struct plugin_column *column, const struct catalogue_output *output) {
    const struct plugin_output *declared = output->declared;
    const char *help = declared->help || !declared->metric
                           ? declared->help
                           : catalogue->families[output->family].help;
    if (column->type == PLUGIN_CONDITION) {
        buffer_format(out, "The condition %s, of severity %s.", column->name,
                      catalogue_severity_name(column->severity));
        add_sentence(out, column->meaning);
        add_sentence(out, column->advice);
    } else if (column->meaning) {
        add_sentence(out, column->meaning);
        add_sentence(out, ASPECT_PHRASES[output->aspect]);
    } else {
        add_sentence(out, help ? help : column->name);
    }
}

/* How to get from the integer to the series on /metrics. */
static void add_metric(struct buffer *out, const struct plugin_column *declared,
                       const struct subtree_column *column) {
    const struct plugin_output *output = column->output->declared;
    if (!output->metric)
        return;
    buffer_add(out, "\nOn /metrics: ");
    if (column->syntax == SYNTAX_TEXT)
        buffer_format(out, "the label %s of ", declared->name);
    buffer_add(out, output->metric);
    if (output->labels)
        buffer_format(out, "{%s}", output->labels);
    bool is_scaled = column->syntax == SYNTAX_GAUGE || column->syntax == SYNTAX_INTEGER;
    if (column->syntax == SYNTAX_COUNTER && declared->decimals)
        buffer_format(out, " times 1e%u", declared->decimals);
    else if (is_scaled && output->snmp_scale != 0 && output->snmp_scale != 1)
        buffer_format(out, " times %.12g", output->snmp_scale);
    buffer_add(out, ".");
}

static void describe_column(struct smi *smi, const struct subtree_table *table,
                            const struct subtree_column *column) {
    const struct plugin_table *declared = table->table->declared;
    struct buffer text = {0};
    if (column->output) {
        const struct plugin_column *source = &declared->columns[column->output->column];
        add_meaning(&text, table->catalogue, source, column->output);
        add_metric(&text, source, column);
    } else if (column->syntax == SYNTAX_TIME_STAMP) {
        buffer_add(&text, "The value of sysUpTime when the exporter began to keep these counters, "
                          "or 0 if that was earlier. Discard a difference between two polls if "
                          "this changed between them.");
    } else {
        add_sentence(&text, declared->keys[column->key].help);
        buffer_format(&text, "%sThe key %s, in full.", text.length ? "\n" : "",
                      declared->keys[column->key].label);
    }
    smi_describe(smi, buffer_text(&text));
    buffer_free(&text);
}

static void write_columns(struct smi *smi, const struct subtree_table *table, const char *parent) {
    const char *name = table->table->declared->snmp_name;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct subtree_column *column = &table->columns[i];
        smi_begin(smi, name, column->name, "OBJECT-TYPE");
        smi_clause(smi, "SYNTAX", SYNTAXES[column->syntax]);
        if (column->output && column->output->declared->snmp_units)
            smi_quoted(smi, "UNITS", column->output->declared->snmp_units);
        smi_clause(smi, "MAX-ACCESS", "read-only");
        describe_column(smi, table, column);
        smi_end(smi, name, parent, column->number);
    }
}

static const char *index_type(const struct plugin_key *key) {
    return SYNTAXES[key->numeric ? SYNTAX_NUMERIC_KEY : SYNTAX_TEXT];
}

static void write_index(struct smi *smi, const struct catalogue_table *table, size_t position) {
    const char *name = table->declared->snmp_name;
    const struct plugin_key *key = &table->declared->keys[position];
    size_t limit = order_text_limit(table);
    char *suffix = memory_format("%sIndex", key->snmp_name);
    char *syntax = key->numeric ? memory_format("%s (0..4294967295)", index_type(key))
                                : memory_format("%s (SIZE (0..%zu))", index_type(key), limit);
    char *text = key->numeric ? memory_format("The same as %s%s.", name, key->snmp_name)
                              : memory_format("The same as %s%s, if that is shorter than %zu "
                                              "octets. Otherwise its start, '~' and a hash of it.",
                                              name, key->snmp_name, limit);
    smi_begin(smi, name, suffix, "OBJECT-TYPE");
    smi_clause(smi, "SYNTAX", syntax);
    smi_clause(smi, "MAX-ACCESS", "not-accessible");
    smi_describe(smi, text);
    smi_end(smi, name, "Entry", SUBTREE_FIRST_INDEX_COLUMN + (unsigned)position);
    free(text);
    free(syntax);
    free(suffix);
}

static void write_sequence(struct smi *smi, const struct subtree_table *table, const char *type) {
    const struct plugin_table *declared = table->table->declared;
    buffer_format(&smi->text, "\n%s ::= SEQUENCE {", type);
    for (size_t i = 0; i < table->table->key_count; i++)
        buffer_format(&smi->text, "%s\n    %s%sIndex %s", i ? "," : "", declared->snmp_name,
                      declared->keys[i].snmp_name, index_type(&declared->keys[i]));
    for (size_t i = 0; i < table->column_count; i++)
        buffer_format(&smi->text, ",\n    %s%s %s", declared->snmp_name, table->columns[i].name,
                      SYNTAXES[table->columns[i].syntax]);
    buffer_add(&smi->text, "\n}\n");
}

static void write_entry(struct smi *smi, const struct catalogue_table *table, const char *type) {
    const struct plugin_table *declared = table->declared;
    smi_begin(smi, declared->snmp_name, "Entry", "OBJECT-TYPE");
    smi_clause(smi, "SYNTAX", type);
    smi_clause(smi, "MAX-ACCESS", "not-accessible");
    smi_describe(smi, "One row. A value that is unknown has no instance.");
    buffer_add(&smi->text, "    INDEX {");
    for (size_t i = 0; i < table->key_count; i++)
        buffer_format(&smi->text, "%s\n        %s%sIndex", i ? "," : "", declared->snmp_name,
                      declared->keys[i].snmp_name);
    buffer_add(&smi->text, "\n    }\n");
    smi_end(smi, declared->snmp_name, "Table", 1);
}

static const char *help_of(const struct plugin_table *table) {
    return table->help && *table->help ? table->help : table->name;
}

static void write_keyed(struct smi *smi, const struct subtree_table *table, const char *objects) {
    const struct plugin_table *declared = table->table->declared;
    const char *name = declared->snmp_name;
    char *type = memory_format("%c%sEntry", toupper((unsigned char)*name), name + 1);
    smi_begin(smi, name, "Table", "OBJECT-TYPE");
    buffer_format(&smi->text, "    SYNTAX      SEQUENCE OF %s\n", type);
    smi_clause(smi, "MAX-ACCESS", "not-accessible");
    smi_describe(smi, help_of(declared));
    smi_end(smi, objects, "", declared->snmp_arc);
    write_entry(smi, table->table, type);
    write_sequence(smi, table, type);
    for (size_t i = 0; i < table->table->key_count; i++)
        write_index(smi, table->table, i);
    write_columns(smi, table, "Entry");
    free(type);
}

void mib_table_list_objects(struct smi *smi, const struct subtree_table *table) {
    buffer_add(&smi->text, "    OBJECTS {");
    for (size_t i = 0; i < table->column_count; i++)
        buffer_format(&smi->text, "%s\n        %s%s", i ? "," : "",
                      table->table->declared->snmp_name, table->columns[i].name);
    buffer_add(&smi->text, "\n    }\n");
}

void mib_table_write(struct smi *smi, const struct subtree_table *table, const char *objects,
                     const char *groups) {
    const struct plugin_table *declared = table->table->declared;
    if (table->table->key_count) {
        write_keyed(smi, table, objects);
    } else {
        smi_node(smi, declared->snmp_name, "", objects, declared->snmp_arc);
        write_columns(smi, table, "");
    }
    smi_begin(smi, declared->snmp_name, MIB_TABLE_GROUP, "OBJECT-GROUP");
    mib_table_list_objects(smi, table);
    smi_describe(smi, help_of(declared));
    smi_end(smi, groups, "", declared->snmp_arc);
}
