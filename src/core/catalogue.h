/* A plugin's declarations, indexed for the store and for the servers. Immutable once made. */
#ifndef CORE_CATALOGUE_H
#define CORE_CATALOGUE_H

#include "plugin.h"

enum aspect { ASPECT_VALUE, ASPECT_RATE, ASPECT_PEAK, ASPECT_OVERFLOW, ASPECT_COUNT };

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

const struct plugin_output *catalogue_aspect(const struct plugin_column *column,
                                             enum aspect aspect);
size_t catalogue_key_count(const struct plugin_table *table);

/* "notice", "warning" or "critical". */
const char *catalogue_severity_name(enum plugin_severity severity);

#endif
