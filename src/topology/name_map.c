/* Reads a node-name-map. Quotes are optional, and the first name for a GUID wins. */
#include "topology/name_map.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "topology/index.h"
#include "topology/source.h"

enum { GUID_DIGITS = 16 };

struct name_map {
    struct arena *arena;
    struct index names; /* by GUID */
};

/* Without 0x it needs all its digits, or a title's first word might pass for one. */
static bool take_guid(char **cursor, uint64_t *guid) {
    char *start = *cursor;
    bool prefixed = source_take(&start, "0x");
    return source_take_hex(cursor, guid) && (prefixed || *cursor - start == GUID_DIGITS) &&
           strchr(" \t,;=\"", **cursor);
}

/* NULL if a quote is left open, or something other than a comment follows it. */
static char *unquote(char *text) {
    static const char *const quotes[][2] = {{"\"", "\""}, {"'", "'"}, {"“", "”"}};
    for (size_t i = 0; i < sizeof quotes / sizeof *quotes; i++) {
        if (!source_take(&text, quotes[i][0]))
            continue;
        char *closing = strstr(text, quotes[i][1]);
        if (!closing)
            return NULL;
        const char *after = source_trim(closing + strlen(quotes[i][1]));
        *closing = '\0';
        return !*after || *after == '#' ? source_trim(text) : NULL;
    }
    source_cut_comment(text);
    return source_trim(text);
}

static bool read_line(struct source *source, char *line, struct name_map *map) {
    uint64_t guid;
    if (!take_guid(&line, &guid))
        return source_fail(source, "expected a GUID of up to 16 hexadecimal digits and a name, "
                                   "as in: 0x0002c90200000100 \"leaf1\"");
    const char *name = unquote(line + strspn(line, " \t,;="));
    if (!name || !*name)
        return source_fail(source, "expected one name after the GUID, with both quotes or neither");
    index_add(&map->names, guid, "", (void *)arena_text(map->arena, name));
    return true;
}

static bool read_file(struct name_map *map, const char *path, char **error) {
    struct source source;
    unsigned title_line = 0;
    source_open(&source, path, error);
    source_rewind(&source);
    for (char *line; (line = source_next(&source));) {
        line = source_trim(line);
        char *probe = line;
        uint64_t guid;
        if (*line == '#')
            continue;
        if (map->names.count || isdigit((unsigned char)*line) || take_guid(&probe, &guid) ||
            strstr(line, "0x"))
            read_line(&source, line, map);
        else if (!title_line)
            title_line = source.line;
    }
    if (source.line == 0)
        source_fail(&source, "the file is empty");
    source.line = title_line;
    if (title_line && !map->names.count)
        source_fail(&source, "not a node-name-map: expected lines such as 0x0002c90200000100 "
                             "\"leaf1\"");
    source_close(&source);
    return !*error;
}

struct name_map *name_map_load(const char *path, char **error) {
    *error = NULL;
    struct name_map *map = memory_new(1, sizeof *map);
    map->arena = arena_new();
    if (read_file(map, path, error))
        return map;
    name_map_free(map);
    return NULL;
}

void name_map_free(struct name_map *map) {
    if (!map)
        return;
    index_free(&map->names);
    arena_free(map->arena);
    free(map);
}

const char *name_map_find(const struct name_map *map, uint64_t guid) {
    return map ? index_get(&map->names, guid, "") : NULL;
}
