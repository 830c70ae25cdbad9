/* Threads that run reads which may never return. Call these from one thread only. */
#ifndef HCA_POOL_H
#define HCA_POOL_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

#define POOL_MAX_WORKERS 32

enum task_state { TASK_IDLE, TASK_QUEUED, TASK_RUNNING, TASK_DONE };

/* From pool_add() until pool_take() or pool_remove() succeeds, a task and what it writes belong to
 * the pool's threads. */
struct task {
    void (*run)(void *data);
    void *data;

    enum task_state state; /* the rest is the pool's */
    bool enrolled, awaited;
    TAILQ_ENTRY(task) in_queue, in_rota;
};

struct pool;

/* With a period, the pool runs each of its tasks at every tick of that period, by itself. */
struct pool *pool_new(uint64_t period);
/* Ends the threads. If a read is stuck it soon returns false, and the pool may never be freed. */
bool pool_stop(struct pool *pool);
void pool_free(struct pool *pool);

/* Returns false, and does nothing, if the pool has the task already. */
bool pool_add(struct pool *pool, struct task *task);
/* Starts what was added, and waits until that is done or the time is up. Tasks that an earlier
 * wait gave up on are not waited for. A periodic pool needs this call to get past a stuck read. */
void pool_wait(struct pool *pool, uint64_t longest);
bool pool_is_empty(struct pool *pool);
enum task_state pool_state(struct pool *pool, const struct task *task);
/* Takes back a task if it is done. */
bool pool_take(struct pool *pool, struct task *task);
/* Takes back a task unless it is running. Either way it will not be started again. */
bool pool_remove(struct pool *pool, struct task *task);

#endif
