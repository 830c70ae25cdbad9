/* One look at an OpenMP runtime, in the same terms for all of them. */
#ifndef OPENMP_SNAPSHOT_H
#define OPENMP_SNAPSHOT_H

#include "common/counter.h"
#include "plugins/openmp/catalogue.h"
#include "plugins/openmp/remote.h"

enum { MAX_TEAM = 4096 };

/* One of the process's threads. */
struct member {
    pid_t tid;
    uint64_t handle; /* its pthread_t, the address of its control block; 0 if unknown */
    int wchan;       /* kept open, or -1 */
    bool flat_out;   /* so it is not worth asking whether it sleeps */
    bool active;     /* it has used a CPU for more than a moment since the previous sample */
    bool quiet;      /* it has not run at all since then */
    enum sleep sleep;
    bool guessed; /* `sleep` is on a futex, but with or without a timeout is not known */
    struct {
        enum sleep sleep;
        bool guessed;
        uint64_t valid_until; /* while it keeps waking */
        bool asleep;          /* it was, and has not woken since */
    } examined;

    /* A reader's findings. */
    bool enrolled; /* the runtime knows it */
    enum thread_state state;
    bool inferred; /* its runtime keeps no state for a thread, so its sleep tells of a lock */
};

struct runtime_facts {
    unsigned team_size;
    uint64_t tasks;
    uint64_t progress; /* changes whenever a team passes a barrier; 0 if that does not show */
    uint64_t barriers; /* passed by the teams that are in a region now */
    double error;      /* the share of the states that the look itself may have changed */
    bool has_tasks;
    bool tasking;             /* tasks may be outstanding, and one may await an outside event */
    bool partial;             /* the runtime has a thread that is not among the members */
    unsigned workers_missing; /* a region was begun with them, but the process has none */
};

/* What an outermost team has been through. */
struct tally {
    uint64_t key;
    struct counter regions, barriers;
    bool seen;
};

struct snapshot {
    struct member *members;
    size_t count, capacity;
    struct runtime_facts facts;

    uint64_t regions, barriers; /* of every team that was ever seen */
    bool has_regions, has_barriers;
    struct tally *tallies;
    size_t tally_count, tally_capacity;
};

/* Clears the findings. */
void snapshot_begin(struct snapshot *snapshot);

/* Gives a thread its state in one runtime. Of those in several, the most telling one stands. */
void snapshot_enrol(struct member *member, enum thread_state state, bool inferred);

/* Counts the readings of the team that `key` stands for. They wrap at `bits`. */
void snapshot_tally(struct snapshot *snapshot, uint64_t key, uint64_t regions, uint64_t barriers,
                    uint8_t bits);

/* Remembers a team that is not counted this time, so that its past is not counted again. */
void snapshot_keep(struct snapshot *snapshot, uint64_t key);

/* After a look that succeeded: forgets the teams that it did not see. */
void snapshot_end(struct snapshot *snapshot);

void snapshot_free(struct snapshot *snapshot);

#endif
