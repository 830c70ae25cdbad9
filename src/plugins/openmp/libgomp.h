/* Reads the state of GCC's OpenMP runtime. */
#ifndef OPENMP_LIBGOMP_H
#define OPENMP_LIBGOMP_H

#include "common/buffer.h"
#include "plugins/openmp/image.h"
#include "plugins/openmp/snapshot.h"

/* All zero is ready to attach. */
struct libgomp {
    uint64_t record;       /* from a thread's control block to its struct gomp_thread */
    size_t pool;           /* the offset of thread_pool in that */
    size_t implicit_tasks; /* their offset in a team; 0 until it is known */
    struct buffer addresses, blocks, threads;
};

/* Finds the threads' records, which is possible once a parallel region has begun. */
bool libgomp_attach(struct libgomp *libgomp, struct remote *remote, const struct image *image,
                    const struct snapshot *snapshot);

/* False if a read or a cross-check fails, as one may while teams come and go. */
bool libgomp_sample(struct libgomp *libgomp, struct remote *remote, struct snapshot *snapshot);

void libgomp_free(struct libgomp *libgomp);

#endif
