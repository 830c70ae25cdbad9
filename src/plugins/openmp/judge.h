/* Decides a process's conditions from its samples. Time is a parameter, and nothing is read. */
#ifndef OPENMP_JUDGE_H
#define OPENMP_JUDGE_H

#include "plugins/openmp/crowd.h"
#include "plugins/openmp/snapshot.h"

/* In the order in which a row's processes outrank each other. */
enum verdict { VERDICT_UNKNOWN, VERDICT_CLEAR, VERDICT_RAISED };

struct evidence {
    double states[STATE_COUNT]; /* thread samples */
    double samples, threads;    /* samples of the runtime, and its threads summed over them */
    double waiting;             /* of a whole span: those that waited for a CPU, on average */
    double unseen_locks;        /* thread samples of "work" that may have been spinning on a lock */
    bool progressed;
    bool worked, computed; /* a thread that was not waiting ran at all, or was busy */
};

/* A hang must show in every sample for a window. */
struct streak {
    uint64_t since;
    unsigned samples;
};

/* Any other symptom must show in every slice for a window. */
struct trend {
    unsigned judged, present, missing; /* slices in a row */
};

/* All zero has seen nothing. */
struct judge {
    enum verdict verdicts[CONDITION_COUNT];
    struct streak deadlock, stall;
    struct trend trends[CONDITION_COUNT];
    struct evidence slices[SPAN_SLICES];
    size_t slice;
    uint64_t began, sampled, progress;
    struct quota quota;
    bool was_parallel; /* it has kept several threads busy */
};

/* `facts` is NULL for a process whose runtime cannot be read. Skip a sample that merely failed. */
void judge_sample(struct judge *judge, const struct threads *threads,
                  const struct runtime_facts *facts);

/* `crowding` is that of the process's whole job. */
void judge_slice(struct judge *judge, const struct threads *threads,
                 const struct crowding *crowding);

#endif
