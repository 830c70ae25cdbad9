/* A watched process: joins the kernel's view of it with its runtime's, and keeps its accounts. */
#ifndef OPENMP_PROCESS_H
#define OPENMP_PROCESS_H

#include "plugins/openmp/judge.h"
#include "plugins/openmp/probe.h"

/* One of a row's counters. */
struct total {
    uint64_t count, submitted;
    bool known;
    bool inherited; /* it just gained a past that an earlier collector may have counted */
};

/* What a row shows of a process. It stays as it was while a read is stuck. */
struct summary {
    enum runtime runtime;
    enum access access;
    size_t threads;
    bool stopped;
    struct runtime_facts facts;
    double disturbed; /* the share of recent samples that the collector itself may have changed */
    bool is_rank;
    enum peer_state peer_state;
    uint64_t last_progress; /* by the wall clock; 0 if unknown */
    struct cpus allowed, given;
};

struct process {
    struct process *next; /* in its row */
    struct identity identity;
    struct threads *threads;
    struct probe *probe; /* NULL until the kernel's view has been read */
    struct judge judge;
    struct summary summary;

    bool predates_collector;
    bool watch_stack; /* its job has stopped passing regions */
    bool ended;
    bool current;           /* `threads` is of this round, and may be used */
    bool probed;            /* the probe's task was offered in this round */
    bool slice_ends;        /* at its next sample */
    uint64_t sampled;       /* when the kernel's view was last read */
    uint64_t counted;       /* when the threads' states last were */
    unsigned timed_samples; /* of the runtime, up to a few dozen */
    struct total readings[JOB_THROTTLED];
};

struct process *process_new(const struct node *node, const struct identity *identity);

/* False, and nothing is freed, while the runner holds a part of it. */
bool process_free(struct process *process, struct runner *runner);

/* The three steps of a round. The runner runs after the first and after the second. */
void process_queue_threads(struct process *process, struct runner *runner, uint64_t now);
void process_queue_probe(struct process *process, struct runner *runner,
                         const struct intrusion *intrusion);
void process_account(struct process *process, struct runner *runner,
                     struct total totals[static JOB_COUNTER_COUNT]);

#endif
