/* Compares the busy threads of a whole job, all its ranks together, with the CPUs it was given. */
#ifndef OPENMP_CROWD_H
#define OPENMP_CROWD_H

#include "plugins/openmp/threads.h"

/* Busy threads that lack CPUs; all zero if none do. */
struct shortage {
    size_t threads, cpus; /* how many there are, and how many of them can run at once */
    bool doubtful;        /* other tenants may be what makes them look busy */
};

/* What one slice showed. */
struct crowding {
    bool known;
    size_t given;
    struct shortage oversubscribed, misbound;
    struct shortage misbound_with_siblings;
    bool use_known, underused;
    double used, cores;
};

/* All zero is empty. */
struct crowd {
    const struct threads **processes;
    size_t count, capacity;
    size_t sibling_count; /* they come last */
    const struct cpus **affinities;
    size_t affinity_capacity;
};

void crowd_add(struct crowd *crowd, const struct threads *threads);

/* After the others: a process of the job that has no runtime. */
void crowd_add_sibling(struct crowd *crowd, const struct threads *threads);

/* Empties the crowd. `job_cpus` is how many CPUs the job's whole cgroup used; NaN if unknown. */
struct crowding crowd_weigh(struct crowd *crowd, double job_cpus);

void crowd_free(struct crowd *crowd);

#endif
