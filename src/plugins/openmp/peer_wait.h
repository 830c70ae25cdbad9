/* Tells whether a process's main thread waits for other ranks, from copies of its stack.
 *
 * A rank that spins in MPI is as busy as one that computes, and a stack still holds the return
 * addresses of calls that are long over. So what counts is what changes. A polling loop keeps
 * replacing return addresses in the MPI library, below a call into it, and nothing else changes.
 * A loop that keeps all its state in static variables looks the same, so those must not change.
 * A rank in PyTorch's collectives or Open MPI's MPI_Finalize sleeps instead, and is known by the
 * function that it sleeps in.
 */
#ifndef OPENMP_PEER_WAIT_H
#define OPENMP_PEER_WAIT_H

#include "plugins/openmp/stack.h"

/* In the order in which a job's ranks outrank each other. */
enum peer_state {
    PEER_FINALIZING, /* or past that, which looks the same: a hang only beside one that waits */
    PEER_WAITING,
    PEER_PENDING, /* it has not been watched for long enough */
    PEER_UNKNOWN,
    PEER_BUSY, /* or it waits for something else */
};

/* All zero has seen nothing. */
struct peer_wait {
    struct stack_copy stack;
    uint32_t data_hash; /* of a sample of the program's static variables */
    uint64_t began;
    bool asleep, in_torch, finalizing; /* at the latest look */
    uint64_t waited_at, moved_at;      /* the latest evidence for and against */
};

/* Takes over `stack`, the next copy. */
void peer_wait_compare(struct peer_wait *wait, struct stack_copy stack, const struct maps *maps,
                       uint64_t now);

/* Looks at the main thread, which either runs or sleeps on `sleep`. */
void peer_wait_look(struct peer_wait *wait, struct remote *remote, const struct maps *maps,
                    enum sleep sleep, bool flat_out, uint64_t now);

/* By the evidence of the last `span`. */
enum peer_state peer_wait_state(const struct peer_wait *wait, uint64_t now, uint64_t span);

void peer_wait_reset(struct peer_wait *wait);

#endif
