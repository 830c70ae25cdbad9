/* Runs reads that a job can block for ever, on a thread that is left behind if one does.
 *
 * One worker takes errands from the queue, so a round costs two wake-ups however many there are.
 * The caller waits, and when the current errand overstays, disowns the worker and starts another.
 * A disowned worker gives its errand back if the read ever returns, and ends. The mutex orders
 * every hand-over, and is never held during an errand. */
#include "plugins/openmp/guard.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "common/clock.h"
#include "common/memory.h"
#include "plugin.h"

/* An errand that keeps using a fifth of the patience rests for ten times as long as it took, so
 * that a job that answers slowly cannot take up the others' rounds. One slow run may be the node's
 * doing. */
enum { SLOW_FRACTION = 5, REST_FACTOR = 10, MAX_REST_PATIENCES = 20 };
enum { STACK_SIZE = 512 * 1024 };

struct guard {
    pthread_mutex_t mutex;
    pthread_cond_t work, finished;
    uint64_t patience;
    struct errand *added; /* the caller's own, until guard_run */
    struct errand *queue, *current, *stuck;
    uint64_t current_began;
    pthread_t worker;
    bool has_worker, closing;
};

struct guard *guard_new(uint64_t patience) {
    struct guard *guard = memory_new(1, sizeof *guard);
    guard->patience = patience;
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&guard->finished, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_cond_init(&guard->work, NULL);
    pthread_mutex_init(&guard->mutex, NULL);
    return guard;
}

static bool owner_is_stuck(const struct guard *guard, const struct errand *errand) {
    size_t count = 0;
    for (const struct errand *stuck = guard->stuck; stuck; stuck = stuck->next_stuck)
        count += stuck->owner == errand->owner && stuck->run == errand->run;
    return count >= GUARD_STUCK_PER_OWNER;
}

static void give_back(struct guard *guard, struct errand *errand) {
    struct errand **link = &guard->stuck;
    while (*link != errand)
        link = &(*link)->next_stuck;
    *link = errand->next_stuck;
    errand->stuck = false;
}

/* Returns false if the worker was disowned meanwhile. */
static bool run_errand(struct guard *guard, struct errand *errand) {
    uint64_t began = guard->current_began = clock_now();
    guard->current = errand;
    pthread_mutex_unlock(&guard->mutex);
    errand->run(errand);
    uint64_t ended = clock_now(), rest = (ended - began) * REST_FACTOR;
    pthread_mutex_lock(&guard->mutex);

    uint64_t longest = guard->patience * MAX_REST_PATIENCES;
    bool slow = ended - began > guard->patience / SLOW_FRACTION;
    errand->slow_runs = (uint8_t)(errand->slow_runs << 1 | slow);
    if (slow && __builtin_popcount(errand->slow_runs) >= GUARD_SLOW_RUNS)
        errand->rests_until = ended + (rest < longest ? rest : longest);
    if (errand->stuck) {
        give_back(guard, errand);
        return false;
    }
    errand->done = true;
    guard->current = NULL;
    return true;
}

static void *work(void *argument) {
    struct guard *guard = argument;
    pthread_mutex_lock(&guard->mutex);
    while (!guard->closing) {
        struct errand *errand = guard->queue;
        if (!errand) {
            pthread_cond_signal(&guard->finished);
            pthread_cond_wait(&guard->work, &guard->mutex);
            continue;
        }
        guard->queue = errand->next_queued;
        if (!owner_is_stuck(guard, errand) && !run_errand(guard, errand))
            break;
    }
    pthread_mutex_unlock(&guard->mutex);
    return NULL;
}

static bool start_worker(struct guard *guard) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    guard->has_worker = pthread_create(&guard->worker, &attributes, work, guard) == 0;
    pthread_attr_destroy(&attributes);
    return guard->has_worker;
}

static void disown_worker(struct guard *guard) {
    guard->current->stuck = true;
    guard->current->next_stuck = guard->stuck;
    guard->stuck = guard->current;
    guard->current = NULL;
    pthread_detach(guard->worker);
    guard->has_worker = false;
}

void guard_add(struct guard *guard, struct errand *errand) {
    errand->done = false;
    if (guard_holds(guard, errand) || (errand->rests_until && clock_now() < errand->rests_until))
        return;
    errand->next_queued = guard->added;
    guard->added = errand;
}

void guard_run(struct guard *guard) {
    if (!guard->added)
        return;
    pthread_mutex_lock(&guard->mutex);
    guard->queue = guard->added;
    guard->added = NULL;
    pthread_cond_signal(&guard->work);
    while ((guard->queue || guard->current) && (guard->has_worker || start_worker(guard))) {
        uint64_t now = clock_now();
        uint64_t deadline = (guard->current ? guard->current_began : now) + guard->patience;
        struct timespec until = clock_to_timespec(deadline);
        if (guard->current && now >= deadline)
            disown_worker(guard);
        else
            pthread_cond_timedwait(&guard->finished, &guard->mutex, &until);
    }
    guard->queue = NULL;
    pthread_mutex_unlock(&guard->mutex);
}

bool guard_holds(struct guard *guard, const struct errand *errand) {
    pthread_mutex_lock(&guard->mutex);
    bool stuck = errand->stuck;
    pthread_mutex_unlock(&guard->mutex);
    return stuck;
}

bool guard_free(struct guard *guard) {
    pthread_mutex_lock(&guard->mutex);
    guard->closing = true;
    bool in_use = guard->stuck != NULL;
    pthread_cond_signal(&guard->work);
    pthread_mutex_unlock(&guard->mutex);
    if (guard->has_worker)
        pthread_join(guard->worker, NULL);
    if (!in_use)
        free(guard);
    return !in_use;
}
