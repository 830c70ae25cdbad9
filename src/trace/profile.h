/* Reads an archive's events, one thread at a time, into sums by region and by rank. */
#ifndef TRACE_PROFILE_H
#define TRACE_PROFILE_H

#include "trace/archive.h"
#include "trace/stack.h"

/* One quantity over the ranks, in ticks. Their sum can pass 2^64. */
struct profile_spread {
    double sum;
    uint64_t most;
    uint32_t rank; /* the first that had the most */
};

struct profile_region {
    uint64_t calls;
    double exclusive;
    struct profile_spread inclusive, outside_mpi;
};

/* How often something was repaired, and where first. */
struct profile_repair {
    uint64_t count;
    uint32_t rank, region;
};

struct profile {
    struct profile_region *regions; /* as in the archive's contents */

    /* Of the ranks' main threads. */
    struct profile_spread outside_mpi;
    double in_mpi;
    uint64_t first, last;
    size_t ranks_seen;   /* those with any event */
    const char *program; /* NULL if no event names it */

    struct profile_repair repairs[STACK_REPAIRS];
};

/* On failure the archive holds the problem. Free the profile either way. */
bool profile_read(struct profile *profile, struct archive *archive);
void profile_free(struct profile *profile);

#endif
