/* Reads the state of GCC's OpenMP runtime. */
#ifndef OPENMP_LIBGOMP_H
#define OPENMP_LIBGOMP_H

#include "common/buffer.h"
#include "plugins/openmp/image.h"
#include "plugins/openmp/snapshot.h"

/* struct gomp_thread. Its task lies two words before its pool, whose place depends on the version.
 */
enum { RECORD_TEAM = 16, RECORD_NUMBER = 40, RECORD_ACTIVE_LEVEL = 48, POOL_TO_TASK = 16 };
enum { FIRST_POOL = 88, LAST_POOL = 120 };

/* struct gomp_thread_pool. Its dock is the barrier that releases the workers into each region. */
enum { POOL_CAPACITY = 8, POOL_USED = 12, POOL_LAST_TEAM = 16, POOL_DOCK = 64, POOL_SIZE = 72 };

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

/* The same where libgomp is part of the program, whose own thread-local storage then has them. */
bool libgomp_search(struct libgomp *libgomp, struct remote *remote,
                    const struct snapshot *snapshot);

/* False if a read or a cross-check fails, as one may while teams come and go. */
bool libgomp_sample(struct libgomp *libgomp, struct remote *remote, struct snapshot *snapshot);

void libgomp_free(struct libgomp *libgomp);

#endif
