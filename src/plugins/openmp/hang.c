/* Tells whether one sample of a process looks like a hang.
 *
 * A false alarm is worse than a miss, so each doubt is resolved in the job's favour: a deadlock
 * needs every OpenMP thread to be provably waiting, and no other thread able to release them. */
#include "plugins/openmp/hang.h"

#include <stdio.h>

struct census {
    /* OpenMP's threads, but for the idle ones. */
    size_t free;     /* it works, might, or waits for input */
    size_t starved;  /* it gets no CPU, so its state may be out of date */
    size_t waiting;  /* the runtime says so */
    size_t spinning; /* among those */
    size_t on_locks, on_tasks;
    size_t blocked;        /* in a region, on a futex of unknown purpose */
    size_t serial_blocked; /* the same outside any */
    size_t on_timers, on_disk;

    /* The other threads. */
    size_t others;
    size_t others_unblocked;
    size_t others_serving; /* busy, or waiting for input that the team may need */
};

static bool on_futex(const struct thread *thread) {
    return thread->sleep == SLEEP_FUTEX || thread->sleep == SLEEP_EVENT;
}

/* A thread that gets no CPU keeps the state that it last had, whatever it would do next. */
static bool shows_its_state(const struct threads *threads, const struct thread *thread) {
    return on_futex(thread) || (thread->sleep == SLEEP_NONE &&
                                threads->now - thread->ran_at < threads->node->window / 2);
}

/* `guess` stands for each wait on a futex whose kind could not be read. */
static enum sleep sleep_of(const struct thread *thread, enum sleep guess) {
    return thread->guessed ? guess : thread->sleep;
}

static void count_member(struct census *census, const struct threads *threads,
                         const struct thread *thread, enum sleep guess) {
    enum sleep sleep = sleep_of(thread, guess);
    bool inferred = thread->inferred && thread->state != STATE_BARRIER;
    /* A debugger or a signal woke it since the previous sample, and it has gone back to its lock.
     */
    bool asleep_again = inferred && state_waits(thread->state) && !thread->quiet &&
                        !thread->active && sleep == SLEEP_NONE;
    if (state_waits(thread->state) && !inferred && shows_its_state(threads, thread)) {
        census->waiting++;
        census->spinning += !on_futex(thread);
        census->on_locks += thread->state == STATE_LOCK;
        census->on_tasks += thread->state == STATE_TASKWAIT;
    } else if (sleep == SLEEP_FUTEX || asleep_again) {
        ++*(thread->state == STATE_SERIAL ? &census->serial_blocked : &census->blocked);
    } else if (sleep == SLEEP_TIMER) {
        census->on_timers++;
    } else if (sleep == SLEEP_DISK) {
        census->on_disk++;
    } else if (sleep == SLEEP_NONE && !shows_its_state(threads, thread)) {
        census->starved++;
    } else {
        census->free++;
    }
}

static struct census take_census(const struct threads *threads, enum sleep guess) {
    struct census census = {0};
    for (const struct thread *at = threads->list; at < threads->list + threads->count; at++) {
        if (at->member && at->state != STATE_IDLE)
            count_member(&census, threads, at, guess);
        if (at->member)
            continue;
        census.others++;
        census.others_unblocked += sleep_of(at, guess) != SLEEP_FUTEX;
        census.others_serving += at->sleep == SLEEP_OTHER || thread_is_active(at);
    }
    return census;
}

static bool is_deadlock(const struct census *census, const struct runtime_facts *facts) {
    if (census->serial_blocked || census->on_timers || census->on_disk)
        return false;
    /* Any thread may hold a plain mutex, whereas libomp enrols whichever takes one of its locks. */
    if (census->blocked && census->others_unblocked)
        return false;
    /* A detached task ends when some other thread says so. */
    if (facts->tasking && census->others_unblocked && (census->on_tasks || !census->on_locks))
        return false;
    /* Threads that race through barriers which are not counted are always seen at one. */
    if (census->spinning && !facts->progress && !census->on_locks && !census->blocked)
        return false;
    return census->waiting + census->blocked > 0;
}

static bool is_stall(const struct census *census) {
    return !census->others_serving &&
           (census->on_disk || census->blocked || (census->on_timers && census->waiting) ||
            (census->serial_blocked && !census->others));
}

/* libgomp leaves a forked child its parent's pool, but fork copies none of the pool's threads. No
 * other thread can end the wait for them. */
static bool hang_after_fork(const struct threads *threads, const struct runtime_facts *facts) {
    return facts->workers_missing && threads->stat.forked;
}

static enum hang weigh_census(const struct threads *threads, const struct runtime_facts *facts,
                              enum sleep guess) {
    struct census census = take_census(threads, guess);
    if (census.free)
        return HANG_NONE;
    if (facts->partial || census.starved)
        return HANG_UNKNOWN;
    if (is_deadlock(&census, facts) ||
        (hang_after_fork(threads, facts) && census.waiting + census.blocked))
        return HANG_DEADLOCK;
    return is_stall(&census) ? HANG_STALL : HANG_NONE;
}

/* A verdict must not rest on a guess. A forked child cannot end its region however it waits. */
enum hang hang_in_runtime(const struct threads *threads, const struct runtime_facts *facts) {
    enum hang hang = weigh_census(threads, facts, SLEEP_FUTEX);
    bool certain = hang == HANG_NONE || hang_after_fork(threads, facts) ||
                   hang == weigh_census(threads, facts, SLEEP_EVENT);
    return certain ? hang : HANG_UNKNOWN;
}

enum hang hang_in_kernel(const struct threads *threads, enum hang if_on_futexes) {
    bool on_disk = false;
    for (const struct thread *at = threads->list; at < threads->list + threads->count; at++) {
        if (!on_futex(at) && at->sleep != SLEEP_DISK)
            return HANG_NONE;
        on_disk |= at->sleep == SLEEP_DISK;
    }
    return on_disk ? HANG_STALL : if_on_futexes;
}

enum wait { WAIT_DISK, WAIT_TIMER, WAIT_LOCK, WAIT_TASK, WAIT_BARRIER, WAIT_FUTEX, WAIT_COUNT };

static enum wait wait_of(const struct thread *thread, bool has_runtime) {
    if (thread->sleep == SLEEP_DISK || thread->sleep == SLEEP_TIMER)
        return thread->sleep == SLEEP_DISK ? WAIT_DISK : WAIT_TIMER;
    if (!has_runtime)
        return WAIT_FUTEX;
    if (thread->state == STATE_BARRIER || thread->state == STATE_TASKWAIT)
        return thread->state == STATE_BARRIER ? WAIT_BARRIER : WAIT_TASK;
    return WAIT_LOCK;
}

void hang_describe(char *text, size_t size, enum hang hang, const struct threads *threads,
                   const struct runtime_facts *facts) {
    static const char *const names[WAIT_COUNT] = {"in state D", "on a timer",   "on a lock",
                                                  "on a task",  "at a barrier", "on a futex"};
    if (hang == HANG_DEADLOCK && facts && hang_after_fork(threads, facts)) {
        snprintf(text, size,
                 "it was forked after using OpenMP, and waits for %u thread%s that only its parent "
                 "has; spawn such processes instead (in Python, with the start method \"spawn\")",
                 facts->workers_missing, plural(facts->workers_missing));
        return;
    }
    size_t counts[WAIT_COUNT] = {0}, total = 0;
    for (const struct thread *at = threads->list; at < threads->list + threads->count; at++) {
        bool counted = !facts || (at->member && at->state != STATE_IDLE);
        counts[wait_of(at, facts != NULL)] += counted;
        total += counted;
    }
    size_t length = (size_t)snprintf(text, size, "%zu waiting thread%s", total, plural(total));
    const char *separator = ":";
    for (size_t i = 0; i < WAIT_COUNT && length < size; i++) {
        if (!counts[i])
            continue;
        length += (size_t)snprintf(text + length, size - length, "%s %zu %s", separator, counts[i],
                                   names[i]);
        separator = ",";
    }
}
