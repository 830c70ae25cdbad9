/* Runs reads that a job can block for ever, on a thread that is left behind if one does.
 * Call all of this from one thread. */
#ifndef OPENMP_GUARD_H
#define OPENMP_GUARD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* One user's stuck errands of one kind; beyond that, the user's others of that kind are skipped. */
enum { GUARD_STUCK_PER_OWNER = 4 };

/* An errand rests once this many of its last eight runs were slow. */
enum { GUARD_SLOW_RUNS = 3 };

/* The first member of whatever `run` works on. */
struct errand {
    void (*run)(struct errand *errand);
    uid_t owner;
    bool done; /* by the latest guard_run */

    /* The guard's own. */
    bool stuck;
    uint8_t slow_runs; /* a bit for each of the latest */
    uint64_t rests_until;
    struct errand *next_queued, *next_stuck;
};

struct guard;

/* An errand that takes longer than `patience` nanoseconds is left behind. */
struct guard *guard_new(uint64_t patience);

/* False if an errand is still stuck: the guard then stays, for its sake. */
bool guard_free(struct guard *guard);

/* Queues an errand, unless it is stuck, or rests because it was slow. Clears `done` either way. */
void guard_add(struct guard *guard, struct errand *errand);

/* Returns when each queued errand is done, skipped or left behind. */
void guard_run(struct guard *guard);

/* While this is true, nothing that the errand works on may be touched or freed. */
bool guard_holds(struct guard *guard, const struct errand *errand);

#endif
