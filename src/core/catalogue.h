/* A plugin's declarations, indexed for the store and for the servers. Immutable once made. */
#ifndef CORE_CATALOGUE_H
#define CORE_CATALOGUE_H

#include "plugin.h"

enum aspect {
    ASPECT_VALUE,
    ASPECT_RATE,
    ASPECT_PEAK,
    ASPECT_OVERFLOW,
    ASPECT_DECLARED, /* how many a plugin declares. The catalogue gives conditions the rest. */
    ASPECT_SINCE = ASPECT_DECLARED,
    ASPECT_ACKNOWLEDGED,
    ASPECT_WORDS, /* only /metrics has it, as labels */
    ASPECT_COUNT
};

#define CATALOGUE_NONE SIZE_MAX

/* An output that has a metric or an SNMP column. */
struct catalogue_output {
    const struct plugin_output *declared;
    size_t column;
    enum aspect aspect;
    size_t family; /* an index into catalogue.families, if it has a metric */
};

/* Where a column's things are kept. */
struct catalogue_place {
    uint16_t word;      /* in a frame: its value, unless it is a text */
    uint16_t peak_word; /* in a frame; 0 if it has no peak */
    uint8_t counter;    /* among a row's counters */
    uint8_t peak;       /* among a row's peaks */
    uint8_t condition;  /* among a subject's conditions */
    uint8_t kept;       /* among a subject's last values, if it is one of them */
    uint16_t rule;      /* its first, among the table's */
};

/* A rule, with its names looked up. */
struct catalogue_rule {
    const struct plugin_rule *declared;
    size_t table, gate; /* indexes; the gate may be CATALOGUE_NONE */
    uint8_t columns[PLUGIN_MAX_RULE_COLUMNS];
    size_t column_count;
    size_t baseline; /* its first, among a subject's */
};

struct catalogue_table {
    const struct plugin_table *declared;
    size_t key_count, column_count, max_rows;

    struct catalogue_output *outputs; /* by column, then by aspect */
    size_t output_count;

    struct catalogue_place *places;
    size_t frame_words, counter_count, peak_count, text_count, condition_count;
    uint8_t *rated; /* the columns that have a rate or a peak */
    size_t rated_count;

    uint8_t *conditions; /* their columns */
    struct catalogue_rule *rules;
    size_t rule_count, baseline_count;
    uint8_t *kept; /* the columns whose last known value outlasts a silence and a restart */
    size_t kept_count;
    /* The first column with each of these options, or CATALOGUE_NONE. */
    size_t subject, identity, place, part_of, common_name, raised_when_lost, raised_when_stale;
};

struct catalogue_family {
    const char *name, *help;
    bool counter; /* else a gauge */
};

struct catalogue {
    const struct plugin *plugin;
    struct catalogue_table *tables;
    size_t table_count;
    struct catalogue_family *families; /* in the order declared */
    size_t family_count;
};

/* The plugin has passed validate_plugin(), and outlives the catalogue. */
struct catalogue *catalogue_new(const struct plugin *plugin);
void catalogue_free(struct catalogue *catalogue);

/* NULL if it is not served. Only for the aspects that are declared. */
const struct plugin_output *catalogue_aspect(const struct plugin_column *column,
                                             enum aspect aspect);
size_t catalogue_key_count(const struct plugin_table *table);

/* The label under which a text is served. */
static inline const char *catalogue_label(const struct plugin_column *column) {
    return column->value.label ? column->value.label : column->name;
}

/* These give CATALOGUE_NONE for a name that is not there. */
size_t catalogue_find_table(const struct plugin *plugin, const char *name);
size_t catalogue_find_column(const struct plugin_table *table, const char *name, size_t length);

/* The first column that has this option, or CATALOGUE_NONE. */
size_t catalogue_find_option(const struct plugin_table *table, unsigned option);

/* Looks up the names of a rule of the table `own`. Fails if one is missing. */
bool catalogue_resolve_rule(const struct plugin *plugin, size_t own,
                            const struct plugin_rule *declared, struct catalogue_rule *rule);

/* How many of a rule's first columns are counters whose gains it follows. */
static inline size_t catalogue_counted_columns(const struct catalogue_rule *rule) {
    if (rule->declared->kind != PLUGIN_GAINS || !rule->column_count)
        return 0;
    return rule->column_count - (rule->declared->options & PLUGIN_SHARE_OF_BITS ? 1 : 0);
}

/* Whether the table's rows have conditions, or changes to journal. */
static inline bool catalogue_has_subjects(const struct catalogue_table *table) {
    return table->condition_count || table->kept_count;
}

/* "notice", "warning" or "critical". */
const char *catalogue_severity_name(enum plugin_severity severity);

#endif
