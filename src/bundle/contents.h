/* What a bundle holds, in memory, and its way into an archive. */
#ifndef BUNDLE_CONTENTS_H
#define BUNDLE_CONTENTS_H

#include <jansson.h>
#include <stdbool.h>

enum entry_kind { ENTRY_NONE, ENTRY_FILE, ENTRY_FOLDER, ENTRY_LINK };

struct entry {
    enum entry_kind kind;
    const char *data; /* a file's bytes or a link's target, with a zero byte after them */
    size_t size;
};

/* Both are JSON objects that serve as ordered maps, with any bytes in keys and values. */
struct contents {
    json_t *entries;  /* by path; see contents_entry() */
    json_t *problems; /* for what could not be read, why not */
};

struct contents contents_new(void);
void contents_free(struct contents *contents);

void contents_add(struct contents *contents, const char *path, struct entry entry);
/* Takes over `value`. */
void contents_add_json(struct contents *contents, const char *path, json_t *value);
void contents_add_problem(struct contents *contents, const char *what, const char *why);

/* A value of `entries`, or NULL for ENTRY_NONE. It lasts until its path is added again. */
struct entry contents_entry(const json_t *value);

/* Any bytes as a JSON string that is fit to print. */
json_t *contents_printable(const char *bytes);

/* Writes a .tar.gz that only its owner may read, whole or not at all. Logs why not. */
bool contents_write(const struct contents *contents, const char *path);

#endif
