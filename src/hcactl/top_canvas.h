/* Lines and tables on the terminal, in a part of it that scrolls. */
#ifndef HCACTL_TOP_CANVAS_H
#define HCACTL_TOP_CANVAS_H

#include <stdbool.h>
#include <stddef.h>

enum ink {
    INK_PLAIN,
    INK_FAINT,
    INK_BOLD,
    INK_HEADING,
    INK_GOOD,
    INK_NOTICE,
    INK_WARNING,
    INK_UNKNOWN,
    INK_CRITICAL,
    INK_TRANSMIT,
    INK_RECEIVE,
};

struct canvas {
    int top, height; /* the screen's rows that it takes */
    int scroll;      /* the first line that is shown */
    int line, x;     /* the pen */
    bool faded;      /* all in INK_FAINT: what it shows is old */
};

/* Call once, after initscr(). */
void canvas_setup(void);

/* What passes the right edge is cut, and marked so. */
void canvas_print(struct canvas *canvas, enum ink ink, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void canvas_badge(struct canvas *canvas, enum ink ink, const char *text);
void canvas_end_line(struct canvas *canvas);

/* Takes as many lines as it needs, each starting at the pen's column. */
void canvas_wrap(struct canvas *canvas, enum ink ink, const char *text);

enum { CANVAS_MAX_COLUMNS = 16 };

struct cell {
    char text[256];
    enum ink ink;
    /* In place of the text: the last of these that fit, from 0 to `ceiling`. NaN is a blank. */
    const double *sparks;
    size_t spark_count;
    double ceiling;
};

struct column {
    const char *title;
    int rank;        /* on a narrow screen, the highest goes first */
    int least, most; /* widths: it is cut down to `least` before a column goes */
    bool right;
    void (*fill)(struct cell *cell, size_t row, const void *context);
};

/* A column in which every cell is empty is left out. */
void canvas_table(struct canvas *canvas, const struct column *columns, size_t column_count,
                  size_t row_count, const void *context);

#endif
