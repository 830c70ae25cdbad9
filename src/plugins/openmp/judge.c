/* Decides a process's conditions from its samples.
 *
 * A symptom is named by its cause. Threads that lack CPUs wait for each other at barriers and
 * locks, and threads that wait leave CPUs unused, so each of those is only blamed when nothing
 * before it in that chain holds. */
#include "plugins/openmp/judge.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "plugins/openmp/hang.h"

#define WAITING_SHARE 0.25   /* of thread time at barriers, or on locks */
#define DELAYED_SHARE 0.15   /* of thread time in the run queue, beyond which waits prove nothing */
#define THROTTLED_SHARE 0.25 /* of the quota's periods */
#define RUNNING_CPUS 0.005   /* below this, a process is a bystander in its throttled cgroup */

enum { HANG_SAMPLES = 10, SLICES_TO_CLEAR = 3, PAUSES_TO_STANDSTILL = 10 };

static enum symptom symptom_of(bool present) {
    return present ? SYMPTOM_PRESENT : SYMPTOM_ABSENT;
}

static bool is_raised(const struct judge *judge, enum condition condition) {
    return judge->conditions[condition].verdict == VERDICT_RAISED;
}

static char *finding_of(struct judge *judge, enum condition condition) {
    if (!judge->findings[condition])
        judge->findings[condition] = memory_new(FINDING_SIZE, 1);
    return judge->findings[condition];
}

__attribute__((format(printf, 3, 4))) static void
describe(struct judge *judge, enum condition condition, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding_of(judge, condition), FINDING_SIZE, format, arguments);
    va_end(arguments);
}

static void gather_evidence(struct evidence *evidence, const struct threads *threads,
                            const struct runtime_facts *facts) {
    evidence->samples++;
    for (const struct thread *at = threads->list; at < threads->list + threads->count; at++) {
        if (!at->member)
            continue;
        evidence->threads++;
        evidence->disturbed += facts->error;
        evidence->states[at->state]++;
        if (at->inferred && at->state == STATE_WORK)
            evidence->unseen_locks += at->running;
        if (!state_waits(at->state) && at->state != STATE_IDLE) {
            evidence->worked |= !at->quiet;
            evidence->computed |= !at->quiet && thread_is_busy(at);
        }
    }
}

/* One kind of hang does not clear the other, until it is certain enough to take its place. */
static enum symptom weigh_hang(const struct judge *judge, enum hang seen,
                               enum condition condition) {
    enum condition shown = seen == HANG_DEADLOCK ? CONDITION_DEADLOCKED : CONDITION_STALLED;
    if (seen == HANG_UNKNOWN)
        return SYMPTOM_UNKNOWN;
    if (seen == HANG_NONE || shown == condition)
        return symptom_of(seen != HANG_NONE);
    return is_raised(judge, shown) ? SYMPTOM_DISPROVED : SYMPTOM_PENDING;
}

static uint64_t brief_time(const struct threads *threads) {
    return threads->node->window / WINDOW_SLICES * SLICES_TO_CLEAR;
}

/* A signal or a debugger wakes a hung thread for a moment, so only progress clears at once. */
static void follow_hang(struct judge *judge, enum condition condition, enum symptom symptom,
                        const struct threads *threads) {
    uint64_t window = threads->node->window;
    struct delays delays = {window - brief_time(threads), brief_time(threads), HANG_SAMPLES,
                            HANG_SAMPLES};
    if (threads->now - judge->began < window) {
        delays.clear_time = window;
        symptom = symptom == SYMPTOM_DISPROVED ? SYMPTOM_ABSENT : symptom;
    }
    verdict_update(&judge->conditions[condition], symptom, threads->now, &delays);
}

static enum hang weigh_sleep(const struct judge *judge) {
    if (judge->was_parallel)
        return HANG_STALL;
    return judge->past_unseen ? HANG_UNKNOWN : HANG_NONE;
}

bool judge_suspects_hang(const struct judge *judge, bool watched_before) {
    enum verdict stalled = judge->conditions[CONDITION_STALLED].last_known;
    return stalled == VERDICT_RAISED || (stalled == VERDICT_UNKNOWN && watched_before) ||
           judge->conditions[CONDITION_DEADLOCKED].last_known == VERDICT_RAISED;
}

/* Whether a thread woke and went back to sleep, other than one that waits for the rest. */
static bool has_stirred(const struct threads *threads) {
    for (const struct thread *at = threads->list; at < threads->list + threads->count; at++)
        if (at->stirred && !(at->member && (at->state == STATE_BARRIER || at->state == STATE_IDLE)))
            return true;
    return false;
}

static void judge_hangs(struct judge *judge, const struct threads *threads,
                        const struct runtime_facts *facts, bool progressed) {
    enum hang hang = HANG_UNKNOWN;
    if (threads->timed && !threads->paused &&
        threads->now - judge->sampled < threads->node->window / 2)
        hang =
            facts ? hang_in_runtime(threads, facts) : hang_in_kernel(threads, weigh_sleep(judge));
    bool hung = !progressed && (hang == HANG_DEADLOCK || hang == HANG_STALL);
    hold_observe(&judge->hung, hung, threads->now);
    /* Threads that take turns look hung now and then, which must not keep them from clearing. */
    if (hung && !hold_lasted(&judge->hung, true, threads->now, brief_time(threads), 1))
        return;
    if (hung)
        hang_describe(
            finding_of(judge, hang == HANG_STALL ? CONDITION_STALLED : CONDITION_DEADLOCKED),
            FINDING_SIZE, hang, threads, facts);
    /* A debugger's look cannot be told from a little work, so it neither clears nor raises. */
    bool doubtful = hang == HANG_STALL && has_stirred(threads) &&
                    judge->conditions[CONDITION_STALLED].last_known != VERDICT_RAISED;
    enum symptom deadlock = weigh_hang(judge, doubtful ? HANG_NONE : hang, CONDITION_DEADLOCKED);
    follow_hang(judge, CONDITION_DEADLOCKED,
                progressed ? SYMPTOM_DISPROVED
                : facts    ? deadlock
                           : SYMPTOM_UNKNOWN,
                threads);
    enum symptom stall = doubtful ? SYMPTOM_PENDING : weigh_hang(judge, hang, CONDITION_STALLED);
    follow_hang(judge, CONDITION_STALLED, progressed ? SYMPTOM_DISPROVED : stall, threads);
}

void judge_sample(struct judge *judge, const struct threads *threads,
                  const struct runtime_facts *facts) {
    bool progressed = facts && judge->has_progress && facts->progress != judge->progress;
    judge->began = judge->began ? judge->began : threads->now;
    judge_hangs(judge, threads, facts, progressed);
    if (progressed) {
        uint64_t since = judge->progressed_at ? judge->progressed_at : judge->began;
        uint64_t pause = threads->now - (threads->paused_at > since ? threads->paused_at : since);
        judge->longest_pause = pause > judge->longest_pause ? pause : judge->longest_pause;
        judge->progressed_at = threads->now;
    }
    judge->sampled = threads->now;
    judge->progress = facts ? facts->progress : 0;
    judge->has_progress = facts != NULL;

    struct evidence *evidence = &judge->slices[judge->slice_count % SPAN_SLICES];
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
        sum.disturbed += at->disturbed;
        sum.progressed |= at->progressed;
        sum.worked |= at->worked;
        sum.computed |= at->computed;
    }
    return sum;
}

/* What a symptom that is present says of those that it can cause. */
enum cause { CAUSE_NONE, CAUSE_POSSIBLE, CAUSE_CERTAIN };

static enum symptom unless_caused(enum symptom symptom, enum cause cause) {
    if (symptom != SYMPTOM_PRESENT || cause == CAUSE_NONE)
        return symptom;
    return cause == CAUSE_CERTAIN ? SYMPTOM_ABSENT : SYMPTOM_UNKNOWN;
}

/* While one thread waits for a CPU, all the rest may wait for it, and it does not wait itself where
 * it would have. So other tenants can both cause and hide waits. In thread samples, `unseen` may
 * have been in the state without showing it, and `disturbed` may be wrong either way. */
static enum symptom weigh_waits(const struct evidence *span, enum thread_state state, bool eligible,
                                double unseen, double disturbed) {
    if (span->threads == 0)
        return SYMPTOM_UNKNOWN;
    double team = span->threads / span->samples, delayed = span->waiting / team;
    double share = span->states[state] / span->threads, error = disturbed / span->threads;
    if (eligible && delayed <= DELAYED_SHARE &&
        share - error - delayed * (team - 1) >= WAITING_SHARE)
        return SYMPTOM_PRESENT;
    if (eligible && share + error + (share > 0 ? delayed : 0) >= WAITING_SHARE)
        return SYMPTOM_UNKNOWN;
    return unseen >= WAITING_SHARE * span->threads ? SYMPTOM_UNSEEN : SYMPTOM_ABSENT;
}

static double throttled_share(const struct quota *before, const struct quota *now) {
    if (now->throttled_periods <= before->throttled_periods || now->periods <= before->periods)
        return 0;
    return (double)(now->throttled_periods - before->throttled_periods) /
           (double)(now->periods - before->periods);
}

static enum symptom weigh_quota(const struct quota *before, const struct quota *now,
                                double running) {
    if (!now->known || !before->known || before->identity != now->identity)
        return SYMPTOM_UNKNOWN;
    return symptom_of(running >= RUNNING_CPUS && throttled_share(before, now) >= THROTTLED_SHARE);
}

/* `span` is how many slices the symptom was taken over. Returns whether it holds, or just did. */
static bool follow(struct judge *judge, const struct threads *threads, enum condition condition,
                   enum symptom symptom, unsigned span) {
    struct delays delays = {.raise_samples = WINDOW_SLICES + 1 - span,
                            .clear_samples = SLICES_TO_CLEAR};
    if (judge->slice_count < WINDOW_SLICES)
        delays.raise_samples = delays.clear_samples = WINDOW_SLICES;
    verdict_update(&judge->conditions[condition],
                   threads_were_paused(threads) ? SYMPTOM_UNKNOWN : symptom, threads->now, &delays);
    return symptom == SYMPTOM_PRESENT || is_raised(judge, condition);
}

static enum symptom weigh_shortage(struct shortage shortage) {
    return shortage.doubtful ? SYMPTOM_UNKNOWN : symptom_of(shortage.threads);
}

/* Returns whether the process lacks CPUs through its own or its job's doing. */
static bool judge_supply(struct judge *judge, const struct threads *threads,
                         const struct crowding *crowding) {
    size_t busy = 0;
    double running = 0;
    struct cpus allowed = {0};
    for (const struct thread *at = threads->list; at < threads->list + threads->count; at++) {
        busy += thread_is_busy(at);
        running += at->running;
        cpus_merge(&allowed, &at->affinity);
    }
    judge->was_parallel |= busy > 1;
    /* A runtime binds the thread that loads it, and the processes which that starts inherit this.
     */
    struct shortage pinned = busy ? crowding->misbound : (struct shortage){0};
    if (!pinned.threads && cpus_count(&allowed) < crowding->given)
        pinned = crowding->misbound_with_siblings;
    enum symptom oversubscribed = SYMPTOM_UNKNOWN, misbound = SYMPTOM_UNKNOWN;
    if (crowding->known) {
        oversubscribed = busy ? weigh_shortage(crowding->oversubscribed) : SYMPTOM_ABSENT;
        misbound = weigh_shortage(pinned);
    }
    enum symptom throttled = weigh_quota(&judge->quota, &threads->quota, running);
    if (oversubscribed == SYMPTOM_PRESENT)
        describe(judge, CONDITION_OVERSUBSCRIBED, "%zu threads on %zu CPU%s",
                 crowding->oversubscribed.threads, crowding->given, plural(crowding->given));
    if (misbound == SYMPTOM_PRESENT)
        describe(judge, CONDITION_MISBOUND,
                 "%zu threads on %zu CPU%s, of %zu that the job was given", pinned.threads,
                 pinned.cpus, plural(pinned.cpus), crowding->given);
    if (throttled == SYMPTOM_PRESENT)
        describe(judge, CONDITION_THROTTLED,
                 "paused in %.0f%% of the periods of a quota of %.3g CPUs",
                 100 * throttled_share(&judge->quota, &threads->quota), threads->quota.cpus);
    judge->quota = threads->quota;
    bool starved = follow(judge, threads, CONDITION_OVERSUBSCRIBED, oversubscribed, 1);
    starved |= follow(judge, threads, CONDITION_MISBOUND, misbound, 1);
    return follow(judge, threads, CONDITION_THROTTLED, throttled, 1) || starved;
}

/* Each pause that a job has come back from raises the bar. */
static void judge_progress(struct judge *judge, const struct threads *threads,
                           const struct standstill *standstill) {
    uint64_t window = threads->node->window,
             unusual = PAUSES_TO_STANDSTILL * standstill->longest_pause;
    struct delays delays = {.raise_time = unusual > window ? unusual : window,
                            .clear_samples = SLICES_TO_CLEAR};
    enum symptom symptom = threads_were_paused(threads) ? SYMPTOM_UNKNOWN : standstill->symptom;
    if (judge->slice_count < WINDOW_SLICES) {
        delays.clear_samples = WINDOW_SLICES;
        symptom = symptom == SYMPTOM_DISPROVED ? SYMPTOM_ABSENT : symptom;
    }
    verdict_update(&judge->conditions[CONDITION_NO_PROGRESS], symptom, threads->now, &delays);
    if (symptom != SYMPTOM_PRESENT)
        return;
    uint64_t since = standstill->progressed_at ? standstill->progressed_at : judge->began;
    char before[48] = "";
    if (standstill->longest_pause)
        snprintf(before, sizeof before, "; the longest pause before was %.1f s",
                 (double)standstill->longest_pause / (double)PLUGIN_SECOND);
    describe(judge, CONDITION_NO_PROGRESS, "%zu waiting rank%s, and no region for %s%.0f s%s",
             standstill->ranks, plural(standstill->ranks),
             standstill->progressed_at ? "" : "at least ",
             (double)(threads->now - since) / (double)PLUGIN_SECOND, before);
}

static enum cause find_hang(const struct judge *judge) {
    static const enum condition hangs[] = {CONDITION_DEADLOCKED, CONDITION_STALLED,
                                           CONDITION_NO_PROGRESS};
    enum cause cause = CAUSE_NONE;
    for (size_t i = 0; i < PLUGIN_COUNT(hangs); i++) {
        if (is_raised(judge, hangs[i]))
            return CAUSE_CERTAIN;
        if (hold_lasted(&judge->conditions[hangs[i]].symptom, true, judge->sampled, 0,
                        HANG_SAMPLES))
            cause = CAUSE_POSSIBLE;
    }
    return cause;
}

static enum cause add_cause(enum cause cause, bool holds) {
    return holds && cause == CAUSE_NONE ? CAUSE_POSSIBLE : cause;
}

static void describe_waits(struct judge *judge, enum condition condition,
                           const struct evidence *span, enum thread_state state,
                           const char *where) {
    describe(judge, condition, "%.0f%% of the time of %.0f threads is spent %s",
             100 * span->states[state] / span->threads, span->threads / span->samples, where);
}

void judge_slice(struct judge *judge, const struct threads *threads,
                 const struct crowding *crowding, const struct standstill *standstill,
                 bool waits_for_ranks) {
    struct evidence span = threads->timed ? sum_span(judge) : (struct evidence){0};
    for (const struct thread *at = threads->list; at < threads->list + threads->count; at++)
        span.waiting += at->member ? at->waiting : 0;
    judge->slices[++judge->slice_count % SPAN_SLICES] = (struct evidence){0};

    judge_progress(judge, threads, standstill);
    bool starved = judge_supply(judge, threads, crowding);
    enum cause cause = add_cause(find_hang(judge), starved || waits_for_ranks);
    /* Waiting for a thread that itself waits for input is neither contention nor imbalance. */
    enum symptom locks = weigh_waits(&span, STATE_LOCK, span.worked, span.unseen_locks, 0);
    enum symptom barriers = weigh_waits(&span, STATE_BARRIER, span.progressed || span.computed,
                                        span.states[STATE_UNKNOWN], span.disturbed);
    if (locks == SYMPTOM_PRESENT)
        describe_waits(judge, CONDITION_LOCK_CONTENDED, &span, STATE_LOCK, "waiting for locks");
    if (barriers == SYMPTOM_PRESENT)
        describe_waits(judge, CONDITION_IMBALANCED, &span, STATE_BARRIER, "at barriers");
    if (crowding->underused)
        describe(judge, CONDITION_UNDERUSED, "%.1f of %.3g cores in use", crowding->used,
                 crowding->cores);
    cause = add_cause(cause, follow(judge, threads, CONDITION_LOCK_CONTENDED,
                                    unless_caused(locks, cause), SPAN_SLICES));
    cause = add_cause(cause, follow(judge, threads, CONDITION_IMBALANCED,
                                    unless_caused(barriers, cause), SPAN_SLICES));
    /* Threads that wait for an unknown reason leave CPUs unused all the same. */
    cause = add_cause(cause, span.threads > 0 &&
                                 (locks == SYMPTOM_UNKNOWN || barriers == SYMPTOM_UNKNOWN));
    follow(judge, threads, CONDITION_UNDERUSED,
           crowding->use_known ? unless_caused(symptom_of(crowding->underused), cause)
                               : SYMPTOM_UNKNOWN,
           1);
}

void judge_free(struct judge *judge) {
    for (size_t i = 0; i < CONDITION_COUNT; i++)
        free(judge->findings[i]);
    *judge = (struct judge){0};
}
