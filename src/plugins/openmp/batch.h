/* Every batch job on the node, whether it uses OpenMP or not. */
#ifndef OPENMP_BATCH_H
#define OPENMP_BATCH_H

#include "plugins/openmp/threads.h"

/* A process without a runtime, in a job that has one. It competes for the job's CPUs. */
struct sibling {
    struct sibling *next;
    struct threads *threads;
    bool listed;
    bool current; /* `threads` may be used */
    bool queued;
};

struct batch_job {
    struct batch_job *next;
    struct job job;
    uid_t uid;
    char user[USER_SIZE];
    size_t process_count; /* that the latest search listed */
    uint64_t started;     /* its oldest process ever seen, in nanoseconds after boot */
    bool has_runtime;
    struct sibling *siblings;
    size_t sibling_count;
};

struct batch {
    const struct node *node;
    struct runner *runner;
    struct search *search;
    struct batch_job *first;
    size_t count, sibling_count;
    uint64_t searched;     /* when the latest search began */
    bool full;             /* a job was left out of the latest search */
    struct sibling *stuck; /* they have gone, but the runner still holds them */
};

/* Around a search. In between, note each process of a job, those with a runtime first. */
void batch_begin(struct batch *batch);
void batch_note(struct batch *batch, const struct identity *identity);
void batch_end(struct batch *batch);

/* Before and after the runner runs. Siblings are sampled when they are new, and once a slice. */
void batch_queue(struct batch *batch, uint64_t now, bool slice_ends);
void batch_settle(struct batch *batch);

/* The first of a job's siblings, or NULL. */
const struct sibling *batch_siblings(const struct batch *batch, const struct job *job);

void batch_free(struct batch *batch);

#endif
