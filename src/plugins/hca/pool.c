/* Threads that run reads which may never return.
 *
 * One worker does a whole round while reads are quick, which costs the fewest wake-ups. Whenever
 * tasks have waited for `patience`, another joins in, so a stuck worker is simply left behind. A
 * task runs on one worker at a time, so each device ties up one at most. One mutex guards all. */
#include "plugins/hca/pool.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "plugin.h"

#define PATIENCE (PLUGIN_SECOND / 20)
#define STACK_SIZE ((size_t)512 * 1024)

TAILQ_HEAD(tasks, task);

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t work, tick, done;
    struct tasks queue, rota;
    uint64_t period, patience;
    uint64_t next_tick;
    uint64_t last_call; /* when a worker was last sent to the queue */
    uint64_t effort;    /* the time that the current round's tasks took */
    unsigned workers, ended, sleeping, calls, awaited;
    bool has_timekeeper, fresh, closing;
    pthread_t threads[POOL_MAX_WORKERS];
    unsigned let_go; /* threads that are joined or detached */
};

static void wait_until(struct pool *pool, pthread_cond_t *condition, uint64_t deadline) {
    struct timespec time = clock_to_timespec(deadline);
    pthread_cond_clockwait(condition, &pool->lock, CLOCK_MONOTONIC, &time);
}

static void *work(void *data);

static void call_worker(struct pool *pool) {
    pool->last_call = clock_now();
    if (pool->sleeping > pool->calls) {
        pool->calls++;
        pthread_cond_signal(&pool->work);
        return;
    }
    if (pool->workers == POOL_MAX_WORKERS)
        return;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    if (pthread_create(&pool->threads[pool->workers], &attributes, work, pool) == 0)
        pool->workers++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
}

static void enqueue(struct pool *pool, struct task *task) {
    task->state = TASK_QUEUED;
    TAILQ_INSERT_TAIL(&pool->queue, task, in_queue);
}

static void stop_awaiting(struct pool *pool, struct task *task) {
    if (task->awaited && pool->awaited && --pool->awaited == 0)
        pthread_cond_signal(&pool->done);
    task->awaited = false;
}

static void run_first(struct pool *pool) {
    struct task *task = TAILQ_FIRST(&pool->queue);
    TAILQ_REMOVE(&pool->queue, task, in_queue);
    task->state = TASK_RUNNING;
    pthread_mutex_unlock(&pool->lock);
    uint64_t began = clock_now();
    task->run(task->data);
    uint64_t took = clock_now() - began;
    pthread_mutex_lock(&pool->lock);
    pool->effort += took < pool->patience ? took : pool->patience;
    task->state = TASK_DONE;
    stop_awaiting(pool, task);
}

/* Sleeps until the tick, then queues a round, with as many helpers as the last one needed. */
static void keep_time(struct pool *pool) {
    pool->has_timekeeper = true;
    while (!pool->closing && clock_now() < pool->next_tick)
        wait_until(pool, &pool->tick, pool->next_tick);
    pool->has_timekeeper = false;
    pool->next_tick = clock_next_tick(pool->period);
    pool->last_call = clock_now();
    for (struct task *task = TAILQ_FIRST(&pool->rota); task; task = TAILQ_NEXT(task, in_rota))
        if (task->state == TASK_IDLE || task->state == TASK_DONE)
            enqueue(pool, task);
    for (; pool->effort >= pool->patience && !pool->closing; pool->effort -= pool->patience)
        call_worker(pool);
    pool->effort = 0;
}

static void sleep_until_called(struct pool *pool) {
    pool->sleeping++;
    while (!pool->calls && !pool->closing)
        pthread_cond_wait(&pool->work, &pool->lock);
    pool->sleeping--;
    if (pool->calls)
        pool->calls--;
}

static void *work(void *data) {
    struct pool *pool = data;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        if (!TAILQ_EMPTY(&pool->queue))
            run_first(pool);
        else if (pool->period && !TAILQ_EMPTY(&pool->rota) && !pool->has_timekeeper)
            keep_time(pool);
        else
            sleep_until_called(pool);
    }
    pool->ended++;
    pthread_cond_signal(&pool->done);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

struct pool *pool_new(uint64_t period) {
    struct pool *pool = memory_new(1, sizeof *pool);
    *pool = (struct pool){.lock = PTHREAD_MUTEX_INITIALIZER,
                          .work = PTHREAD_COND_INITIALIZER,
                          .tick = PTHREAD_COND_INITIALIZER,
                          .done = PTHREAD_COND_INITIALIZER,
                          .period = period,
                          .patience = period && period / 2 < PATIENCE ? period / 2 : PATIENCE};
    TAILQ_INIT(&pool->queue);
    TAILQ_INIT(&pool->rota);
    return pool;
}

bool pool_stop(struct pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->work);
    pthread_cond_broadcast(&pool->tick);
    for (uint64_t end = clock_now() + 4 * PATIENCE;
         pool->ended < pool->workers && clock_now() < end;)
        wait_until(pool, &pool->done, end);
    bool ended = pool->ended == pool->workers;
    pthread_mutex_unlock(&pool->lock);
    for (; pool->let_go < pool->workers; pool->let_go++) {
        if (ended)
            pthread_join(pool->threads[pool->let_go], NULL);
        else /* one is stuck, and joining it would wait for ever */
            pthread_detach(pool->threads[pool->let_go]);
    }
    return ended;
}

void pool_free(struct pool *pool) {
    free(pool);
}

bool pool_add(struct pool *pool, struct task *task) {
    pthread_mutex_lock(&pool->lock);
    bool added = !task->enrolled;
    if (added) {
        task->enrolled = true;
        TAILQ_INSERT_TAIL(&pool->rota, task, in_rota);
        if (!pool->period) {
            enqueue(pool, task);
            task->awaited = pool->fresh = true;
            pool->awaited++;
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return added;
}

/* Whether there is work that no worker is on the way to. */
static bool neglected(const struct pool *pool, uint64_t now) {
    if (now < pool->last_call + pool->patience)
        return false;
    return !TAILQ_EMPTY(&pool->queue) || (pool->period && !TAILQ_EMPTY(&pool->rota) &&
                                          !pool->has_timekeeper && now > pool->next_tick);
}

void pool_wait(struct pool *pool, uint64_t longest) {
    uint64_t deadline = clock_now() + longest;
    pthread_mutex_lock(&pool->lock);
    for (uint64_t now = clock_now();; now = clock_now()) {
        if (pool->fresh || neglected(pool, now))
            call_worker(pool);
        pool->fresh = false;
        if (!pool->awaited || now >= deadline)
            break;
        uint64_t next_look = now + pool->patience;
        wait_until(pool, &pool->done, next_look < deadline ? next_look : deadline);
    }
    for (struct task *task = TAILQ_FIRST(&pool->rota); task && pool->awaited;
         task = TAILQ_NEXT(task, in_rota))
        stop_awaiting(pool, task);
    pthread_mutex_unlock(&pool->lock);
}

bool pool_is_empty(struct pool *pool) {
    pthread_mutex_lock(&pool->lock);
    bool empty = TAILQ_EMPTY(&pool->rota);
    pthread_mutex_unlock(&pool->lock);
    return empty;
}

enum task_state pool_state(struct pool *pool, const struct task *task) {
    pthread_mutex_lock(&pool->lock);
    enum task_state state = task->state;
    pthread_mutex_unlock(&pool->lock);
    return state;
}

bool pool_take(struct pool *pool, struct task *task) {
    return pool_state(pool, task) == TASK_DONE && pool_remove(pool, task);
}

bool pool_remove(struct pool *pool, struct task *task) {
    pthread_mutex_lock(&pool->lock);
    if (task->enrolled)
        TAILQ_REMOVE(&pool->rota, task, in_rota);
    task->enrolled = false;
    stop_awaiting(pool, task);
    if (task->state == TASK_QUEUED)
        TAILQ_REMOVE(&pool->queue, task, in_queue);
    bool running = task->state == TASK_RUNNING;
    if (!running)
        task->state = TASK_IDLE;
    pthread_mutex_unlock(&pool->lock);
    return !running;
}
