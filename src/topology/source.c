/* A text file read line by line, with errors that name the file and the line. */
#include "topology/source.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/buffer.h"
#include "common/text.h"

enum { READ_BYTES = 64 * 1024 };
static const char byte_order_mark[] = "\xef\xbb\xbf";
static const char no_break_space[] = "\xc2\xa0";

struct source_window {
    struct buffer bytes;
    size_t next, total_bytes;
    bool rewound, ended;
    char line[SOURCE_MAX_LINE + 1];
};

/* The caller frees it. */
__attribute__((format(printf, 2, 0))) static char *
complaint(const struct source *source, const char *format, va_list arguments) {
    char cause[768];
    vsnprintf(cause, sizeof cause, format, arguments);
    char *raw = source->line ? memory_format("%s:%u: %s", source->path, source->line, cause)
                             : memory_format("%s: %s", source->path, cause);
    char printable[2048];
    text_printable(printable, sizeof printable, raw);
    free(raw);
    return memory_text(printable);
}

bool source_fail(struct source *source, const char *format, ...) {
    if (*source->error)
        return false;
    va_list arguments;
    va_start(arguments, format);
    *source->error = complaint(source, format, arguments);
    va_end(arguments);
    return false;
}

void source_warn(const struct source *source, struct topology *topology, const char *format, ...) {
    if (topology->warning)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *warning = complaint(source, format, arguments);
    va_end(arguments);
    topology->warning = arena_text(topology->arena, warning);
    free(warning);
}

static bool check_bytes(struct source *source, uint64_t bytes) {
    if (bytes <= (uint64_t)SOURCE_MAX_MEBIBYTES << 20)
        return true;
    source->line = 0;
    return source_fail(source, "larger than the limit of %d MiB", SOURCE_MAX_MEBIBYTES);
}

bool source_open(struct source *source, const char *path, char **error) {
    *source = (struct source){.path = path, .error = error};
    source->window = memory_new(1, sizeof *source->window);
    source->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (source->descriptor < 0 || fstat(source->descriptor, &status) != 0)
        return source_fail(source, "%s", strerror(errno));
    return check_bytes(source, (uint64_t)status.st_size);
}

void source_close(struct source *source) {
    if (source->descriptor >= 0)
        close(source->descriptor);
    buffer_free(&source->window->bytes);
    free(source->window);
}

void source_rewind(struct source *source) {
    source->line = 0;
    source->window->next = 0;
    source->window->rewound = true;
}

/* Reads until the window holds more than the longest line, or the rest of the file. */
static bool fill(struct source *source) {
    struct source_window *window = source->window;
    struct buffer *bytes = &window->bytes;
    while (!window->ended && bytes->length - window->next < SOURCE_MAX_LINE + 2) {
        if (window->rewound && window->next) {
            bytes->length -= window->next;
            memmove(bytes->data, bytes->data + window->next, bytes->length);
            window->next = 0;
        }
        ssize_t count = TEMP_FAILURE_RETRY(
            read(source->descriptor, buffer_reserve(bytes, READ_BYTES + 1), READ_BYTES));
        if (count < 0)
            return source_fail(source, "%s", strerror(errno));
        bytes->length += (size_t)count;
        bytes->data[bytes->length] = '\0';
        window->ended = count == 0;
        if (!check_bytes(source, window->total_bytes += (size_t)count))
            return false;
    }
    return window->next < bytes->length;
}

/* Text pasted from a page or a mail has no-break spaces, and joined files have marks inside. */
static void blank_out(char *line, const char *sequence) {
    size_t length = strlen(sequence);
    while ((line = strstr(line, sequence))) {
        *line = ' ';
        memmove(line + 1, line + length, strlen(line + length) + 1);
    }
}

static char *take_line(struct source *source) {
    struct source_window *window = source->window;
    const char *start = window->bytes.data + window->next;
    size_t length = strcspn(start, "\r\n");
    source->line++;
    if (length > SOURCE_MAX_LINE) {
        source_fail(source, "the line is longer than the limit of %d bytes", SOURCE_MAX_LINE);
        return NULL;
    }
    if (!start[length] && window->next + length < window->bytes.length) {
        source_fail(source, "a zero byte: this is binary or UTF-16; save it as UTF-8 text");
        return NULL;
    }
    memcpy(window->line, start, length);
    window->line[length] = '\0';
    window->next += length + (start[length] != '\0');
    window->next += start[length] == '\r' && start[length + 1] == '\n';
    blank_out(window->line, byte_order_mark);
    blank_out(window->line, no_break_space);
    return window->line;
}

char *source_next(struct source *source) {
    while (source_ok(source) && fill(source)) {
        char *line = take_line(source);
        /* A line of ``` is a code fence, left from the page that the text was copied from. */
        if (line && line[strspn(line, " \t\f\v\x1a")] && strncmp(line, "```", 3) != 0)
            return line;
    }
    return NULL;
}

bool source_check_size(struct source *source, const struct topology *topology) {
    if (topology->node_count > MODEL_MAX_NODES)
        return source_fail(source, "more than the limit of %d chips", MODEL_MAX_NODES);
    if (topology->port_total > MODEL_MAX_PORTS)
        return source_fail(source, "more than the limit of %d ports", MODEL_MAX_PORTS);
    return true;
}

bool source_connect(struct source *source, struct topology_port *one, struct topology_port *other,
                    const char *(*name)(struct arena *, const struct topology_port *)) {
    const struct topology_port *taken = one == other ? one : model_connect(one, other);
    if (!taken)
        return true;
    struct arena *arena = arena_new();
    if (one == other)
        source_fail(source, "%s is joined to itself", name(arena, one));
    else
        source_fail(source, "%s has two peers: %s and %s", name(arena, taken),
                    name(arena, taken->peer), name(arena, taken == one ? other : one));
    arena_free(arena);
    return false;
}

const char *source_port_name(struct arena *arena, const struct topology_port *port) {
    const struct topology_node *node = port->node;
    const char *guid = node->guid ? arena_format(arena, "0x%016" PRIx64, node->guid) : NULL;
    if (!*node->description)
        return arena_format(arena, "port %u of %s", port->number, guid ? guid : "another node");
    return model_with_place(
        arena, arena_format(arena, "port %u of \"%s\"", port->number, node->description),
        guid ? guid : "", node->place);
}

static char *skip_blanks(char *text) {
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

char *source_trim(char *text) {
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return skip_blanks(text);
}

void source_cut_comment(char *line) {
    line[strcspn(line, "#")] = '\0';
}

size_t source_split(char *text, const char *separators, char **words, size_t max) {
    size_t count = 0;
    char *state = NULL;
    for (char *word; (word = strtok_r(count ? NULL : text, separators, &state)); count++)
        if (count < max)
            words[count] = word;
    return count;
}

bool source_take(char **cursor, const char *literal) {
    char *at = skip_blanks(*cursor);
    size_t length = strlen(literal);
    if (strncasecmp(at, literal, length) != 0)
        return false;
    *cursor = at + length;
    return true;
}

bool source_starts_with(const char *text, const char *const *prefixes) {
    while (*prefixes && strncasecmp(text, *prefixes, strlen(*prefixes)) != 0)
        prefixes++;
    return *prefixes;
}

enum topology_node_type source_take_type(char **cursor) {
    static const char *const words[] = {
        [TOPOLOGY_ADAPTER] = "CA", [TOPOLOGY_SWITCH] = "SW", [TOPOLOGY_ROUTER] = "RT"};
    for (enum topology_node_type type = TOPOLOGY_ADAPTER; type <= TOPOLOGY_ROUTER; type++)
        if (source_take(cursor, words[type]))
            return type;
    return 0;
}

bool source_take_number(char **cursor, unsigned *number) {
    char *at = skip_blanks(*cursor);
    size_t digits = strspn(at, "0123456789");
    if (digits == 0 || digits > 9)
        return false;
    *number = (unsigned)strtoul(at, cursor, 10);
    return true;
}

bool source_take_hex(char **cursor, uint64_t *number) {
    char *at = skip_blanks(*cursor);
    if (at[0] == '0' && tolower((unsigned char)at[1]) == 'x')
        at += 2;
    size_t digits = strspn(at, "0123456789abcdefABCDEF");
    if (digits == 0 || digits > 16)
        return false;
    *number = strtoull(at, NULL, 16);
    *cursor = at + digits;
    return true;
}
