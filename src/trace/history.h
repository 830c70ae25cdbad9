/* A copy of what the daemon's rings hold, for every table that keeps a history. */
#ifndef TRACE_HISTORY_H
#define TRACE_HISTORY_H

#include <regex.h>

#include "hcactl/client.h"

enum history_type {
    HISTORY_TOTAL, /* a count of 10^-decimals of its unit */
    HISTORY_RATE,  /* the mean since the row's previous sample */
    HISTORY_GAUGE,
};

struct history_series {
    char *name; /* as on /metrics, with its constant labels */
    const char *column, *help, *unit;
    enum history_type type;
    int decimals;
};

struct history_value {
    bool known;
    union {
        uint64_t count;
        double number;
    };
};

struct history_row {
    json_t *keys; /* by label */
    size_t sample_count;
    uint64_t *times;              /* monotonic nanoseconds, rising */
    struct history_value *values; /* for each sample, one for each series */
};

struct history_table {
    const char *collector, *name; /* both fit for a file's name */
    const json_t *labels;         /* the keys' labels, in order */
    struct history_series *series;
    size_t series_count;
    struct history_row *rows;
    size_t row_count;
};

/* Only rows and tables that have a sample. */
struct history {
    json_t *status;
    const char *host;
    uint64_t first, last; /* sample times */
    uint64_t wall_offset; /* added to a time, gives nanoseconds since 1970 */
    size_t row_count, sample_count;
    struct history_table *tables;
    size_t table_count;
};

struct history_choice {
    uint64_t last;          /* only this many nanoseconds back; 0 for all */
    const regex_t *include; /* of series' names; NULL for all */
    const regex_t *rows;    /* of any of a row's keys; NULL for all */
};

/* Logs why it fails. Free the history either way. */
bool history_fetch(struct history *history, struct client *client, struct history_choice choice);
void history_free(struct history *history);

static inline const struct history_value *
history_sample(const struct history_table *table, const struct history_row *row, size_t sample) {
    return row->values + sample * table->series_count;
}

/* The row's key for the table's label at `index`. */
const char *history_key(const struct history_table *table, const struct history_row *row,
                        size_t index);

#endif
