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

/* Two stray quotes, such as ditto marks, make one cell of all that lies between them. A row has
 * four cells at least, and numbers in two of them. */
static bool holds_row(const char *cell, char separator) {
    size_t pieces = 0, numbered = 0;
    for (const char *at = cell, *end; at; at = *end ? end + 1 : NULL, pieces++) {
        end = strchrnul(at, separator);
        numbered += at + strcspn(at, "0123456789") < end;
    }
    return pieces >= 4 && numbered >= 2;
}

static bool check_joined(const struct csv_row *row, struct source *source, unsigned first_line,
                         char separator) {
    for (size_t at = 0; at < row->count; at++) {
        if (!holds_row(row->cells[at], separator))
            continue;
        unsigned last_line = source->line;
        source->line = first_line;
        return source_fail(source,
                           "a quote opens here and closes on line %u, around what looks like a "
                           "row: remove the quotes, or put the cell on one line",
                           last_line);
    }
    return true;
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
            return check_joined(row, source, first_line, separator);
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
