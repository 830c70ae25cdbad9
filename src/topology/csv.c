/* Rows of cells, as programs and spreadsheets write them. */
#include "topology/csv.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* Unquotes a cell in place, and moves the cursor past its separator, or to NULL after the last. */
static char *take_cell(char **cursor, char separator, bool *quoted) {
    char *cell = *cursor + strspn(*cursor, " ");
    char *in = cell;
    char *out = cell;
    for (; *in && (*quoted || *in != separator); in++) {
        if (*in == '"' && *quoted && in[1] == '"')
            *out++ = *in++;
        else if (*in == '"' && (*quoted || in == cell))
            *quoted = !*quoted;
        else
            *out++ = *in;
    }
    *cursor = *in ? in + 1 : NULL;
    *out = '\0';
    return source_trim(cell);
}

bool csv_split(struct csv_row *row, const char *line, char separator) {
    char *cursor = memcpy(row->text, line, strlen(line) + 1);
    bool quoted = false;
    for (row->count = 0; cursor;) {
        char *cell = take_cell(&cursor, separator, &quoted);
        if (row->count < CSV_MAX_CELLS)
            row->cells[row->count++] = cell;
    }
    return !quoted;
}

bool csv_read(struct csv_row *row, struct source *source, const char *line, char separator) {
    if (csv_split(row, line, separator))
        return true;
    unsigned first_line = source->line;
    char joined[SOURCE_MAX_LINE + 1];
    size_t length = (size_t)snprintf(joined, sizeof joined, "%s", line);
    while ((line = source_next(source)) && length + 1 + strlen(line) < sizeof joined) {
        length += (size_t)snprintf(joined + length, sizeof joined - length, " %s", line);
        if (csv_split(row, joined, separator))
            return true;
    }
    source->line = first_line;
    return source_fail(source, "a cell has no closing quote");
}

const char *csv_cell(const struct csv_row *row, size_t index) {
    return index < row->count ? row->cells[index] : "";
}

bool csv_spells(const char *cell, const char *word) {
    for (; *cell; cell++)
        if (isalnum((unsigned char)*cell) &&
            (!*word || tolower((unsigned char)*cell) != tolower((unsigned char)*word++)))
            return false;
    return !*word;
}

size_t csv_find(const struct csv_row *row, const char *heading, size_t start) {
    for (size_t at = start; at < row->count; at++)
        if (csv_spells(row->cells[at], heading))
            return at;
    return CSV_MAX_CELLS;
}

bool csv_is_empty(const struct csv_row *row) {
    for (size_t at = 0; at < row->count; at++)
        if (*row->cells[at])
            return false;
    return true;
}
