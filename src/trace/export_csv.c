/* Writes a recording as CSV: a file for each table, a line for each sample, a column for each
 * series. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/log.h"
#include "common/memory.h"
#include "trace/export.h"

/* Any user can name a process =CMD(), which a spreadsheet would run if it had no apostrophe. */
static void write_text(FILE *out, const char *text) {
    fputs(",\"", out);
    char first = text[strspn(text, " ")];
    if (first && strchr("=+-@", first))
        fputc('\'', out);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', out);
        fputc(*text, out);
    }
    fputc('"', out);
}

static void write_fixed(FILE *out, uint64_t count, int decimals) {
    char digits[UINT8_MAX + 2];
    int whole = snprintf(digits, sizeof digits, "%0*" PRIu64, decimals + 1, count) - decimals;
    fprintf(out, ",%.*s%s%s", whole, digits, decimals ? "." : "", digits + whole);
}

static void write_time(FILE *out, const struct recording *recording, uint64_t time) {
    uint64_t wall = time + recording->wall_offset;
    time_t seconds = (time_t)(wall / PLUGIN_SECOND);
    struct tm parts;
    char date[32];
    strftime(date, sizeof date, "%FT%T", gmtime_r(&seconds, &parts));
    fprintf(out, "%s.%06" PRIu64 "Z", date, wall % PLUGIN_SECOND / 1000);
    write_fixed(out, (time - recording->first) / 1000, 6);
}

static void write_sample(FILE *out, const struct recording_table *table,
                         const struct recording_row *row, size_t sample) {
    const struct recording_value *values = recording_sample(table, row, sample);
    for (size_t i = 0; i < json_array_size(table->labels); i++)
        write_text(out, recording_key(table, row, i));
    for (size_t i = 0; i < table->series_count; i++) {
        if (!values[i].known)
            fputc(',', out);
        else if (table->series[i].type == RECORDING_TOTAL)
            write_fixed(out, values[i].count, table->series[i].decimals);
        else
            fprintf(out, ",%.15g", values[i].number);
    }
    fputc('\n', out);
}

static void write_table(FILE *out, const struct recording *recording,
                        const struct recording_table *table) {
    fputs("time,elapsed_seconds", out);
    for (size_t i = 0; i < json_array_size(table->labels); i++) {
        const char *label = json_string_value(json_array_get(table->labels, i));
        write_text(out, label ? label : "");
    }
    for (size_t i = 0; i < table->series_count; i++)
        write_text(out, table->series[i].name);
    fputc('\n', out);
    for (const struct recording_row *row = table->rows; row < table->rows + table->row_count;
         row++) {
        for (size_t sample = 0; sample < row->sample_count; sample++) {
            write_time(out, recording, row->times[sample]);
            write_sample(out, table, row, sample);
        }
    }
}

static bool write_file(const char *path, const struct recording *recording,
                       const struct recording_table *table) {
    FILE *out = fopen(path, "wx");
    if (!out) {
        log_error("cannot create %s: %s%s", path, strerror(errno),
                  errno == EEXIST ? "; name another folder" : "");
        return false;
    }
    write_table(out, recording, table);
    bool failed = ferror(out);
    if (fclose(out) == 0 && !failed)
        return true;
    log_error("cannot write %s: %s", path, strerror(errno));
    unlink(path);
    return false;
}

bool export_csv(const struct recording *recording, const char *folder) {
    char **paths = memory_new(recording->table_count, sizeof *paths);
    for (size_t i = 0; i < recording->table_count; i++)
        paths[i] = memory_format("%s/%s-%s.csv", folder, recording->tables[i].collector,
                                 recording->tables[i].name);
    size_t written = 0;
    while (written < recording->table_count &&
           write_file(paths[written], recording, &recording->tables[written]))
        written++;
    for (size_t i = 0; i < recording->table_count; i++) {
        if (written == recording->table_count)
            puts(paths[i]);
        else if (i < written)
            unlink(paths[i]);
        free(paths[i]);
    }
    free(paths);
    return written == recording->table_count;
}
