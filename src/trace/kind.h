/* The kinds of region, as JSON and the `kind` label spell them. */
#ifndef TRACE_KIND_H
#define TRACE_KIND_H

#include <string.h>

enum kind { KIND_ENTRY_POINT, KIND_SYNCHRONIZE, KIND_MPI, KIND_USER, KIND_COUNT };

static inline const char *kind_name(enum kind kind) {
    static const char *const NAMES[KIND_COUNT] = {"entry_point", "synchronize", "mpi", "user"};
    return NAMES[kind];
}

static inline enum kind kind_parse(const char *name) {
    enum kind kind = KIND_ENTRY_POINT;
    while (kind < KIND_USER && strcmp(name, kind_name(kind)) != 0)
        kind++;
    return kind;
}

#endif
