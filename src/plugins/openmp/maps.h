/* Finds the OpenMP runtimes, and what else is read of a process, among its mappings. */
#ifndef OPENMP_MAPS_H
#define OPENMP_MAPS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum runtime {
    RUNTIME_LIBGOMP,
    RUNTIME_LIBOMP,
    RUNTIME_LIBIOMP5,
    RUNTIME_COUNT,
    RUNTIME_NONE = RUNTIME_COUNT
};

enum { MAX_LIBRARIES = 8 }; /* each Python wheel may bring its own */
enum { MAX_CONSTANT_SEGMENTS = 4, MAX_CODE_RANGES = 512 };

struct range {
    uint64_t start, end;
};

static inline bool range_holds(struct range range, uint64_t address) {
    return address >= range.start && address < range.end;
}

/* In rising order, as /proc lists them. */
struct ranges {
    struct range *items;
    size_t count, capacity;
};

bool ranges_hold(const struct ranges *ranges, uint64_t address);

struct library {
    enum runtime runtime;
    uint64_t base;  /* the address of its ELF header */
    bool linked_in; /* so that header is the program's */
};

/* The first file that is mapped. */
struct program {
    uint64_t inode, base;
    struct range code;
    struct range data; /* its static variables: .data and .bss */
    struct range constants[MAX_CONSTANT_SEGMENTS];
    size_t segment_count;
};

struct maps {
    struct library libraries[MAX_LIBRARIES];
    size_t count;
    struct program program;
    uint64_t libstdcxx, libtorch, libmpi; /* the addresses of their ELF headers, or 0 */
    bool has_mpi;
    /* These two are empty without MPI. */
    struct ranges mpi_code; /* of MPI, and of the transports under it */
    struct ranges own_code; /* of every file that MPI does not call while it polls */
    struct range stack;     /* the main thread's */
    size_t lines;           /* a measure of what the reading cost */
};

extern const char *const runtime_names[RUNTIME_COUNT];

void maps_parse(struct maps *maps, FILE *file);

/* Returns 0 or an errno. It waits for the process's memory lock, so leave it to the runner. */
int maps_read(struct maps *maps, int process);

/* After either, and before the next. */
void maps_free(struct maps *maps);

#endif
