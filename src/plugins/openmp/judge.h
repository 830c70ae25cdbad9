/* Decides a process's conditions from its samples. Time is a parameter, and nothing is read. */
#ifndef OPENMP_JUDGE_H
#define OPENMP_JUDGE_H

#include "plugins/openmp/crowd.h"
#include "plugins/openmp/snapshot.h"
#include "plugins/openmp/verdict.h"

struct evidence {
    double states[STATE_COUNT]; /* thread samples */
    double samples, threads;    /* samples of the runtime, and its threads summed over them */
    double waiting;             /* of a whole span: those that waited for a CPU, on average */
    double unseen_locks;        /* thread samples of "work" that may have been spinning on a lock */
    double disturbed;           /* thread samples that the look itself may have changed */
    bool progressed;
    bool worked, computed; /* a thread that was not waiting ran at all, or was busy */
};

/* All zero has seen nothing. */
struct judge {
    struct condition_state conditions[CONDITION_COUNT];
    struct evidence slices[SPAN_SLICES];
    size_t slice_count;
    uint64_t began, sampled, progress;
    struct quota quota;
    bool has_progress; /* the previous sample was of the runtime */
    bool was_parallel; /* it has kept several threads busy */
    bool past_unseen;  /* it may have done so before it was watched */
};

/* `facts` is NULL for a process whose runtime cannot be read. Skip a sample that merely failed. */
void judge_sample(struct judge *judge, const struct threads *threads,
                  const struct runtime_facts *facts);

/* `crowding` is that of the process's whole job. */
void judge_slice(struct judge *judge, const struct threads *threads,
                 const struct crowding *crowding);

#endif
