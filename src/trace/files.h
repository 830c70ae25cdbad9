/* Tells whether an archive's files are whole, which libotf2 does not. */
#ifndef TRACE_FILES_H
#define TRACE_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FILES_ANCHOR_SUFFIX ".otf2"

enum files_kind { FILES_ANCHOR, FILES_DEFINITIONS, FILES_EVENTS };

struct files_facts {
    uint64_t events;          /* in an event file, by its own count */
    uint64_t stamp;           /* as files_stamp() */
    double modified, arrived; /* its mtime and ctime, in seconds since 1970 */
    bool missing;
};

/* As a chunk size: look only at the last two bytes. A cut file can have them right by chance,
 * and a whole one wrong, if something was appended to it. */
enum { FILES_GLANCE = 0 };

/* Returns NULL if the file is whole, else what is wrong, to follow the file's name. */
const char *files_check(const char *path, enum files_kind kind, uint64_t chunk_size,
                        struct files_facts *facts);

/* The offset after the end mark to which a chunk's records lead, or 0 if they lead to none: it is
 * cut, or not its file's last. Sets `events` if they do. */
size_t files_chunk_end(const uint8_t *chunk, size_t size, enum files_kind kind, uint64_t *events);

/* A number that changes when the file is written or replaced; 0 if there is no such file. */
uint64_t files_stamp(const char *path);

bool files_is_anchor(const char *path);
/* The anchor's path with `suffix` in place of .otf2. The caller frees it. */
char *files_beside(const char *anchor, const char *suffix);

#endif
