/* Reads a live process's runtime, without stopping it or writing to it. */
#ifndef OPENMP_PROBE_H
#define OPENMP_PROBE_H

#include "plugins/openmp/intrusion.h"
#include "plugins/openmp/live.h"
#include "plugins/openmp/peer_wait.h"
#include "plugins/openmp/reader.h"
#include "plugins/openmp/threads.h"

/* It shares nothing with the process's `struct threads`, so either can be stuck alone. */
struct probe {
    struct task task; /* takes a sample */
    struct live_memory memory;
    struct reader reader;
    enum access access;
    bool sampled; /* the reader's snapshot is current */

    const struct node *node;
    struct maps maps;
    uint64_t maps_read_at;
    struct intrusion intrusion;
    struct pace pace;
    struct peer_wait peer_wait;
    bool watch_stack; /* set before probe_prepare */
    enum runtime linked_runtime;
    int folder;
    uint64_t now, retry_at;
    unsigned failures, attempts, restarts;
    unsigned searches_due; /* for a further runtime, because threads have come */
    bool was_read;
};

struct probe *probe_new(const struct threads *threads);
void probe_free(struct probe *probe);

/* Takes over the list of threads. Returns whether the task is worth running. */
bool probe_prepare(struct probe *probe, const struct threads *threads,
                   const struct intrusion *intrusion);

#endif
