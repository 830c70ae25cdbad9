/* Threads that run reads which may never return. Call these from one thread only.
 *
 * A runner is used in one of two ways: its tasks are added and later taken back, or it is serial,
 * and they are offered for one round at a time. */
#ifndef COMMON_RUNNER_H
#define COMMON_RUNNER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>
#include <sys/types.h>

enum {
    RUNNER_WORKERS = 32,
    RUNNER_SERIAL_WORKERS = 512,
    RUNNER_STUCK_PER_OWNER = 4, /* of one kind; beyond that, the owner's others of it are skipped */
    RUNNER_SLOW_RUNS = 3,       /* of its last eight, after which a task rests */
};

enum task_state { TASK_IDLE, TASK_QUEUED, TASK_RUNNING, TASK_DONE };

/* From runner_add() until runner_take() or runner_remove() succeeds, a task and what it writes
 * belong to the runner's threads. It is the first member of whatever `run` works on. */
struct task {
    void (*run)(struct task *task);
    uid_t owner; /* for a serial runner: the user who can make it hang */
    bool done;   /* likewise: it ran to its end in the latest round */

    enum task_state state; /* the rest is the runner's */
    bool enrolled, awaited;
    uint8_t slow_runs; /* a bit for each of the latest */
    uint64_t rests_until;
    TAILQ_ENTRY(task) in_queue, in_tasks;
};

struct runner;

/* With a period, the runner runs each of its tasks at every tick of that period, by itself. */
struct runner *runner_new(uint64_t period);
/* Ends the threads. If a read is stuck it soon returns false, and the runner may never be freed. */
bool runner_stop(struct runner *runner);
void runner_free(struct runner *runner);

/* Returns false, and does nothing, if the runner has the task already. */
bool runner_add(struct runner *runner, struct task *task);
/* Starts what was added, and waits until that is done or the time is up. Tasks that an earlier
 * wait gave up on are not waited for. A periodic runner needs this call to get past a stuck read.
 */
void runner_wait(struct runner *runner, uint64_t longest);
bool runner_is_empty(struct runner *runner);
enum task_state runner_state(struct runner *runner, const struct task *task);
/* Takes back a task if it is done. */
bool runner_take(struct runner *runner, struct task *task);
/* Takes back a task unless it is running. Either way it will not be started again. */
bool runner_remove(struct runner *runner, struct task *task);

/* It runs one task at a time, and leaves behind one that takes longer than `patience`. */
struct runner *runner_new_serial(uint64_t patience);
/* Puts a task in the next round, unless it is stuck, or rests because it was slow. Clears `done`
 * either way. */
void runner_offer(struct runner *runner, struct task *task);
/* Returns when each task on offer is done, skipped or left behind. */
void runner_run_round(struct runner *runner);
/* While this is true, nothing that the task works on may be touched or freed. */
bool runner_holds(struct runner *runner, const struct task *task);

#endif
