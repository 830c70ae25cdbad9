/* The memory of a live process, which is copied without stopping it. */
#ifndef OPENMP_LIVE_H
#define OPENMP_LIVE_H

#include "plugins/openmp/remote.h"

struct live_memory {
    struct remote remote;
    pid_t pid;
    bool denied; /* a read was */
};

/* A read waits for the process's pages, so leave it to the runner. */
struct live_memory live_open(pid_t pid);

#endif
