/* Sets of CPUs, and how many threads can run at once on theirs. */
#include "plugins/openmp/cpus.h"

#include <ctype.h>
#include <stdlib.h>

static bool parse_cpu(const char **text, size_t *cpu) {
    if (!isdigit((unsigned char)**text))
        return false;
    char *end = NULL;
    *cpu = strtoul(*text, &end, 10);
    *text = end;
    return *cpu < MAX_CPUS;
}

static bool parse_range(const char **text, struct cpus *cpus) {
    size_t first = 0;
    if (!parse_cpu(text, &first))
        return false;
    size_t last = first;
    if (**text == '-') {
        ++*text;
        if (!parse_cpu(text, &last))
            return false;
    }
    for (size_t cpu = first; cpu <= last; cpu++)
        cpus_add(cpus, cpu);
    return first <= last;
}

bool cpus_parse(struct cpus *cpus, const char *list) {
    struct cpus parsed = {0};
    *cpus = parsed;
    for (; parse_range(&list, &parsed); list++) {
        if (*list == ',')
            continue;
        if (*list && !isspace((unsigned char)*list))
            break;
        *cpus = parsed;
        return true;
    }
    return false;
}

void cpus_add(struct cpus *cpus, size_t cpu) {
    cpus->words[cpu / 64] |= UINT64_C(1) << cpu % 64;
}

void cpus_merge(struct cpus *cpus, const struct cpus *more) {
    for (size_t i = 0; i < CPUS_WORDS; i++)
        cpus->words[i] |= more->words[i];
}

size_t cpus_count(const struct cpus *cpus) {
    size_t count = 0;
    for (size_t i = 0; i < CPUS_WORDS; i++)
        if (cpus->words[i])
            count += (size_t)__builtin_popcountll(cpus->words[i]);
    return count;
}

size_t cpus_next(const struct cpus *cpus, size_t from) {
    for (; from < MAX_CPUS; from += 64 - from % 64) {
        uint64_t rest = cpus->words[from / 64] >> from % 64;
        if (rest)
            return from + (size_t)__builtin_ctzll(rest);
    }
    return MAX_CPUS;
}

/* A maximum bipartite matching, grown by one breadth-first search for each thread. */
struct matching {
    const struct cpus *holders[MAX_CPUS]; /* the affinity of the thread that has each CPU */
    struct cpus visited;                  /* kept after a search fails: nothing there can move */
    uint16_t queue[MAX_CPUS];
    uint16_t reached_from[MAX_CPUS]; /* the CPU whose holder could move here; MAX_CPUS for none */
    size_t queued;
};

static void visit(struct matching *matching, const struct cpus *affinity, size_t from) {
    for (size_t i = 0; i < CPUS_WORDS; i++) {
        uint64_t fresh = affinity->words[i] & ~matching->visited.words[i];
        matching->visited.words[i] |= fresh;
        for (; fresh; fresh &= fresh - 1) {
            size_t cpu = i * 64 + (size_t)__builtin_ctzll(fresh);
            matching->reached_from[cpu] = (uint16_t)from;
            matching->queue[matching->queued++] = (uint16_t)cpu;
        }
    }
}

/* Finds the thread a free CPU, moving others along if it must. */
static bool seat(struct matching *matching, const struct cpus *affinity) {
    matching->queued = 0;
    visit(matching, affinity, MAX_CPUS);
    for (size_t next = 0; next < matching->queued; next++) {
        size_t cpu = matching->queue[next];
        if (matching->holders[cpu]) {
            visit(matching, matching->holders[cpu], cpu);
            continue;
        }
        for (; matching->reached_from[cpu] != MAX_CPUS; cpu = matching->reached_from[cpu])
            matching->holders[cpu] = matching->holders[matching->reached_from[cpu]];
        matching->holders[cpu] = affinity;
        matching->visited = (struct cpus){0};
        return true;
    }
    return false;
}

size_t cpus_match(const struct cpus *const *affinities, size_t count) {
    if (count == 0)
        return 0;
    struct matching matching = {0};
    size_t seated = 0;
    for (size_t i = 0; i < count; i++)
        seated += seat(&matching, affinities[i]);
    return seated;
}
