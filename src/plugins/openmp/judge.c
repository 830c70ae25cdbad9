/* Decides a process's conditions from its samples.
 *
 * A symptom is named by its cause. Threads that lack CPUs wait for each other at barriers and
 * locks, and threads that wait leave CPUs unused, so each of those is only blamed when nothing
 * before it in that chain holds. */
#include "plugins/openmp/judge.h"

#include "plugins/openmp/hang.h"

#define WAITING_SHARE 0.25   /* of thread time at barriers, or on locks */
#define DELAYED_SHARE 0.15   /* of thread time in the run queue, beyond which waits prove nothing */
#define THROTTLED_SHARE 0.25 /* of the quota's periods */
#define RUNNING_CPUS 0.005   /* below this, a process is a bystander in its throttled cgroup */

enum { MIN_STREAK = 10, SLICES_TO_CLEAR = 3 };

static enum verdict verdict_of(bool raised) {
    return raised ? VERDICT_RAISED : VERDICT_CLEAR;
}

/* Returns whether the streak has lasted a window. */
static bool extend(struct streak *streak, bool holds, const struct threads *threads) {
    if (!holds || streak->samples == 0)
        *streak = (struct streak){.since = threads->now};
    streak->samples += holds;
    return streak->samples >= MIN_STREAK && threads->now - streak->since >= threads->node->window;
}

static void gather_evidence(struct evidence *evidence, const struct threads *threads,
                            const struct runtime_facts *facts) {
    evidence->samples++;
    for (const struct thread *at = threads->list; at < threads->list + threads->count; at++) {
        if (!at->member)
            continue;
        evidence->threads++;
        evidence->states[at->state]++;
        if (facts->locks_inferred && at->state == STATE_WORK)
            evidence->unseen_locks += at->running;
        if (!state_waits(at->state) && at->state != STATE_IDLE) {
            evidence->worked |= !at->quiet;
            evidence->computed |= !at->quiet && thread_is_busy(at);
        }
    }
}

void judge_sample(struct judge *judge, const struct threads *threads,
                  const struct runtime_facts *facts) {
    uint64_t window = threads->node->window;
    bool progressed = facts && facts->progress != judge->progress;
    bool unbroken = !progressed && threads->timed && threads->now - judge->sampled < window / 2;
    judge->began = judge->began ? judge->began : threads->now;
    judge->sampled = threads->now;
    judge->progress = facts ? facts->progress : 0;

    enum hang hang = HANG_NONE;
    if (unbroken)
        hang =
            facts ? hang_in_runtime(threads, facts) : hang_in_kernel(threads, judge->was_parallel);
    bool deadlocked = extend(&judge->deadlock, hang == HANG_DEADLOCK, threads);
    bool stalled = extend(&judge->stall, hang == HANG_STALL, threads);
    bool watched = threads->timed && threads->now - judge->began >= window;
    judge->verdicts[CONDITION_DEADLOCKED] =
        watched && facts ? verdict_of(deadlocked) : VERDICT_UNKNOWN;
    judge->verdicts[CONDITION_STALLED] = watched ? verdict_of(stalled) : VERDICT_UNKNOWN;

    struct evidence *evidence = &judge->slices[judge->slice];
    evidence->progressed |= progressed;
    if (facts && !threads->paused)
        gather_evidence(evidence, threads, facts);
}

static struct evidence sum_span(const struct judge *judge) {
    struct evidence sum = {0};
    for (const struct evidence *at = judge->slices; at < judge->slices + SPAN_SLICES; at++) {
        for (size_t state = 0; state < STATE_COUNT; state++)
            sum.states[state] += at->states[state];
        sum.samples += at->samples;
        sum.threads += at->threads;
        sum.unseen_locks += at->unseen_locks;
        sum.progressed |= at->progressed;
        sum.worked |= at->worked;
        sum.computed |= at->computed;
    }
    return sum;
}

/* The share of thread time in a waiting state that other tenants cannot have caused: while one
 * thread waits for a CPU, all the rest may wait for it. */
static double own_share(const struct evidence *span, enum thread_state state) {
    double team = span->threads / span->samples;
    double delayed = span->waiting / team;
    return delayed > DELAYED_SHARE ? 0 : span->states[state] / span->threads - delayed * (team - 1);
}

/* `unseen` is how many thread samples may have been in the state without showing it. */
static enum verdict weigh_waits(const struct evidence *span, enum thread_state state, bool eligible,
                                double unseen) {
    if (span->threads == 0)
        return VERDICT_UNKNOWN;
    if (eligible && own_share(span, state) >= WAITING_SHARE)
        return VERDICT_RAISED;
    return unseen >= WAITING_SHARE * span->threads ? VERDICT_UNKNOWN : VERDICT_CLEAR;
}

static enum verdict weigh_quota(const struct quota *before, const struct quota *now,
                                double running) {
    if (!now->known)
        return VERDICT_UNKNOWN;
    return verdict_of(before->known && before->identity == now->identity &&
                      running >= RUNNING_CPUS &&
                      now->throttled_periods > before->throttled_periods &&
                      (double)(now->throttled_periods - before->throttled_periods) >=
                          THROTTLED_SHARE * (double)(now->periods - before->periods));
}

/* `span` is how many slices the symptom was taken over. Returns whether it holds, or just did. */
static bool follow(struct judge *judge, enum condition condition, enum verdict symptom,
                   unsigned span) {
    struct trend *trend = &judge->trends[condition];
    enum verdict *verdict = &judge->verdicts[condition];
    bool present = symptom == VERDICT_RAISED;
    trend->judged = symptom == VERDICT_UNKNOWN ? 0 : trend->judged + 1;
    trend->present = present ? trend->present + 1 : 0;
    trend->missing = present ? 0 : trend->missing + 1;
    if (trend->present + span > WINDOW_SLICES && trend->judged >= WINDOW_SLICES)
        *verdict = VERDICT_RAISED;
    else if (*verdict != VERDICT_RAISED || trend->missing >= SLICES_TO_CLEAR)
        *verdict = trend->judged >= WINDOW_SLICES ? VERDICT_CLEAR : VERDICT_UNKNOWN;
    return present || *verdict == VERDICT_RAISED;
}

/* Returns whether the process lacks CPUs through its own or its job's doing. */
static bool judge_supply(struct judge *judge, const struct threads *threads,
                         const struct crowding *crowding) {
    size_t busy = 0;
    double running = 0;
    for (const struct thread *at = threads->list; at < threads->list + threads->count; at++) {
        busy += thread_is_busy(at);
        running += at->running;
    }
    judge->was_parallel |= busy > 1;
    enum verdict oversubscribed = VERDICT_UNKNOWN, misbound = VERDICT_UNKNOWN;
    if (crowding->known) {
        oversubscribed = verdict_of(busy && crowding->oversubscribed);
        misbound = verdict_of(busy && crowding->misbound);
    }
    enum verdict throttled = weigh_quota(&judge->quota, &threads->quota, running);
    judge->quota = threads->quota;
    bool starved = follow(judge, CONDITION_OVERSUBSCRIBED, oversubscribed, 1);
    starved |= follow(judge, CONDITION_MISBOUND, misbound, 1);
    return follow(judge, CONDITION_THROTTLED, throttled, 1) || starved;
}

void judge_slice(struct judge *judge, const struct threads *threads,
                 const struct crowding *crowding) {
    struct evidence span = threads->timed ? sum_span(judge) : (struct evidence){0};
    for (const struct thread *at = threads->list; at < threads->list + threads->count; at++)
        span.waiting += at->member ? at->waiting : 0;
    judge->slice = (judge->slice + 1) % SPAN_SLICES;
    judge->slices[judge->slice] = (struct evidence){0};

    bool explained = judge_supply(judge, threads, crowding);
    explained |= judge->deadlock.samples >= MIN_STREAK || judge->stall.samples >= MIN_STREAK;
    /* Waiting for a thread that itself waits for input is neither contention nor imbalance. */
    enum verdict locks =
        weigh_waits(&span, STATE_LOCK, !explained && span.worked, span.unseen_locks);
    explained |= follow(judge, CONDITION_LOCK_CONTENDED, locks, SPAN_SLICES);
    enum verdict barriers =
        weigh_waits(&span, STATE_BARRIER, !explained && (span.progressed || span.computed),
                    span.states[STATE_UNKNOWN]);
    explained |= follow(judge, CONDITION_IMBALANCED, barriers, SPAN_SLICES);
    follow(judge, CONDITION_UNDERUSED,
           crowding->use_known ? verdict_of(!explained && crowding->underused) : VERDICT_UNKNOWN,
           1);
}
