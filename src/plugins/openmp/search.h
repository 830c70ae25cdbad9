/* Searches /proc for processes that have an OpenMP runtime loaded, or are in a batch job. */
#ifndef OPENMP_SEARCH_H
#define OPENMP_SEARCH_H

#include "common/runner.h"
#include "plugins/openmp/identity.h"

struct search_result {
    size_t refused;      /* found, and declined by `adopt` */
    size_t hidden;       /* their mappings may not be read */
    bool without_cgroup; /* one was found that Slurm started outside any */
};

struct search;

struct search *search_new(const struct node *node, struct runner *runner);
void search_free(struct search *search);

/* Offers `adopt` each process that is wanted and not yet watched, until it returns true. */
struct search_result search_run(struct search *search, uint64_t now,
                                bool (*adopt)(void *context, const struct identity *identity),
                                void *context);

/* After search_run: shows `note` every process that is in a job, those with a runtime first. */
void search_list_jobs(struct search *search,
                      void (*note)(void *context, const struct identity *identity), void *context);

/* Says that a process which is not watched is no longer what the search found it to be. */
void search_review(struct search *search, pid_t pid);

/* Says that a process is no longer watched. */
void search_release(struct search *search, pid_t pid);

#endif
