/* Constructs the memory of a process with an OpenMP runtime, for tests and for the fuzzer. */
#ifndef UNIT_OPENMP_IMAGE_H
#define UNIT_OPENMP_IMAGE_H

#include "plugins/openmp/reader.h"

enum fake_kind {
    FAKE_STRIPPED,  /* libomp with the placeholder */
    FAKE_TABLE,     /* with LLVM 19's table, and fields where no search would find them */
    FAKE_OLD_TABLE, /* the same with the older table, in a library with the older hash table */
    FAKE_LIBGOMP,
    FAKE_KINDS,
};

enum { FAKE_SIZE = 1 << 15, FAKE_THREADS = 3 };

#define FAKE_BASE UINT64_C(0x7f0000000000)

/* A team of three is in its 8th region, after 20 barriers, and 5 tasks are queued. Its master is
 * not waiting, the first worker sleeps at a barrier, and the second waits for a lock. */
struct fake {
    struct remote remote;
    struct maps maps;
    struct reader reader;
    size_t reads;
    uint64_t table, team, root_team, threads[FAKE_THREADS];
    size_t thread_team, team_parent; /* offsets */
    size_t used;
    unsigned char bytes[FAKE_SIZE];
};

struct fake *fake_new(enum fake_kind kind);
void fake_free(struct fake *fake);

void fake_put(struct fake *fake, uint64_t address, uint64_t value, size_t size);

/* Where a table has the entry of that name. */
size_t fake_position(enum fake_kind kind, const char *name);

#endif
