/* Fetches the rings' history from the daemon. It goes by the catalogue, and knows no plugin. */
#include "trace/recording.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "common/memory.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

enum { HTTP_NOT_FOUND = 404 };

/* The first ending that a series' family has gives its unit. */
static const struct {
    const char *ending, *unit;
} UNITS[] = {
    {"_bytes_per_second", "B/s"},
    {"_seconds_per_second", "s/s"},
    {"_per_second", "#/s"},
    {"_bytes_total", "B"},
    {"_seconds_total", "s"},
    {"_bytes", "B"},
    {"_seconds", "s"},
    {"", "#"},
};

struct fetch {
    struct recording *recording;
    struct client *client;
    struct recording_choice choice;
    uint64_t from, until; /* the same for all rows, however long the fetching takes */
};

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static uint64_t integer_of(const json_t *object, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static bool ends_with(const char *text, const char *ending) {
    size_t length = strlen(text);
    return length >= strlen(ending) && strcmp(text + length - strlen(ending), ending) == 0;
}

/* A column that is off /metrics gets a name in the same style. */
static char *family_of(const struct recording_table *table, const json_t *column,
                       enum recording_type type) {
    char *family = *text_of(column, "metric") ? memory_text(text_of(column, "metric"))
                                              : memory_format("%s_%s_%s", table->collector,
                                                              table->name, text_of(column, "name"));
    if (type != RECORDING_RATE)
        return family;
    size_t stem = strlen(family) - (ends_with(family, "_total") ? strlen("_total") : 0);
    char *rate = memory_format("%.*s_per_second", (int)stem, family);
    free(family);
    return rate;
}

static void add_series(struct recording_table *table, const json_t *column,
                       enum recording_type type, const regex_t *include) {
    char *family = family_of(table, column, type);
    const char *labels = text_of(column, "labels");
    char *name = *labels ? memory_format("%s{%s}", family, labels) : memory_text(family);
    size_t unit = 0;
    while (!ends_with(family, UNITS[unit].ending))
        unit++;
    free(family);
    if (include && regexec(include, name, 0, NULL, 0) != 0) {
        free(name);
        return;
    }
    table->series[table->series_count++] = (struct recording_series){
        .name = name,
        .column = text_of(column, "name"),
        .help = text_of(column, "help"),
        .unit = UNITS[unit].unit,
        .type = type,
        .decimals = type == RECORDING_TOTAL ? (uint8_t)integer_of(column, "decimals") : 0};
}

static void choose_series(struct recording_table *table, const json_t *columns,
                          const regex_t *include) {
    table->series = memory_new(2 * json_array_size(columns), sizeof *table->series);
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const json_t *column = json_array_get(columns, i);
        bool counter = strcmp(text_of(column, "type"), "counter") == 0;
        if (strcmp(text_of(column, "type"), "text") != 0)
            add_series(table, column, counter ? RECORDING_TOTAL : RECORDING_GAUGE, include);
        if (counter && json_is_true(json_object_get(column, "rate")))
            add_series(table, column, RECORDING_RATE, include);
    }
}

/* A count past 2^63 arrives as a real. */
static struct recording_value value_of(const struct recording_series *series, const json_t *frame) {
    const json_t *cell =
        json_object_get(json_object_get(frame, series->type == RECORDING_RATE ? "rates" : "values"),
                        series->column);
    struct recording_value value = {.known = json_is_number(cell)};
    double number = json_number_value(cell);
    if (series->type != RECORDING_TOTAL)
        value.number = number;
    else if (json_is_integer(cell))
        value.count = (uint64_t)json_integer_value(cell);
    else if (number > 0)
        value.count = number < 0x1p64 ? (uint64_t)number : UINT64_MAX;
    return value;
}

/* Returns the time of the last frame, or `after` if there was none. */
static uint64_t add_frames(const struct recording_table *table, struct recording_row *row,
                           const json_t *frames, uint64_t after, uint64_t until) {
    size_t most = row->sample_count + json_array_size(frames) + 1;
    row->times = memory_check(reallocarray(row->times, most, sizeof *row->times));
    row->values =
        memory_check(reallocarray(row->values, most, table->series_count * sizeof *row->values));
    for (size_t i = 0; i < json_array_size(frames); i++) {
        const json_t *frame = json_array_get(frames, i);
        if (integer_of(frame, "ended") <= after)
            continue;
        after = integer_of(frame, "ended");
        if (after > until)
            break;
        struct recording_value *values = row->values + row->sample_count * table->series_count;
        for (size_t j = 0; j < table->series_count; j++)
            values[j] = value_of(&table->series[j], frame);
        row->times[row->sample_count++] = after;
    }
    return after;
}

/* A row that has gone since it was listed, as a job may, is no error. */
static bool fetch_samples(const struct fetch *fetch, const struct recording_table *table,
                          struct recording_row *row, uint64_t id) {
    for (uint64_t after = fetch->from;;) {
        json_t *page = client_get(
            fetch->client, "/api/v1/history?collector=%s&table=%s&row=%" PRIu64 "&after=%" PRIu64,
            table->collector, table->name, id, after);
        if (!page)
            return client_status(fetch->client) == HTTP_NOT_FOUND;
        uint64_t last =
            add_frames(table, row, json_object_get(page, "frames"), after, fetch->until);
        bool more = json_is_true(json_object_get(page, "more"));
        json_decref(page);
        if (!more || last == after || last > fetch->until)
            return true;
        after = last;
    }
}

static bool has_values(const struct recording_table *table, const struct recording_row *row) {
    for (size_t i = 0; i < row->sample_count * table->series_count; i++)
        if (row->values[i].known)
            return true;
    return false;
}

static void keep_row(struct recording *recording, struct recording_table *table,
                     struct recording_row row) {
    uint64_t last = row.times[row.sample_count - 1];
    recording->first = row.times[0] < recording->first ? row.times[0] : recording->first;
    recording->last = last > recording->last ? last : recording->last;
    recording->sample_count += row.sample_count;
    recording->row_count++;
    json_incref(row.keys);
    table->rows[table->row_count++] = row;
}

static bool is_chosen(const struct recording_table *table, const struct recording_row *row,
                      const regex_t *rows) {
    for (size_t i = 0; rows && i < json_array_size(table->labels); i++)
        if (regexec(rows, recording_key(table, row, i), 0, NULL, 0) == 0)
            return true;
    return !rows;
}

static bool fetch_rows(const struct fetch *fetch, struct recording_table *table) {
    json_t *rows = client_rows(fetch->client, table->collector, table->name);
    bool fetched = rows != NULL;
    table->rows = memory_new(json_array_size(rows), sizeof *table->rows);
    for (size_t i = 0; fetched && i < json_array_size(rows); i++) {
        const json_t *listed = json_array_get(rows, i);
        struct recording_row row = {.keys = json_object_get(listed, "keys")};
        if (is_chosen(table, &row, fetch->choice.rows))
            fetched = fetch_samples(fetch, table, &row, integer_of(listed, "id"));
        if (row.sample_count && has_values(table, &row)) {
            keep_row(fetch->recording, table, row);
        } else {
            free(row.times);
            free(row.values);
        }
    }
    json_decref(rows);
    return fetched;
}

static void free_table(struct recording_table *table) {
    for (size_t i = 0; i < table->series_count; i++)
        free(table->series[i].name);
    for (size_t i = 0; i < table->row_count; i++) {
        json_decref(table->rows[i].keys);
        free(table->rows[i].times);
        free(table->rows[i].values);
    }
    free(table->series);
    free(table->rows);
}

static bool is_plain(const char *name) {
    return *name && !name[strspn(name, NAME_CHARACTERS)];
}

static bool fetch_table(const struct fetch *fetch, const char *collector, const json_t *declared) {
    struct recording *recording = fetch->recording;
    struct recording_table table = {.collector = collector,
                                    .name = text_of(declared, "name"),
                                    .labels = json_object_get(declared, "keys")};
    if (!is_plain(collector) || !is_plain(table.name)) {
        log_warn("table '%s' of '%s' is left out: its name is not fit for a file", table.name,
                 collector);
        return true;
    }
    choose_series(&table, json_object_get(declared, "columns"), fetch->choice.include);
    bool fetched = table.series_count == 0 || fetch_rows(fetch, &table);
    if (table.row_count) {
        recording->tables =
            memory_check(reallocarray(recording->tables, recording->table_count + 1, sizeof table));
        recording->tables[recording->table_count++] = table;
    } else {
        free_table(&table);
    }
    return fetched;
}

static bool fetch_tables(const struct fetch *fetch) {
    const json_t *collectors = json_object_get(fetch->recording->status, "collectors");
    for (size_t i = 0; i < json_array_size(collectors); i++) {
        const json_t *collector = json_array_get(collectors, i);
        const json_t *tables = json_object_get(collector, "tables");
        for (size_t j = 0; j < json_array_size(tables); j++) {
            const json_t *table = json_array_get(tables, j);
            if (json_is_true(json_object_get(table, "history")) &&
                !fetch_table(fetch, text_of(collector, "name"), table))
                return false;
        }
    }
    return true;
}

bool recording_fetch(struct recording *recording, struct client *client,
                     struct recording_choice choice) {
    json_t *status = client_get(client, "/api/v1/status");
    uint64_t now = integer_of(status, "now");
    *recording = (struct recording){.status = status,
                                    .host = text_of(status, "host"),
                                    .first = UINT64_MAX,
                                    .wall_offset = integer_of(status, "wall") - now};
    struct fetch fetch = {.recording = recording,
                          .client = client,
                          .choice = choice,
                          .from = choice.last && choice.last < now ? now - choice.last : 0,
                          .until = now};
    if (status && fetch_tables(&fetch))
        return true;
    log_error("%s", client_error(client));
    return false;
}

void recording_free(struct recording *recording) {
    for (size_t i = 0; i < recording->table_count; i++)
        free_table(&recording->tables[i]);
    free(recording->tables);
    json_decref(recording->status);
}

const char *recording_key(const struct recording_table *table, const struct recording_row *row,
                          size_t index) {
    const char *label = json_string_value(json_array_get(table->labels, index));
    return label ? text_of(row->keys, label) : "";
}
