/* Rows of cells, as programs and spreadsheets write them. */
#ifndef TOPOLOGY_CSV_H
#define TOPOLOGY_CSV_H

#include "topology/source.h"

#define CSV_SEPARATORS ",;\t|"

enum { CSV_MAX_CELLS = 256 };

/* The cells are unquoted and trimmed. Those past the limit are dropped. */
struct csv_row {
    size_t count;
    char *cells[CSV_MAX_CELLS];
    char text[SOURCE_MAX_LINE + 1];
};

/* Returns false if the line ends within quotes. */
bool csv_split(struct csv_row *row, const char *line, char separator);

/* As csv_split(), but reads on while a quoted cell holds line breaks. Fails if that
 * seems to swallow a row. */
bool csv_read(struct csv_row *row, struct source *source, const char *line, char separator);

/* Empty if the row is shorter. */
const char *csv_cell(const struct csv_row *row, size_t index);

/* Whether a cell is `word`, apart from letter case, blanks and punctuation. */
bool csv_spells(const char *cell, const char *word);

/* The first cell from `start` on that spells `heading`; else CSV_MAX_CELLS. */
size_t csv_find(const struct csv_row *row, const char *heading, size_t start);

bool csv_is_empty(const struct csv_row *row);

#endif
