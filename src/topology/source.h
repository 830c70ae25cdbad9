/* A text file read line by line, with errors that name the file and the line. */
#ifndef TOPOLOGY_SOURCE_H
#define TOPOLOGY_SOURCE_H

#include "topology/model.h"

enum { SOURCE_MAX_MEBIBYTES = 128, SOURCE_MAX_LINE = 4096, SOURCE_MAX_NAME = 127 };

struct source {
    const char *path;
    unsigned line; /* the number of the last line returned; 0 leaves it out of an error */
    char **error;  /* keeps the first error */
    int descriptor;
    struct source_window *window;
};

/* Close it even if this fails. */
bool source_open(struct source *source, const char *path, char **error);
void source_close(struct source *source);

/* The next line that is not blank, which the caller may change and which lasts until the
 * next call. NULL at the end, and after an error. */
char *source_next(struct source *source);

/* Starts again from the first line. Works once, even on a pipe; until then, all is kept. */
void source_rewind(struct source *source);

/* Always false. */
bool source_fail(struct source *source, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Sets the topology's warning, unless it has one. */
void source_warn(const struct source *source, struct topology *topology, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static inline bool source_ok(const struct source *source) {
    return !*source->error;
}

/* Fails if the topology has outgrown the limits. */
bool source_check_size(struct source *source, const struct topology *topology);

/* Joins two ports. Fails if they are one port, or if either is joined to a third. */
bool source_connect(struct source *source, struct topology_port *one, struct topology_port *other,
                    const char *(*name)(struct arena *, const struct topology_port *));

/* For source_connect(), while nodes have only descriptions and GUIDs. */
const char *source_port_name(struct arena *arena, const struct topology_port *port);

/* The rest take a line apart. Those with a cursor skip blanks, and move it only on success. */

char *source_trim(char *text);
void source_cut_comment(char *line);
/* Splits in place at any of `separators`. Returns the count, which may exceed `max`. */
size_t source_split(char *text, const char *separators, char **words, size_t max);
bool source_take(char **cursor, const char *literal);                   /* in any letter case */
bool source_starts_with(const char *text, const char *const *prefixes); /* to a NULL; likewise */
enum topology_node_type source_take_type(char **cursor);                /* CA, SW or RT; else 0 */
bool source_take_number(char **cursor, unsigned *number);
bool source_take_hex(char **cursor, uint64_t *number); /* with or without 0x */

#endif
