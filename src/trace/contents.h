/* What an archive holds, by its definitions: a run's regions by kind, its ranks, and each rank's
 * threads. */
#ifndef TRACE_CONTENTS_H
#define TRACE_CONTENTS_H

#include "trace/definitions.h"
#include "trace/kind.h"

#define CONTENTS_NONE UINT32_MAX

/* Definitions of one name and kind are one region. */
struct contents_region {
    const char *name;
    enum kind kind;
};

/* A location: a thread, an accelerator's stream, or a recorder of metrics. */
struct contents_thread {
    const struct definition *location;
    uint32_t rank; /* or CONTENTS_NONE */
    bool main;     /* the one that stands for its rank */
};

/* It points into the definitions. */
struct contents {
    struct contents_region *regions;
    size_t region_count;
    uint32_t *region_of; /* for each region definition */

    struct contents_thread *threads; /* by rank, the main one first */
    size_t thread_count;

    const char **hosts; /* for each rank; NULL if unknown */
    size_t rank_count;

    bool arcane; /* which gives every rank the host of one */
};

void contents_build(struct contents *contents, const struct definitions *definitions);
void contents_free(struct contents *contents);

#endif
