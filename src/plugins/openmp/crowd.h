/* Compares the busy threads of a whole job, all its ranks together, with the CPUs it was given. */
#ifndef OPENMP_CROWD_H
#define OPENMP_CROWD_H

#include "plugins/openmp/threads.h"

/* What one slice showed. */
struct crowding {
    bool known, oversubscribed, misbound;
    bool use_known, underused;
};

/* All zero is empty. */
struct crowd {
    const struct threads **processes;
    size_t count, capacity;
    const struct cpus **affinities;
    size_t affinity_capacity;
};

void crowd_add(struct crowd *crowd, const struct threads *threads);

/* Empties the crowd. `job_cpus` is how many CPUs the job's whole cgroup used; NaN if unknown. */
struct crowding crowd_weigh(struct crowd *crowd, double job_cpus);

void crowd_free(struct crowd *crowd);

#endif
