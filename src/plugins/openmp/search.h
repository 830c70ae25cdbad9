/* Searches /proc for processes that have an OpenMP runtime loaded. */
#ifndef OPENMP_SEARCH_H
#define OPENMP_SEARCH_H

#include "job/job.h"
#include "plugins/openmp/guard.h"
#include "plugins/openmp/maps.h"
#include "plugins/openmp/node.h"
#include "plugins/openmp/procfs.h"

/* A process as it was found. If any of this changes, it is released and found again. */
struct identity {
    pid_t pid;
    uid_t uid;
    enum runtime runtime;
    bool linked_in; /* the runtime is part of the program */
    struct procfs_stat stat;
    char user[64];
    struct job job;
    bool returning; /* it was watched before, so its past has been counted */
};

struct search_result {
    size_t refused; /* found, and declined by `adopt` */
    size_t hidden;  /* their mappings may not be read */
};

struct search;

struct search *search_new(const struct node *node, struct guard *guard);
void search_free(struct search *search);

/* Offers `adopt` each process that is wanted and not yet watched, until it returns true. */
struct search_result search_run(struct search *search, uint64_t now,
                                bool (*adopt)(void *context, const struct identity *identity),
                                void *context);

/* Says that a process is no longer watched. */
void search_release(struct search *search, pid_t pid);

#endif
