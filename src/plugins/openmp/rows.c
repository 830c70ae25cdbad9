/* Groups processes into rows, and rows into the jobs that share an allocation. */
#include "plugins/openmp/rows.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "plugins/openmp/ranks.h"

#define EACH_PROCESS(rows, row, process)                                                           \
    for (struct row * (row) = (rows)->first; (row); (row) = (row)->next)                           \
        for (struct process * (process) = (row)->processes; (process); (process) = (process)->next)

static bool same_job(const struct identity *left, const struct identity *right) {
    return left->job.id[0] && strcmp(left->job.id, right->job.id) == 0;
}

static bool same_row(const struct identity *left, const struct identity *right) {
    return strcmp(left->stat.command, right->stat.command) == 0 &&
           (same_job(left, right) ||
            (!left->job.id[0] && !right->job.id[0] && left->pid == right->pid));
}

struct row *rows_next_job(const struct row *row) {
    struct row *next = row->next;
    while (next && same_job(&row->identity, &next->identity))
        next = next->next;
    return next;
}

static void remove_row(struct rows *rows, struct row **link) {
    struct row *row = *link;
    *link = row->next;
    rows->count--;
    free(row);
}

/* A finished row makes way for a live one. */
static bool make_room(struct rows *rows) {
    if (rows->count < MAX_ROWS)
        return true;
    struct row **oldest = NULL;
    for (struct row **link = &rows->first; *link; link = &(*link)->next)
        if (!(*link)->processes && (!oldest || (*link)->emptied < (*oldest)->emptied))
            oldest = link;
    if (oldest)
        remove_row(rows, oldest);
    return oldest != NULL;
}

static struct row *add_row(struct rows *rows, const struct identity *identity) {
    struct row **link = &rows->first;
    while (*link && !same_job(&(*link)->identity, identity))
        link = &(*link)->next;
    struct row *row = memory_new(1, sizeof *row);
    row->next = *link;
    row->identity = *identity;
    row->runtime = identity->runtime;
    rows->count++;
    return *link = row;
}

bool rows_adopt(void *context, const struct identity *identity) {
    struct rows *rows = context;
    struct row *row = NULL;
    size_t users_rows = 0, users_processes = 0;
    for (struct row *at = rows->first; at; at = at->next) {
        row = same_row(&at->identity, identity) ? at : row;
        if (at->identity.uid == identity->uid) {
            users_rows += at->processes != NULL;
            users_processes += at->process_count;
        }
    }
    size_t most = rows->node->max_processes;
    if (rows->process_count >= most || users_processes >= most / 2 ||
        (!row && (users_rows >= MAX_ROWS_PER_USER || !make_room(rows))))
        return false;
    if (!row)
        row = add_row(rows, identity);
    else if (!row->processes)
        row->identity = *identity;
    struct process *process = process_new(rows->node, identity);
    process->next = row->processes;
    row->processes = process;
    row->process_count++;
    rows->process_count++;
    return true;
}

static void note_job(void *batch, const struct identity *identity) {
    batch_note(batch, identity);
}

struct search_result rows_search(struct rows *rows, uint64_t now) {
    struct search_result result = search_run(rows->search, now, rows_adopt, rows);
    rows->batch.searched = now;
    batch_begin(&rows->batch);
    search_list_jobs(rows->search, note_job, &rows->batch);
    batch_end(&rows->batch);
    return result;
}

static void retire(struct rows *rows, struct process *process) {
    if (process_free(process, rows->runner))
        return;
    process->next = rows->stuck;
    rows->stuck = process;
}

static void retire_all(struct rows *rows, struct process **list) {
    struct process *process = *list;
    *list = NULL;
    while (process) {
        struct process *next = process->next;
        retire(rows, process);
        process = next;
    }
}

static void drop_ended(struct rows *rows, struct row *row, uint64_t now) {
    for (struct process **link = &row->processes; *link;) {
        struct process *process = *link;
        if (!process->ended) {
            link = &process->next;
            continue;
        }
        *link = process->next;
        row->process_count--;
        rows->process_count--;
        row->emptied = now;
        search_release(rows->search, process->identity.pid);
        retire(rows, process);
    }
}

/* A process that joined during the slice has no whole one to show. */
static bool ends_slice(const struct process *process) {
    return process->current && process->slice_ends;
}

/* Ranks under one quota all report its cgroup's time, which is counted once. */
static void count_throttling(struct row *row) {
    for (const struct process *process = row->processes; process; process = process->next) {
        if (!ends_slice(process))
            continue;
        const struct quota *now = &process->threads->quota, *before = &process->judge.quota;
        if (!now->known || !before->known || now->identity != before->identity ||
            now->throttled_time <= before->throttled_time)
            continue;
        const struct process *later = process->next; /* and so watched for longer */
        while (later && !(ends_slice(later) && later->judge.quota.identity == now->identity))
            later = later->next;
        if (!later)
            row->totals[JOB_THROTTLED].count += now->throttled_time - before->throttled_time;
    }
}

/* The CPUs that a job's cgroup used in the slice, or NaN. */
static double measure_job(const struct rows *rows, struct row *row, uint64_t now) {
    uint64_t time = 0;
    bool known = cgroup_read_job_time(rows->node->sysfs, &row->job_place, &time);
    double cpus = known && row->slice_began && time >= row->slice_job_time
                      ? (double)(time - row->slice_job_time) / (double)(now - row->slice_began)
                      : NAN;
    row->slice_job_time = time;
    row->slice_began = known ? now : 0;
    return cpus;
}

static void judge_process(struct process *process, const struct crowding *crowding,
                          struct standstill standstill) {
    const struct summary *summary = &process->summary;
    if (!summary->is_rank) {
        bool seen = access_reads_memory(summary->access) || summary->access == ACCESS_NOT_STARTED;
        standstill.symptom = seen ? SYMPTOM_ABSENT : SYMPTOM_UNKNOWN;
    }
    judge_slice(&process->judge, process->threads, crowding, &standstill,
                summary->is_rank && summary->peer_state <= PEER_WAITING);
}

static void judge_job(struct rows *rows, struct row *first, uint64_t now) {
    const struct row *end = rows_next_job(first);
    double job_cpus = NAN;
    for (struct row *row = first; row && row != end; row = row->next) {
        if (row->processes)
            job_cpus = fmax(job_cpus, measure_job(rows, row, now));
        count_throttling(row);
        for (const struct process *at = row->processes; at; at = at->next)
            if (ends_slice(at))
                crowd_add(&rows->crowd, at->threads);
    }
    for (const struct sibling *at = batch_siblings(&rows->batch, &first->identity.job); at;
         at = at->next)
        if (at->current)
            crowd_add_sibling(&rows->crowd, at->threads);
    struct crowding crowding = crowd_weigh(&rows->crowd, job_cpus);
    struct standstill standstill = ranks_weigh(rows, first, now);
    for (struct row *row = first; row && row != end; row = row->next)
        for (struct process *at = row->processes; at; at = at->next)
            if (ends_slice(at))
                judge_process(at, &crowding, standstill);
}

static void account(struct rows *rows, struct row *row, struct process *process, uint64_t now) {
    process_account(process, rows->runner, row->totals);
    if (!process->current)
        return;
    row->sampled = now;
    if (process->summary.last_progress > row->last_progress)
        row->last_progress = process->summary.last_progress;
    const struct cgroup_place *place = &process->threads->cgroups.places[CONTROLLER_CPUACCT];
    if (place->job_length && !row->job_place.job_length)
        row->job_place = *place;
}

void rows_wake(struct rows *rows, uint64_t due) {
    rows->intrusion = (struct intrusion){.due = due, .cpu_time = clock_cpu()};
    intrusion_add(&rows->intrusion, rows->node, sched_getcpu());
}

void rows_sample(struct rows *rows, uint64_t now, bool slice_ends) {
    EACH_PROCESS(rows, row, process) {
        process->slice_ends = slice_ends && process->sampled;
        process_queue_threads(process, rows->runner, now);
    }
    batch_queue(&rows->batch, now, slice_ends);
    runner_run_round(rows->runner);
    batch_settle(&rows->batch);
    intrusion_add(&rows->intrusion, rows->node, sched_getcpu());
    EACH_PROCESS(rows, row, process) {
        process_queue_probe(process, rows->runner, &rows->intrusion);
    }
    runner_run_round(rows->runner);
    EACH_PROCESS(rows, row, process) {
        account(rows, row, process, now);
    }
    for (struct row *row = rows->first; row; row = row->next)
        drop_ended(rows, row, now);
    for (struct row *row = rows->first; slice_ends && row; row = rows_next_job(row))
        judge_job(rows, row, now);
}

/* Whether the process, though it has no verdict now, may be why the daemon holds one raised. */
static bool is_suspect(const struct process *process, enum condition condition) {
    const struct condition_state *state = &process->judge.conditions[condition];
    if (state->last_known != VERDICT_UNKNOWN || state->faded)
        return state->last_known == VERDICT_RAISED;
    bool needs_runtime = condition == CONDITION_DEADLOCKED || condition == CONDITION_IMBALANCED ||
                         condition == CONDITION_LOCK_CONTENDED;
    if (needs_runtime && process->sampled && process->summary.access == ACCESS_NOT_STARTED)
        return false;
    return process->identity.returning || process->predates_collector;
}

/* One sick rank makes a sick job, and its healthy ranks do not clear it. That rank's end does. */
struct row_verdict rows_pass_verdict(const struct row *row, enum condition condition) {
    struct row_verdict result = {0};
    bool clear = false;
    for (const struct process *process = row->processes; process; process = process->next) {
        enum verdict verdict = process->judge.conditions[condition].verdict;
        if (verdict == VERDICT_RAISED && result.sick_count++ == 0)
            result.sick = process;
        clear |= verdict == VERDICT_CLEAR;
        result.has_suspect |= is_suspect(process, condition);
    }
    if (result.sick)
        result.verdict = VERDICT_RAISED;
    else if (clear && !result.has_suspect)
        result.verdict = VERDICT_CLEAR;
    return result;
}

void rows_expire(struct rows *rows, uint64_t now) {
    retire_all(rows, &rows->stuck);
    for (struct row **link = &rows->first; *link;) {
        if (!(*link)->processes && now - (*link)->emptied >= LINGER)
            remove_row(rows, link);
        else
            link = &(*link)->next;
    }
}

void rows_free(struct rows *rows) {
    while (rows->first) {
        retire_all(rows, &rows->first->processes);
        remove_row(rows, &rows->first);
    }
    retire_all(rows, &rows->stuck);
    batch_free(&rows->batch);
    crowd_free(&rows->crowd);
}
