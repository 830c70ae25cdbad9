/* One process as the kernel sees it: its threads' use of CPUs, their sleep, and its cgroups. */
#ifndef OPENMP_THREADS_H
#define OPENMP_THREADS_H

#include "plugins/openmp/catalogue.h"
#include "plugins/openmp/cgroup.h"
#include "plugins/openmp/search.h"

enum { MAX_THREADS = 4096 };

/* A window is judged in slices. Shares of time are taken over a span of several: samples are few,
 * and the kernel counts a thread's wait for a CPU only when it is over. */
enum { WINDOW_SLICES = 10, SPAN_SLICES = 3 };

struct thread {
    pid_t tid;
    int schedstat;             /* kept open, or -1 */
    uint64_t run, wait, turns; /* on a CPU, ready for one, and how often it got one */
    struct {
        uint64_t run, wait;
    } marks[SPAN_SLICES];    /* as each of the latest slices began */
    double running, waiting; /* shares of the span that the last slice ended */
    uint64_t ran_at;         /* the last sample before which it had run */
    bool quiet;              /* it has not run since the previous sample */
    bool flat_out;           /* it has done little else since then */
    bool active;             /* it has done more than look around */
    bool stirred;            /* it woke for a moment, perhaps only because it was looked at */
    enum sleep sleep;        /* if it is quiet, or stirred */
    struct cpus affinity;
    bool listed;

    /* From the runtime's memory, if that was read. */
    bool member, inferred;
    bool guessed; /* its wait on a futex may or may not be one that ends by itself */
    enum thread_state state;
};

/* Of two threads that take turns on one CPU, the first wants it for only half of the time. */
#define BUSY_SHARE 0.4
#define ACTIVE_SHARE 0.05 /* a thread that only wakes up to look around stays below this */

static inline bool thread_is_busy(const struct thread *thread) {
    return thread->running + thread->waiting >= BUSY_SHARE;
}

static inline bool thread_is_active(const struct thread *thread) {
    return thread->running >= ACTIVE_SHARE;
}

struct threads {
    struct task task; /* takes a sample */
    const struct node *node;
    struct identity identity;
    int folder, stat_file;

    /* Set before the task runs. */
    uint64_t now;
    bool slice_ends; /* also read what changes slowly: affinities and cgroups */
    bool suspect;    /* it may have been found hung, so a short waking does not count as work */

    int sampler_cpu; /* where the task ran */
    bool ended;      /* or no longer is what `identity` says */
    bool paused;     /* by a signal, a debugger or a freezer */
    bool timed;      /* the kernel keeps scheduler statistics */
    struct procfs_stat stat;
    uint64_t wait; /* of all the threads that were ever seen */
    uint64_t sampled, paused_at;
    uint64_t span_began;          /* the one that the last slice ended */
    uint64_t marked[SPAN_SLICES]; /* when each of the threads' marks was made */
    size_t oldest_mark;
    struct thread *list; /* by tid */
    size_t count, capacity;

    struct cgroups cgroups;
    uint32_t cgroups_hash;
    struct cpus given;
    struct quota quota;
};

/* If so, the shares of the latest span say nothing of how the process runs. */
static inline bool threads_were_paused(const struct threads *threads) {
    return threads->paused_at && threads->paused_at >= threads->span_began;
}

struct threads *threads_new(const struct node *node, const struct identity *identity);
void threads_free(struct threads *threads);

#endif
