/* Sets of CPUs, and how many threads can run at once on theirs. */
#ifndef OPENMP_CPUS_H
#define OPENMP_CPUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_CPUS = 4096, CPUS_WORDS = MAX_CPUS / 64 };

/* The empty set stands for unknown. */
struct cpus {
    uint64_t words[CPUS_WORDS];
};

/* Reads a list such as "0-3,8", up to the end of its line. A bad or empty list gives false, and
 * the empty set. */
bool cpus_parse(struct cpus *cpus, const char *list);

void cpus_add(struct cpus *cpus, size_t cpu);
void cpus_merge(struct cpus *cpus, const struct cpus *more);
size_t cpus_count(const struct cpus *cpus);

/* The lowest CPU in the set that is `from` or above, else MAX_CPUS. */
size_t cpus_next(const struct cpus *cpus, size_t from);

/* The most threads that can each have a CPU of their own, given every thread's affinity. */
size_t cpus_match(const struct cpus *const *affinities, size_t count);

#endif
