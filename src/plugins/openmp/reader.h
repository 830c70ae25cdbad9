/* Chooses how to read a process's OpenMP runtime, and takes snapshots of it. It does no I/O itself.
 */
#ifndef OPENMP_READER_H
#define OPENMP_READER_H

#include "plugins/openmp/libgomp.h"
#include "plugins/openmp/libomp.h"
#include "plugins/openmp/maps.h"

/* How a process is read. A row of several shows the last of these that any of them has. */
enum access {
    ACCESS_NOT_STARTED,
    ACCESS_DEBUG_TABLE,
    ACCESS_MEMORY,
    ACCESS_UNRECOGNIZED,
    ACCESS_ARCHITECTURE,
    ACCESS_NAMESPACE,
    ACCESS_DENIED,
    ACCESS_BLOCKED,
    ACCESS_COUNT,
};

static inline bool access_reads_memory(enum access access) {
    return access == ACCESS_DEBUG_TABLE || access == ACCESS_MEMORY;
}

/* All zero is ready to attach, once `snapshot` has the process's threads as members. */
struct reader {
    enum runtime runtime;
    struct libomp libomp;
    struct libgomp libgomp;
    struct snapshot snapshot;
};

/* Tries each library. If it returns a way of reading memory, `snapshot` is current. */
enum access reader_attach(struct reader *reader, struct remote *remote, const struct maps *maps);

bool reader_sample(struct reader *reader, struct remote *remote);

void reader_free(struct reader *reader);

#endif
