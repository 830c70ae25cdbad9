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

/* What one slice showed of the progress of a job's ranks. */
struct standstill {
    enum symptom symptom;
    size_t ranks;
    uint64_t progressed_at, longest_pause; /* of them all */
};

enum { FINDING_SIZE = 224 };

/* All zero has seen nothing. */
struct judge {
    struct condition_state conditions[CONDITION_COUNT];
    char *findings[CONDITION_COUNT]; /* each symptom in words, as last seen; NULL until then */
    struct hold hung;                /* whether the samples look like either kind of hang */
    struct evidence slices[SPAN_SLICES];
    size_t slice_count;
    uint64_t began, sampled, progress;
    uint64_t progressed_at; /* 0 until it is seen to */
    uint64_t longest_pause; /* between two such times, or up to the first */
    struct quota quota;
    bool has_progress; /* the previous sample was of the runtime */
    bool was_parallel; /* it has kept several threads busy */
    bool past_unseen;  /* it may have done so before it was watched */
};

/* Whether a hang is raised, or may be from when the process was `watched_before`. */
bool judge_suspects_hang(const struct judge *judge, bool watched_before);

/* `facts` is NULL for a process whose runtime cannot be read. Skip a sample that merely failed. */
void judge_sample(struct judge *judge, const struct threads *threads,
                  const struct runtime_facts *facts);

/* `crowding` and `standstill` are those of the process's whole job. `waits_for_ranks` is its own.
 */
void judge_slice(struct judge *judge, const struct threads *threads,
                 const struct crowding *crowding, const struct standstill *standstill,
                 bool waits_for_ranks);

/* Leaves it as one that has seen nothing. */
void judge_free(struct judge *judge);

#endif
