/* Every batch job on the node, whether it uses OpenMP or not. */
#include "plugins/openmp/batch.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

/* Siblings keep files open too, and may have this fraction of the processes' limit. */
enum { PROCESSES_PER_SIBLING = 8 };

static struct batch_job *find_job(const struct batch *batch, const struct job *wanted) {
    struct batch_job *job = batch->first;
    while (job && strcmp(job->job.id, wanted->id) != 0)
        job = job->next;
    return job;
}

void batch_begin(struct batch *batch) {
    batch->full = false;
    for (struct batch_job *job = batch->first; job; job = job->next) {
        job->process_count = 0;
        job->has_runtime = false;
        for (struct sibling *sibling = job->siblings; sibling; sibling = sibling->next)
            sibling->listed = false;
    }
}

static void note_sibling(struct batch *batch, struct batch_job *job,
                         const struct identity *identity) {
    struct sibling *sibling = job->siblings;
    while (sibling && sibling->threads->identity.pid != identity->pid)
        sibling = sibling->next;
    size_t most = batch->node->max_processes / PROCESSES_PER_SIBLING;
    if (!sibling && batch->sibling_count < most && job->sibling_count < most / 2) {
        sibling = memory_new(1, sizeof *sibling);
        *sibling =
            (struct sibling){.next = job->siblings, .threads = threads_new(batch->node, identity)};
        job->siblings = sibling;
        job->sibling_count++;
        batch->sibling_count++;
    }
    if (sibling)
        sibling->listed = true;
}

void batch_note(struct batch *batch, const struct identity *identity) {
    struct batch_job *job = find_job(batch, &identity->job);
    if (!job && batch->count == MAX_BATCH_JOBS) {
        batch->full = true;
        return;
    }
    if (!job) {
        job = memory_new(1, sizeof *job);
        *job =
            (struct batch_job){.next = batch->first, .job = identity->job, .started = UINT64_MAX};
        batch->first = job;
        batch->count++;
    }
    /* The scheduler's own processes in a job are root's, and may be its first and its last. */
    if (job->uid == 0) {
        job->uid = identity->uid;
        memcpy(job->user, identity->user, sizeof job->user);
    }
    job->process_count++;
    if (identity->stat.started < job->started)
        job->started = identity->stat.started;
    job->has_runtime |= identity->runtime != RUNTIME_NONE;
    if (job->has_runtime && identity->runtime == RUNTIME_NONE &&
        !job_is_helper(&identity->job, identity->stat.command))
        note_sibling(batch, job, identity);
}

static void retire(struct batch *batch, struct sibling *sibling) {
    if (runner_holds(batch->runner, &sibling->threads->task)) {
        sibling->next = batch->stuck;
        batch->stuck = sibling;
        return;
    }
    threads_free(sibling->threads);
    free(sibling);
}

static void drop_unlisted(struct batch *batch, struct batch_job *job) {
    for (struct sibling **link = &job->siblings; *link;) {
        struct sibling *sibling = *link;
        if (sibling->listed) {
            link = &sibling->next;
            continue;
        }
        *link = sibling->next;
        job->sibling_count--;
        batch->sibling_count--;
        retire(batch, sibling);
    }
}

void batch_end(struct batch *batch) {
    struct sibling *stuck = batch->stuck;
    batch->stuck = NULL;
    while (stuck) {
        struct sibling *next = stuck->next;
        retire(batch, stuck);
        stuck = next;
    }
    for (struct batch_job **link = &batch->first; *link;) {
        struct batch_job *job = *link;
        drop_unlisted(batch, job);
        if (job->process_count) {
            link = &job->next;
            continue;
        }
        *link = job->next;
        batch->count--;
        free(job);
    }
}

void batch_queue(struct batch *batch, uint64_t now, bool slice_ends) {
    for (struct batch_job *job = batch->first; job; job = job->next) {
        for (struct sibling *at = job->siblings; at; at = at->next) {
            at->queued =
                (slice_ends || !at->current) && !runner_holds(batch->runner, &at->threads->task);
            if (!at->queued)
                continue;
            at->threads->now = now;
            at->threads->slice_ends = slice_ends;
            runner_offer(batch->runner, &at->threads->task);
        }
    }
}

void batch_settle(struct batch *batch) {
    for (struct batch_job *job = batch->first; job; job = job->next) {
        for (struct sibling *at = job->siblings; at; at = at->next) {
            if (!at->queued)
                continue;
            at->current = at->threads->task.done;
            if (at->current && at->threads->ended) {
                at->listed = false;
                search_review(batch->search, at->threads->identity.pid);
            }
        }
        drop_unlisted(batch, job);
    }
}

const struct sibling *batch_siblings(const struct batch *batch, const struct job *job) {
    const struct batch_job *found = find_job(batch, job);
    return found ? found->siblings : NULL;
}

void batch_free(struct batch *batch) {
    batch_begin(batch);
    batch_end(batch);
}
