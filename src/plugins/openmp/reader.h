/* Chooses how to read each of a process's OpenMP runtimes, and takes snapshots of them all. It
 * does no I/O itself. */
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
    ACCESS_STATIC,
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

/* A runtime that is being read. */
struct source {
    struct library library;
    enum access access;
    struct libomp libomp;
    struct libgomp libgomp;
};

/* All zero is ready to attach, once `snapshot` has the process's threads as members. */
struct reader {
    struct source *sources;
    size_t count, capacity;
    struct snapshot snapshot;
};

/* Adds the libraries that have come into use. Returns how the first is read, or why none is. */
enum access reader_attach(struct reader *reader, struct remote *remote, const struct maps *maps);
void reader_detach(struct reader *reader);

bool reader_sample(struct reader *reader, struct remote *remote);

void reader_free(struct reader *reader);

#endif
