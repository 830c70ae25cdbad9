/* A watched process: joins the kernel's view of it with its runtime's, and keeps its accounts. */
#include "plugins/openmp/process.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "plugins/openmp/hang.h"

#define TOLERATED_ERROR 0.05 /* in a sample that counts towards the states' times */
#define YOUNG (5 * PLUGIN_SECOND)
#define RECENT_SAMPLES 32.0

struct process *process_new(const struct node *node, const struct identity *identity) {
    struct process *process = memory_new(1, sizeof *process);
    process->identity = *identity;
    process->predates_collector = identity->stat.started < node->opened;
    process->threads = threads_new(node, identity);
    process->summary.runtime = identity->runtime;
    process->summary.threads = identity->stat.threads;
    return process;
}

bool process_free(struct process *process, struct runner *runner) {
    if (runner_holds(runner, &process->threads->task) ||
        (process->probe && runner_holds(runner, &process->probe->task)))
        return false;
    threads_free(process->threads);
    if (process->probe)
        probe_free(process->probe);
    judge_free(&process->judge);
    free(process);
    return true;
}

void process_queue_threads(struct process *process, struct runner *runner, uint64_t now) {
    process->current = !runner_holds(runner, &process->threads->task);
    if (!process->current)
        return;
    process->threads->now = now;
    process->threads->slice_ends = process->slice_ends;
    process->threads->suspect = judge_suspects_hang(
        &process->judge, process->predates_collector || process->identity.returning);
    runner_offer(runner, &process->threads->task);
}

void process_queue_probe(struct process *process, struct runner *runner,
                         const struct intrusion *intrusion) {
    process->probed = false;
    process->current = process->current && process->threads->task.done;
    process->ended = process->current && process->threads->ended;
    process->current &= !process->ended;
    if (!process->current)
        return;
    if (!process->probe)
        process->probe = probe_new(process->threads);
    if (runner_holds(runner, &process->probe->task))
        return;
    process->probe->watch_stack = process->watch_stack;
    process->probed = probe_prepare(process->probe, process->threads, intrusion);
    if (process->probed)
        runner_offer(runner, &process->probe->task);
}

/* Adds what a count that starts with the process has gained. */
static void credit(struct process *process, struct total *totals, enum job_column column,
                   uint64_t count) {
    struct total *reading = &process->readings[column];
    if (!reading->known && process->identity.returning)
        reading->count = count;
    else if (!reading->known && process->predates_collector)
        totals[column].inherited = true;
    reading->known = totals[column].known = true;
    if (count > reading->count) {
        totals[column].count += count - reading->count;
        reading->count = count;
    }
}

static void account_threads(struct process *process, struct total *totals) {
    const struct threads *threads = process->threads;
    credit(process, totals, JOB_CPU, threads->stat.cpu_time);
    if (threads->timed)
        credit(process, totals, JOB_RUNQUEUE_WAIT, threads->wait);
    totals[JOB_THROTTLED].known |= threads->quota.known;

    struct summary *summary = &process->summary;
    if (threads->slice_ends || !process->sampled || summary->threads != threads->stat.threads) {
        summary->allowed = (struct cpus){0};
        for (size_t i = 0; i < threads->count; i++)
            cpus_merge(&summary->allowed, &threads->list[i].affinity);
        summary->given = threads->given;
    }
    summary->threads = threads->stat.threads;
    summary->stopped = threads->paused;
    if (!process->sampled)
        process->judge.quota = threads->quota;
    process->sampled = threads->now;
}

/* Each thread's state stands for the time since the previous sample, or for a slice at most. */
static void account_runtime(struct process *process, struct total *totals) {
    struct threads *threads = process->threads;
    const struct snapshot *snapshot = &process->probe->reader.snapshot;
    uint64_t elapsed = process->counted && !threads->paused ? threads->now - process->counted : 0;
    uint64_t slice = threads->node->window / WINDOW_SLICES;
    for (size_t state = 0; process->counted && state < STATE_COUNT; state++)
        totals[JOB_FIRST_STATE + state].known = true;
    bool first = !process->counted;
    bool disturbed = snapshot->facts.error > TOLERATED_ERROR;
    double weight =
        process->timed_samples < RECENT_SAMPLES ? process->timed_samples++ : RECENT_SAMPLES;
    if (weight > 0)
        process->summary.disturbed += (disturbed - process->summary.disturbed) / weight;
    process->counted = threads->now;
    for (size_t i = 0; i < threads->count; i++) {
        const struct member *member = &snapshot->members[i];
        threads->list[i].member = member->enrolled;
        threads->list[i].inferred = member->inferred;
        threads->list[i].state = member->state;
        threads->list[i].sleep = member->sleep;
        threads->list[i].guessed = member->guessed;
        enum thread_state state = disturbed ? STATE_UNKNOWN : member->state;
        if (member->enrolled)
            totals[JOB_FIRST_STATE + state].count += elapsed < slice ? elapsed : slice;
    }
    if (snapshot->has_regions)
        credit(process, totals, JOB_REGIONS, snapshot->regions);
    if (snapshot->has_barriers)
        credit(process, totals, JOB_BARRIERS, snapshot->barriers);
    process->summary.runtime = process->probe->reader.sources[0].library.runtime;
    process->summary.facts = snapshot->facts;
    judge_sample(&process->judge, threads, &snapshot->facts);
    /* The regions of a process that has only just started can only be recent. */
    bool young = first && snapshot->regions && node_uptime() - threads->stat.started < YOUNG;
    if (young || process->judge.progressed_at == threads->now)
        process->summary.last_progress = clock_wall();
}

/* A probe that merely rests, after slow answers, leaves things as they were for a while. */
static enum access find_access(const struct process *process, struct runner *runner) {
    const struct probe *probe = process->probe;
    if (runner_holds(runner, &probe->task))
        return ACCESS_BLOCKED;
    if (!process->probed || probe->task.done)
        return probe->access;
    bool recent = process->sampled - process->counted < process->threads->node->window / 2;
    return recent ? process->summary.access : ACCESS_BLOCKED;
}

/* Whether any thread but the main one does more than wait for it. */
static bool others_work(const struct threads *threads) {
    for (const struct thread *at = threads->list; at < threads->list + threads->count; at++) {
        bool waits = at->member && (state_waits(at->state) || at->state == STATE_IDLE);
        if (at->tid != threads->identity.pid && !waits &&
            (thread_is_active(at) || at->sleep == SLEEP_DISK))
            return true;
    }
    return false;
}

static enum peer_state find_peer_state(const struct process *process) {
    const struct threads *threads = process->threads;
    enum access access = process->summary.access;
    if (threads->paused || (!access_reads_memory(access) && access != ACCESS_NOT_STARTED))
        return PEER_UNKNOWN;
    if (others_work(threads))
        return PEER_BUSY;
    return peer_wait_state(&process->probe->peer_wait, threads->now,
                           threads->node->window / WINDOW_SLICES * SPAN_SLICES);
}

void process_account(struct process *process, struct runner *runner,
                     struct total totals[static JOB_COUNTER_COUNT]) {
    if (!process->current)
        return;
    account_threads(process, totals);
    process->summary.access = find_access(process, runner);
    if (process->probed && process->probe->task.done && process->probe->sampled) {
        account_runtime(process, totals);
    } else if (!access_reads_memory(process->summary.access)) {
        process->summary.facts = (struct runtime_facts){0};
        /* Its busy threads were not OpenMP's, so their sleep means nothing. */
        bool started = process->summary.access != ACCESS_NOT_STARTED;
        process->judge.was_parallel &= started;
        process->judge.past_unseen = started && process->predates_collector;
        judge_sample(&process->judge, process->threads, NULL);
    }
    if (process->probed && process->probe->task.done)
        process->summary.is_rank = process->probe->maps.has_mpi || process->probe->maps.libtorch;
    if (process->slice_ends && process->summary.is_rank)
        process->summary.peer_state =
            runner_holds(runner, &process->probe->task) ? PEER_UNKNOWN : find_peer_state(process);
}
