/* Threads that run reads which may never return.
 *
 * One worker does a whole round while reads are quick, which costs the fewest wake-ups. Whenever
 * tasks have waited for `patience`, another joins in, so a stuck worker is simply left behind. A
 * task runs on one worker at a time, so each ties up one at most. One mutex guards all.
 *
 * A serial runner calls another worker only when the current task has overstayed. The worker that
 * was left behind takes nothing more from that round if its read returns. */
#include "common/runner.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/memory.h"
#include "plugin.h"

/* Short, so that several slow or stuck reads are passed within the time that a reader waits. */
#define PATIENCE (PLUGIN_SECOND / 50)
#define PERIODIC_PATIENCE (PLUGIN_SECOND / 20)
#define LONGEST_STOP (PLUGIN_SECOND / 5)
#define STACK_SIZE ((size_t)512 * 1024)

/* A serial task that keeps using a fifth of the patience rests for ten times as long as it took, so
 * that a job that answers slowly cannot take up the others' rounds. One slow run may be the node's
 * doing. */
enum { SLOW_FRACTION = 5, REST_FACTOR = 10, LONGEST_REST_PATIENCES = 20 };

TAILQ_HEAD(task_list, task);

struct runner {
    pthread_mutex_t lock;
    pthread_cond_t work, tick, done;
    struct task_list queue, tasks;
    uint64_t period, patience;
    uint64_t next_tick;
    uint64_t last_call; /* when a worker was last sent to the queue */
    uint64_t effort;    /* the time that the current round's tasks took */
    unsigned workers, ended, sleeping, calls, awaited;
    bool has_timekeeper, fresh, closing;
    pthread_t *threads;
    unsigned most_workers;
    unsigned let_go; /* threads that are joined or detached */

    bool serial;              /* `tasks` then has those that were left behind */
    struct task_list offered; /* the caller's own, until the round */
    struct task *current;
    uint64_t current_began;
};

static void wait_until(struct runner *runner, pthread_cond_t *condition, uint64_t deadline) {
    struct timespec time = clock_to_timespec(deadline);
    pthread_cond_clockwait(condition, &runner->lock, CLOCK_MONOTONIC, &time);
}

static void *work(void *data);

/* Returns whether one is on its way. */
static bool call_worker(struct runner *runner) {
    runner->last_call = clock_now();
    if (runner->sleeping > runner->calls) {
        runner->calls++;
        pthread_cond_signal(&runner->work);
        return true;
    }
    if (runner->workers == runner->most_workers)
        return false;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool created =
        pthread_create(&runner->threads[runner->workers], &attributes, work, runner) == 0;
    runner->workers += created;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return created;
}

static void enqueue(struct runner *runner, struct task *task) {
    task->state = TASK_QUEUED;
    TAILQ_INSERT_TAIL(&runner->queue, task, in_queue);
}

static void stop_awaiting(struct runner *runner, struct task *task) {
    if (task->awaited && runner->awaited && --runner->awaited == 0)
        pthread_cond_signal(&runner->done);
    task->awaited = false;
}

static struct task *dequeue(struct runner *runner) {
    struct task *task = TAILQ_FIRST(&runner->queue);
    TAILQ_REMOVE(&runner->queue, task, in_queue);
    task->state = TASK_IDLE;
    return task;
}

/* Returns how long it took. */
static uint64_t run(struct runner *runner, struct task *task) {
    task->state = TASK_RUNNING;
    pthread_mutex_unlock(&runner->lock);
    uint64_t began = clock_now();
    task->run(task);
    uint64_t took = clock_now() - began;
    pthread_mutex_lock(&runner->lock);
    runner->effort += took < runner->patience ? took : runner->patience;
    task->state = TASK_DONE;
    return took;
}

static void run_first(struct runner *runner) {
    struct task *task = dequeue(runner);
    run(runner, task);
    stop_awaiting(runner, task);
}

/* Sleeps until the tick, then queues a round, with as many helpers as the last one needed. */
static void keep_time(struct runner *runner) {
    runner->has_timekeeper = true;
    while (!runner->closing && clock_now() < runner->next_tick)
        wait_until(runner, &runner->tick, runner->next_tick);
    runner->has_timekeeper = false;
    runner->next_tick = clock_next_tick(runner->period);
    runner->last_call = clock_now();
    for (struct task *task = TAILQ_FIRST(&runner->tasks); task; task = TAILQ_NEXT(task, in_tasks))
        if (task->state == TASK_IDLE || task->state == TASK_DONE)
            enqueue(runner, task);
    for (; runner->effort >= runner->patience && !runner->closing;
         runner->effort -= runner->patience)
        call_worker(runner);
    runner->effort = 0;
}

static void sleep_until_called(struct runner *runner) {
    runner->sleeping++;
    while (!runner->calls && !runner->closing)
        pthread_cond_wait(&runner->work, &runner->lock);
    runner->sleeping--;
    if (runner->calls)
        runner->calls--;
}

static bool owner_is_stuck(const struct runner *runner, const struct task *task) {
    size_t count = 0;
    for (const struct task *stuck = TAILQ_FIRST(&runner->tasks); stuck;
         stuck = TAILQ_NEXT(stuck, in_tasks))
        count += stuck->owner == task->owner && stuck->run == task->run;
    return count >= RUNNER_STUCK_PER_OWNER;
}

static void note_pace(struct task *task, uint64_t took, uint64_t patience) {
    uint64_t rest = took * REST_FACTOR, longest = patience * LONGEST_REST_PATIENCES;
    bool slow = took > patience / SLOW_FRACTION;
    task->slow_runs = (uint8_t)(task->slow_runs << 1 | slow);
    if (slow && __builtin_popcount(task->slow_runs) >= RUNNER_SLOW_RUNS)
        task->rests_until = clock_now() + (rest < longest ? rest : longest);
}

static void run_first_in_series(struct runner *runner) {
    struct task *task = dequeue(runner);
    if (owner_is_stuck(runner, task)) {
        stop_awaiting(runner, task);
        return;
    }
    runner->current = task;
    runner->current_began = clock_now();
    note_pace(task, run(runner, task), runner->patience);
    if (runner->current == task) {
        runner->current = NULL;
        task->done = true;
        stop_awaiting(runner, task);
    } else {
        TAILQ_REMOVE(&runner->tasks, task, in_tasks);
        sleep_until_called(runner);
    }
}

static void *work(void *data) {
    struct runner *runner = data;
    pthread_mutex_lock(&runner->lock);
    while (!runner->closing) {
        if (!TAILQ_EMPTY(&runner->queue) && runner->serial)
            run_first_in_series(runner);
        else if (!TAILQ_EMPTY(&runner->queue))
            run_first(runner);
        else if (runner->period && !TAILQ_EMPTY(&runner->tasks) && !runner->has_timekeeper)
            keep_time(runner);
        else
            sleep_until_called(runner);
    }
    runner->ended++;
    pthread_cond_signal(&runner->done);
    pthread_mutex_unlock(&runner->lock);
    return NULL;
}

static struct runner *create(uint64_t patience, unsigned most_workers) {
    struct runner *runner = memory_new(1, sizeof *runner);
    *runner = (struct runner){.lock = PTHREAD_MUTEX_INITIALIZER,
                              .work = PTHREAD_COND_INITIALIZER,
                              .tick = PTHREAD_COND_INITIALIZER,
                              .done = PTHREAD_COND_INITIALIZER,
                              .patience = patience,
                              .threads = memory_new(most_workers, sizeof(pthread_t)),
                              .most_workers = most_workers};
    TAILQ_INIT(&runner->queue);
    TAILQ_INIT(&runner->tasks);
    TAILQ_INIT(&runner->offered);
    return runner;
}

struct runner *runner_new(uint64_t period) {
    struct runner *runner =
        create(period ? MIN(period / 2, PERIODIC_PATIENCE) : PATIENCE, RUNNER_WORKERS);
    runner->period = period;
    return runner;
}

struct runner *runner_new_serial(uint64_t patience) {
    struct runner *runner = create(patience, RUNNER_SERIAL_WORKERS);
    runner->serial = true;
    return runner;
}

bool runner_stop(struct runner *runner) {
    pthread_mutex_lock(&runner->lock);
    runner->closing = true;
    pthread_cond_broadcast(&runner->work);
    pthread_cond_broadcast(&runner->tick);
    for (uint64_t end = clock_now() + LONGEST_STOP;
         runner->ended < runner->workers && clock_now() < end;)
        wait_until(runner, &runner->done, end);
    bool ended = runner->ended == runner->workers;
    pthread_mutex_unlock(&runner->lock);
    for (; runner->let_go < runner->workers; runner->let_go++) {
        if (ended)
            pthread_join(runner->threads[runner->let_go], NULL);
        else /* one is stuck, and joining it would wait for ever */
            pthread_detach(runner->threads[runner->let_go]);
    }
    return ended;
}

void runner_free(struct runner *runner) {
    free(runner->threads);
    free(runner);
}

bool runner_add(struct runner *runner, struct task *task) {
    pthread_mutex_lock(&runner->lock);
    bool added = !task->enrolled;
    if (added) {
        task->enrolled = true;
        TAILQ_INSERT_TAIL(&runner->tasks, task, in_tasks);
        if (!runner->period) {
            enqueue(runner, task);
            task->awaited = runner->fresh = true;
            runner->awaited++;
        }
    }
    pthread_mutex_unlock(&runner->lock);
    return added;
}

/* Whether there is work that no worker is on the way to. */
static bool neglected(const struct runner *runner, uint64_t now) {
    if (now < runner->last_call + runner->patience)
        return false;
    return !TAILQ_EMPTY(&runner->queue) || (runner->period && !TAILQ_EMPTY(&runner->tasks) &&
                                            !runner->has_timekeeper && now > runner->next_tick);
}

void runner_wait(struct runner *runner, uint64_t longest) {
    uint64_t deadline = clock_now() + longest;
    pthread_mutex_lock(&runner->lock);
    for (uint64_t now = clock_now();; now = clock_now()) {
        if (runner->fresh || neglected(runner, now))
            call_worker(runner);
        runner->fresh = false;
        if (!runner->awaited || now >= deadline)
            break;
        uint64_t next_look = now + runner->patience;
        wait_until(runner, &runner->done, next_look < deadline ? next_look : deadline);
    }
    for (struct task *task = TAILQ_FIRST(&runner->tasks); task && runner->awaited;
         task = TAILQ_NEXT(task, in_tasks))
        stop_awaiting(runner, task);
    pthread_mutex_unlock(&runner->lock);
}

bool runner_is_empty(struct runner *runner) {
    pthread_mutex_lock(&runner->lock);
    bool empty = TAILQ_EMPTY(&runner->tasks);
    pthread_mutex_unlock(&runner->lock);
    return empty;
}

enum task_state runner_state(struct runner *runner, const struct task *task) {
    pthread_mutex_lock(&runner->lock);
    enum task_state state = task->state;
    pthread_mutex_unlock(&runner->lock);
    return state;
}

bool runner_take(struct runner *runner, struct task *task) {
    return runner_state(runner, task) == TASK_DONE && runner_remove(runner, task);
}

bool runner_remove(struct runner *runner, struct task *task) {
    pthread_mutex_lock(&runner->lock);
    if (task->enrolled)
        TAILQ_REMOVE(&runner->tasks, task, in_tasks);
    task->enrolled = false;
    stop_awaiting(runner, task);
    if (task->state == TASK_QUEUED)
        TAILQ_REMOVE(&runner->queue, task, in_queue);
    bool running = task->state == TASK_RUNNING;
    if (!running)
        task->state = TASK_IDLE;
    pthread_mutex_unlock(&runner->lock);
    return !running;
}

bool runner_holds(struct runner *runner, const struct task *task) {
    return runner_state(runner, task) == TASK_RUNNING;
}

void runner_offer(struct runner *runner, struct task *task) {
    task->done = false;
    if (!runner_holds(runner, task) && !(task->rests_until && clock_now() < task->rests_until))
        TAILQ_INSERT_HEAD(&runner->offered, task, in_queue);
}

void runner_run_round(struct runner *runner) {
    pthread_mutex_lock(&runner->lock);
    for (struct task *task = NULL; (task = TAILQ_FIRST(&runner->offered));) {
        TAILQ_REMOVE(&runner->offered, task, in_queue);
        enqueue(runner, task);
        task->awaited = true;
        runner->awaited++;
    }
    for (bool has_worker = false; runner->awaited && (has_worker || call_worker(runner));) {
        uint64_t now = clock_now();
        uint64_t deadline = (runner->current ? runner->current_began : now) + runner->patience;
        has_worker = !runner->current || now < deadline;
        if (has_worker) {
            wait_until(runner, &runner->done, deadline);
        } else {
            TAILQ_INSERT_TAIL(&runner->tasks, runner->current, in_tasks);
            stop_awaiting(runner, runner->current);
            runner->current = NULL;
        }
    }
    while (!TAILQ_EMPTY(&runner->queue)) /* no thread could be had */
        stop_awaiting(runner, dequeue(runner));
    pthread_mutex_unlock(&runner->lock);
}
