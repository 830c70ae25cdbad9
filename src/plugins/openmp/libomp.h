/* Reads the state of LLVM's and Intel's OpenMP runtime. */
#ifndef OPENMP_LIBOMP_H
#define OPENMP_LIBOMP_H

#include "common/buffer.h"
#include "plugins/openmp/offsets.h"
#include "plugins/openmp/snapshot.h"

/* It is ready to read with `offsets` filled in, and the rest zero. */
struct libomp {
    struct libomp_offsets offsets;
    bool ompt; /* a worker has shown that the runtime keeps its threads' states */
    struct buffer addresses, blocks, threads, teams;
};

/* False if a read or a cross-check fails, as one may while threads come and go. */
bool libomp_sample(struct libomp *libomp, struct remote *remote, struct snapshot *snapshot);

void libomp_free(struct libomp *libomp);

#endif
