/* Parses one .ibnl file. docs/topology.md has the grammar. */
#include <string.h>
#include <strings.h>

#include "topology/ibnl.h"
#include "topology/rate.h"

struct parser {
    struct source source;
    struct ibnl_library *library;
    struct ibnl_file *file;
    struct ibnl_board *board, *top;
    struct ibnl_part *part, **next_part;
    struct ibnl_link **next_link;
};

/* The names after a keyword, or 0 if the line starts with another word. */
static size_t names_after(const char *keyword, char *line, char **names, size_t max) {
    if (!source_take(&line, keyword) || (*line != ' ' && *line != '\t'))
        return 0;
    source_cut_comment(line);
    return strstr(line, "->") ? 0 : source_split(line, " \t,", names, max);
}

size_t ibnl_top_names(char *line, char **names, size_t max) {
    return names_after("TOPSYSTEM", line, names, max);
}

bool ibnl_recognise(char *line) {
    char *words[4];
    unsigned port_count;
    return names_after("NODE", line, words, 4) == 4 && source_take_number(&words[1], &port_count);
}

static const char *keep(struct parser *parser, const char *name) {
    if (strlen(name) > SOURCE_MAX_NAME)
        source_fail(&parser->source, "a name is longer than %d bytes", SOURCE_MAX_NAME);
    return arena_text(parser->library->arena, name);
}

static bool start_board(struct parser *parser, char **names, size_t count) {
    struct ibnl_board *board = arena_allocate(parser->library->arena, 1, sizeof *board);
    board->name = keep(parser, names[0]);
    parser->board = board;
    parser->part = NULL;
    parser->next_part = &board->parts;
    if (count > IBNL_MAX_NAMES)
        return source_fail(&parser->source, "more than the limit of %d names", IBNL_MAX_NAMES);
    for (size_t i = 0; i < count; i++) {
        const struct ibnl_board *earlier = index_add(
            &parser->library->boards, INDEX_WITHIN(parser->file), keep(parser, names[i]), board);
        if (earlier && earlier != board)
            return source_fail(&parser->source, "%s is defined twice", names[i]);
    }
    return true;
}

static bool start_part(struct parser *parser, struct ibnl_part part) {
    if (!parser->board)
        return source_fail(&parser->source, "expected SYSTEM or TOPSYSTEM above this line");
    if (strchr(part.name, '/'))
        return source_fail(&parser->source, "the name %s may not hold a slash", part.name);
    part.line = parser->source.line;
    parser->part = *parser->next_part = arena_allocate(parser->library->arena, 1, sizeof part);
    *parser->part = part;
    parser->next_part = &parser->part->next;
    parser->next_link = &parser->part->links;
    if (index_add(&parser->library->parts, INDEX_WITHIN(parser->board), part.name, parser->part))
        return source_fail(&parser->source, "%s has two parts named %s", parser->board->name,
                           part.name);
    return true;
}

static bool read_chip(struct parser *parser, char **words, size_t count) {
    struct ibnl_part part = {.type = TOPOLOGY_ADAPTER};
    if (strcasecmp(words[0], "SW") == 0)
        part.type = TOPOLOGY_SWITCH;
    else if (strcasecmp(words[0], "CA") != 0 && strcasecmp(words[0], "HCA") != 0)
        count = 0;
    if (count != 4 || !source_take_number(&words[1], &part.port_count) || *words[1] ||
        part.port_count < 1 || part.port_count > MODEL_MAX_PORT_NUMBER)
        return source_fail(&parser->source,
                           "expected NODE SW|CA PORTS DEVICE NAME, with 1 to %d ports",
                           MODEL_MAX_PORT_NUMBER);
    part.name = keep(parser, words[3]);
    return start_part(parser, part);
}

static bool read_subsystem(struct parser *parser, char **words, size_t count) {
    if (count != 2)
        return source_fail(&parser->source, "expected SUBSYSTEM BOARD NAME");
    return start_part(parser, (struct ibnl_part){.board = keep(parser, words[0]),
                                                 .name = keep(parser, words[1])});
}

static bool read_link(struct parser *parser, char *local, struct rate rate, char *rest) {
    char *port;
    char *words[2];
    size_t count = source_split(rest, " \t", words, 2);
    if (source_split(local, " \t", &port, 1) != 1)
        return source_fail(&parser->source, "expected one port, then an arrow: " RATE_ARROW_HELP);
    if (count < 1 || count > 2)
        return source_fail(&parser->source,
                           "expected a connector, or a part and its port, after the arrow");
    if (!parser->part)
        return source_fail(&parser->source, "expected NODE or SUBSYSTEM above this line");
    struct ibnl_link *link = arena_allocate(parser->library->arena, 1, sizeof *link);
    *link = (struct ibnl_link){.line = parser->source.line,
                               .rate = rate,
                               .port = keep(parser, port),
                               .target = keep(parser, words[0]),
                               .target_port = count == 2 ? keep(parser, words[1]) : NULL};
    *parser->next_link = link;
    parser->next_link = &link->next;
    return true;
}

static bool read_line(struct parser *parser, char *line) {
    char *words[IBNL_MAX_NAMES];
    size_t count;
    source_cut_comment(line);
    if ((count = ibnl_top_names(line, words, IBNL_MAX_NAMES))) {
        if (parser->top)
            return source_fail(&parser->source, "a second TOPSYSTEM: a file defines one type");
        bool ok = start_board(parser, words, count);
        parser->top = parser->board;
        return ok;
    }
    if ((count = names_after("SYSTEM", line, words, IBNL_MAX_NAMES)))
        return start_board(parser, words, count);
    if ((count = names_after("NODE", line, words, IBNL_MAX_NAMES)))
        return read_chip(parser, words, count);
    if ((count = names_after("SUBSYSTEM", line, words, IBNL_MAX_NAMES)))
        return read_subsystem(parser, words, count);
    struct rate rate;
    char *rest = rate_split_arrow(line, &rate);
    if (rest)
        return read_link(parser, line, rate, rest);
    /* A title, or an attribute such as spine1/U1=isChaBma, says nothing about cables. */
    line = source_trim(line);
    return !*line || !parser->board || (!parser->part && strchr(line, '=')) ||
           source_fail(&parser->source,
                       "expected SYSTEM, TOPSYSTEM, NODE, SUBSYSTEM or a link, not '%.60s'", line);
}

bool ibnl_parse(struct ibnl_library *library, struct ibnl_file *file, char **error) {
    struct parser parser = {.library = library, .file = file};
    source_open(&parser.source, file->path, error);
    source_rewind(&parser.source);
    for (char *line; (line = source_next(&parser.source));)
        read_line(&parser, line);
    if (!parser.top || !parser.top->parts)
        source_fail(&parser.source, "expected a TOPSYSTEM with a NODE or a SUBSYSTEM in it");
    file->top = parser.top;
    source_close(&parser.source);
    return !*error;
}
