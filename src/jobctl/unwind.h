/* Unwinds a live process's threads, pausing each for no longer than that takes. */
#ifndef JOBCTL_UNWIND_H
#define JOBCTL_UNWIND_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { UNWIND_MAX_FRAMES = 256, UNWIND_MAX_THREADS = 4096 };

struct unwound_thread {
    pid_t tid;
    uint64_t addresses[UNWIND_MAX_FRAMES]; /* the innermost first; a caller's is within its call */
    size_t depth;
    uint64_t pause;    /* in nanoseconds */
    char problem[160]; /* why it has no frames */
};

struct unwound {
    pid_t pid;
    struct unwound_thread *threads;
    size_t count, capacity;
    const char *problem; /* of the whole process */
};

/* The caller frees `threads`. */
struct unwound unwind_process(pid_t pid);

#endif
