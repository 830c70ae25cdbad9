/* Finds the OpenMP runtimes among a process's mappings. */
#ifndef OPENMP_MAPS_H
#define OPENMP_MAPS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum runtime { RUNTIME_LIBGOMP, RUNTIME_LIBOMP, RUNTIME_LIBIOMP5, RUNTIME_COUNT };

enum { MAX_LIBRARIES = 8 }; /* each Python wheel may bring its own */

struct library {
    enum runtime runtime;
    uint64_t base; /* the address of its ELF header */
};

struct maps {
    struct library libraries[MAX_LIBRARIES];
    size_t count;
    size_t lines; /* a measure of what the reading cost */
};

extern const char *const runtime_names[RUNTIME_COUNT];

void maps_parse(struct maps *maps, FILE *file);

/* Returns 0 or an errno. It waits for the process's memory lock, so run it under the guard. */
int maps_read(struct maps *maps, int process);

#endif
