/* A table's rows at one time, sorted by key. Immutable and counted, so any thread may use one. */
#ifndef CORE_DIRECTORY_H
#define CORE_DIRECTORY_H

#include "core/condition.h"
#include "core/row.h"

struct entry {
    struct row *row;
    struct texts *texts;           /* may be NULL */
    struct conditions *conditions; /* likewise */
};

struct directory {
    _Atomic unsigned references;
    size_t count;
    bool troubled; /* some row has a condition that is raised or suspected */
    struct entry entries[];
};

/* The rows' writer only. One that has had no sample is left out, unless it has a condition. */
struct directory *directory_new(struct row *const *rows, size_t count);

struct directory *directory_hold(struct directory *directory);
void directory_release(struct directory *directory);

/* The position of the first row whose key is `key`, starts with it, or comes after it. */
size_t directory_seek(const struct directory *directory, const char *key, size_t length);

#endif
