/* A copy of what the daemon's rings hold, for every table that keeps a history. */
#ifndef TRACE_RECORDING_H
#define TRACE_RECORDING_H

#include <regex.h>

#include "hcactl/client.h"

enum recording_type {
    RECORDING_TOTAL, /* a count of 10^-decimals of its unit */
    RECORDING_RATE,  /* the mean since the row's previous sample */
    RECORDING_GAUGE,
};

struct recording_series {
    char *name; /* as on /metrics, with its constant labels */
    const char *column, *help, *unit;
    enum recording_type type;
    int decimals;
};

struct recording_value {
    bool known;
    union {
        uint64_t count;
        double number;
    };
};

struct recording_row {
    json_t *keys; /* by label */
    size_t sample_count;
    uint64_t *times;                /* monotonic nanoseconds, rising */
    struct recording_value *values; /* for each sample, one for each series */
};

struct recording_table {
    const char *collector, *name; /* both fit for a file's name */
    const json_t *labels;         /* the keys' labels, in order */
    struct recording_series *series;
    size_t series_count;
    struct recording_row *rows;
    size_t row_count;
};

/* Only rows and tables that have a sample. */
struct recording {
    json_t *status;
    const char *host;
    uint64_t first, last; /* sample times */
    uint64_t wall_offset; /* added to a time, gives nanoseconds since 1970 */
    size_t row_count, sample_count;
    struct recording_table *tables;
    size_t table_count;
};

struct recording_choice {
    uint64_t last;          /* only this many nanoseconds back; 0 for all */
    const regex_t *include; /* of series' names; NULL for all */
    const regex_t *rows;    /* of any of a row's keys; NULL for all */
};

/* Logs why it fails. Free the recording either way. */
bool recording_fetch(struct recording *recording, struct client *client,
                     struct recording_choice choice);
void recording_free(struct recording *recording);

static inline const struct recording_value *recording_sample(const struct recording_table *table,
                                                             const struct recording_row *row,
                                                             size_t sample) {
    return row->values + sample * table->series_count;
}

/* The row's key for the table's label at `index`. */
const char *recording_key(const struct recording_table *table, const struct recording_row *row,
                          size_t index);

#endif
