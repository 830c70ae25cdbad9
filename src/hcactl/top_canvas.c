/* Draws with ncurses. Every character goes through put(), so none is ever a control code. */
#include "hcactl/top_canvas.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <langinfo.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>
#include <wchar.h>

#include "common/memory.h"
#include "plugin.h"

enum { DEFAULT_COLOR = -1, GAP = 2, SPARK_LEVELS = 8 };

static const struct {
    short color;
    attr_t attributes;
} INKS[] = {
    [INK_PLAIN] = {DEFAULT_COLOR, A_NORMAL}, [INK_FAINT] = {DEFAULT_COLOR, A_DIM},
    [INK_BOLD] = {DEFAULT_COLOR, A_BOLD},    [INK_HEADING] = {DEFAULT_COLOR, A_REVERSE},
    [INK_GOOD] = {COLOR_GREEN, A_NORMAL},    [INK_NOTICE] = {COLOR_CYAN, A_BOLD},
    [INK_WARNING] = {COLOR_YELLOW, A_BOLD},  [INK_UNKNOWN] = {COLOR_MAGENTA, A_BOLD},
    [INK_CRITICAL] = {COLOR_RED, A_BOLD},    [INK_TRANSMIT] = {COLOR_BLUE, A_BOLD},
    [INK_RECEIVE] = {COLOR_GREEN, A_NORMAL},
};

/* Nodes often have no locale but C. */
static bool has_unicode(void) {
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

void canvas_setup(void) {
    const char *no_color = getenv("NO_COLOR");
    if ((no_color && *no_color) || start_color() == ERR || use_default_colors() == ERR)
        return;
    for (size_t ink = 1; ink < PLUGIN_COUNT(INKS); ink++)
        init_pair((short)ink, INKS[ink].color, DEFAULT_COLOR);
}

static void choose(const struct canvas *canvas, enum ink ink, attr_t more) {
    ink = canvas->faded ? INK_FAINT : ink;
    attr_set(INKS[ink].attributes | more, (short)((int)ink < COLOR_PAIRS ? ink : 0), NULL);
}

static void put(struct canvas *canvas, wchar_t character) {
    int row = canvas->line - canvas->scroll;
    int width = wcwidth(character);
    if (row >= 0 && row < canvas->height && canvas->x + width <= COLS)
        mvaddnwstr(canvas->top + row, canvas->x, &character, 1);
    canvas->x += width;
}

/* Returns the next character of UTF-8 text, or '?' for one that the terminal cannot show. */
static wchar_t take(const char **text) {
    ucs4_t code = 0;
    *text += u8_mbtouc(&code, (const uint8_t *)*text, strnlen(*text, 4));
    return wcwidth((wchar_t)code) < 0 ? L'?' : (wchar_t)code;
}

static int measure(const char *text) {
    int width = 0;
    while (*text)
        width += wcwidth(take(&text));
    return width;
}

static void put_text(struct canvas *canvas, const char *text, int room) {
    bool cut = measure(text) > room;
    int end = canvas->x + room - cut;
    while (*text) {
        wchar_t character = take(&text);
        if (canvas->x + wcwidth(character) > end)
            break;
        put(canvas, character);
    }
    if (cut && room > 0)
        put(canvas, has_unicode() ? L'…' : L'~');
}

static void pad_to(struct canvas *canvas, int x) {
    while (canvas->x < x)
        put(canvas, L' ');
}

void canvas_print(struct canvas *canvas, enum ink ink, const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    choose(canvas, ink, A_NORMAL);
    put_text(canvas, text, COLS - canvas->x);
}

void canvas_badge(struct canvas *canvas, enum ink ink, const char *text) {
    choose(canvas, ink, A_REVERSE);
    put(canvas, L' ');
    put_text(canvas, text, COLS - canvas->x);
    put(canvas, L' ');
}

void canvas_end_line(struct canvas *canvas) {
    canvas->line++;
    canvas->x = 0;
}

void canvas_wrap(struct canvas *canvas, enum ink ink, const char *text) {
    int margin = canvas->x;
    char *words = memory_text(text);
    char *rest = NULL;
    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        if (canvas->x > margin && canvas->x + measure(word) > COLS) {
            canvas->line++;
            canvas->x = margin;
        }
        canvas_print(canvas, ink, "%s", word);
        canvas->x++;
    }
    free(words);
    canvas_end_line(canvas);
}

/* The lowest step is for zero alone, so that a trickle shows. */
static void put_sparks(struct canvas *canvas, const struct cell *cell, int width) {
    const wchar_t *steps = has_unicode() ? L"_▁▂▃▄▅▆▇" : L"_.:-=+*#";
    for (size_t i = cell->spark_count - (size_t)width; i < cell->spark_count; i++) {
        double value = cell->sparks[i];
        double step = value > 0 ? ceil(fmin(value / cell->ceiling, 1) * (SPARK_LEVELS - 1)) : 0;
        choose(canvas, step > 0 ? cell->ink : INK_FAINT, A_NORMAL);
        put(canvas, isnan(value) ? L' ' : steps[(size_t)step]);
    }
}

static void put_cell(struct canvas *canvas, const struct cell *cell, int width, bool right) {
    int start = canvas->x;
    choose(canvas, cell->ink, A_NORMAL);
    if (right)
        pad_to(canvas, start + width - measure(cell->text));
    if (cell->sparks)
        put_sparks(canvas, cell, width);
    else
        put_text(canvas, cell->text, start + width - canvas->x);
    pad_to(canvas, start + width + GAP);
}

struct layout {
    const struct column *columns;
    size_t count;
    int wanted[CANVAS_MAX_COLUMNS], widths[CANVAS_MAX_COLUMNS]; /* a width of 0 is left out */
};

static int wanted_width(const struct column *column, const struct cell *cells, size_t stride,
                        size_t rows) {
    int width = 0;
    for (const struct cell *cell = cells; rows--; cell += stride)
        width = (int)fmax(width, cell->sparks ? (int)cell->spark_count : measure(cell->text));
    return width ? (int)fmin(fmax(width, measure(column->title)), column->most) : 0;
}

static int spare_width(const struct layout *layout) {
    int spare = COLS + GAP;
    for (size_t i = 0; i < layout->count; i++)
        spare -= layout->widths[i] ? layout->widths[i] + GAP : 0;
    return spare;
}

static void drop_columns(struct layout *layout) {
    for (int rank = CANVAS_MAX_COLUMNS; rank > 0 && spare_width(layout) < 0; rank--)
        for (size_t i = 0; i < layout->count; i++)
            if (layout->columns[i].rank == rank)
                layout->widths[i] = 0;
}

/* A cell at a time to each in turn, so that twin columns stay twins. */
static void widen_columns(struct layout *layout) {
    for (int spare = spare_width(layout), short_ones = 1; short_ones; spare -= short_ones) {
        short_ones = 0;
        for (size_t i = 0; i < layout->count; i++)
            short_ones += layout->widths[i] && layout->widths[i] < layout->wanted[i];
        if (short_ones > spare)
            return;
        for (size_t i = 0; i < layout->count; i++)
            layout->widths[i] += layout->widths[i] && layout->widths[i] < layout->wanted[i];
    }
}

static void put_row(struct canvas *canvas, const struct layout *layout, const struct cell *cells) {
    for (size_t i = 0; i < layout->count; i++)
        if (layout->widths[i])
            put_cell(canvas, &cells[i], layout->widths[i], layout->columns[i].right);
    if (cells[0].ink == INK_HEADING)
        pad_to(canvas, COLS);
    canvas_end_line(canvas);
}

void canvas_table(struct canvas *canvas, const struct column *columns, size_t column_count,
                  size_t row_count, const void *context) {
    struct cell *cells = memory_new((row_count + 1) * column_count, sizeof *cells);
    struct layout layout = {.columns = columns, .count = column_count};
    for (size_t i = 0; i < column_count; i++) {
        struct cell *title = &cells[i];
        snprintf(title->text, sizeof title->text, "%s", columns[i].title);
        title->ink = INK_HEADING;
        for (size_t row = 0; row < row_count; row++)
            columns[i].fill(title + (row + 1) * column_count, row, context);
        layout.wanted[i] = wanted_width(&columns[i], title + column_count, column_count, row_count);
        layout.widths[i] = (int)fmin(layout.wanted[i], columns[i].least);
    }
    drop_columns(&layout);
    widen_columns(&layout);
    for (size_t row = 0; row <= row_count; row++)
        put_row(canvas, &layout, &cells[row * column_count]);
    free(cells);
}
