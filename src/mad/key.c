/* Reads a subnet's M_Key from a file. A wrong key counts a violation at every port that is asked,
 * so whatever could be read in two ways is refused. */
#include "mad/key.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"

enum { MAX_BYTES = 4 << 20 }; /* guid2mkey of a full subnet takes half of it */

#define SEPARATORS " \t\r=\""

struct search {
    uint64_t key;
    bool found;
    unsigned line;
};

/* Functions that return a text return what is wrong, or NULL. */

static const char *take_key(struct search *search, const char *word) {
    char *end = NULL;
    errno = 0;
    uint64_t key = strtoull(word, &end, 0);
    bool octal = word[0] == '0' && isdigit((unsigned char)word[1]) && key > 7;
    if (!isdigit((unsigned char)*word) || *end || errno || octal)
        return "the key is not 0x and up to 16 hexadecimal digits, or a decimal number";
    if (search->found && key != search->key)
        return "this key differs from an earlier one; only one key for the whole subnet works";
    search->key = key;
    search->found = true;
    return NULL;
}

static const char *take_line(struct search *search, char *line) {
    char *rest = NULL;
    line[strcspn(line, "#")] = '\0';
    const char *first = strtok_r(line, SEPARATORS, &rest);
    if (!first)
        return NULL;
    const char *second = strtok_r(NULL, SEPARATORS, &rest);
    if (strcasecmp(first, "m_key_per_port") == 0 && second && strcasecmp(second, "true") == 0)
        return "each port has a key of its own; only one key for the whole subnet works";
    bool named = strcasecmp(first, "m_key") == 0;
    if (!named && !isdigit((unsigned char)*first))
        return NULL; /* another setting */
    bool hexadecimal = strncasecmp(first, "0x", 2) == 0;
    if (second && (strtok_r(NULL, SEPARATORS, &rest) || (!named && !hexadecimal)))
        return "expected a key, `m_key KEY`, or a GUID and a key";
    return take_key(search, second ? second : first);
}

static const char *take_text(struct search *search, char *text, size_t length) {
    if (length > MAX_BYTES)
        return "it is larger than the limit of 4 MiB";
    if (memchr(text, '\0', length))
        return "it is not plain text; save it as UTF-8";
    text += text_byte_order_mark(text);
    const char *ending = strchr(text, '\n') ? "\n" : "\r";
    for (char *line; (line = strsep(&text, ending));) {
        search->line++;
        const char *problem = take_line(search, line);
        if (problem)
            return problem;
    }
    search->line = 0;
    return search->found ? NULL : "it has no key; expected a line such as `m_key 0x1234`";
}

static const char *take_file(struct search *search, const char *path) {
    FILE *file = fopen(path, "re");
    if (!file)
        return strerror(errno);
    char *text = memory_new(MAX_BYTES + 2, 1);
    size_t length = fread(text, 1, MAX_BYTES + 1, file);
    const char *problem = ferror(file) ? strerror(errno) : take_text(search, text, length);
    fclose(file);
    free(text);
    return problem;
}

bool mad_key_load(const char *path, uint64_t *key, char **error) {
    struct search search = {0};
    const char *problem = path ? take_file(&search, path) : NULL;
    *key = problem ? 0 : search.key;
    *error = NULL;
    if (!problem)
        return true;
    char name[512];
    text_printable(name, sizeof name, path);
    *error = search.line ? memory_format("%s:%u: %s", name, search.line, problem)
                         : memory_format("cannot read the M_Key from %s: %s", name, problem);
    return false;
}
