/* What the definitions mean: a run's regions by kind, its ranks, and each rank's threads. */
#ifndef TRACE_LAYOUT_H
#define TRACE_LAYOUT_H

#include "trace/definitions.h"
#include "trace/kind.h"

#define LAYOUT_NONE UINT32_MAX

/* Definitions of one name and kind are one region. */
struct layout_region {
    const char *name;
    enum kind kind;
};

/* A location: a thread, an accelerator's stream, or a recorder of metrics. */
struct layout_thread {
    const struct definition *location;
    uint32_t rank; /* or LAYOUT_NONE */
    bool main;     /* the one that stands for its rank */
};

/* It points into the definitions. */
struct layout {
    struct layout_region *regions;
    size_t region_count;
    uint32_t *region_of; /* for each region definition */

    struct layout_thread *threads; /* by rank, the main one first */
    size_t thread_count;

    const char **hosts; /* for each rank; NULL if unknown */
    size_t rank_count;

    bool arcane; /* which gives every rank the host of one */
};

void layout_build(struct layout *layout, const struct definitions *definitions);
void layout_free(struct layout *layout);

#endif
