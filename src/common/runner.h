/* Threads that run reads which may never return. Call these from one thread only. */
#ifndef COMMON_RUNNER_H
#define COMMON_RUNNER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

#define RUNNER_DEFAULT_WORKERS 32

enum task_state { TASK_IDLE, TASK_QUEUED, TASK_RUNNING, TASK_DONE };

/* From runner_add() until runner_take() or runner_remove() succeeds, a task and what it writes
 * belong to the runner's threads. It is the first member of whatever `run` works on. */
struct task {
    void (*run)(struct task *task);

    enum task_state state; /* the rest is the runner's */
    bool enrolled, awaited;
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

#endif
