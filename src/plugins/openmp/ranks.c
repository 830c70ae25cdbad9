/* Finds out whether all of a job's ranks on this node wait for other ranks. */
#include "plugins/openmp/ranks.h"

struct rank_census {
    struct standstill standstill;
    enum peer_state state;
    bool progressed, has_regions;
};

static bool belongs(const struct row *row, const struct row *first) {
    if (first->identity.job.id[0] || row->identity.job.id[0])
        return strcmp(row->identity.job.id, first->identity.job.id) == 0;
    return row->identity.stat.parent == first->identity.stat.parent;
}

static bool works(const struct threads *threads) {
    for (size_t i = 0; i < threads->count; i++)
        if (thread_is_active(&threads->list[i]))
            return true;
    return false;
}

/* torchrun and a rank's data loaders have PyTorch loaded too, and sleep while that rank waits. */
static bool attends_a_rank(const struct row *row, const struct process *process) {
    if (!process->current || process->summary.peer_state != PEER_BUSY || works(process->threads))
        return false;
    for (const struct row *end = rows_next_job(row); row && row != end; row = row->next)
        for (const struct process *at = row->processes; at; at = at->next)
            if (at->summary.is_rank && at->summary.peer_state <= PEER_PENDING &&
                (at->identity.pid == process->identity.stat.parent ||
                 at->identity.stat.parent == process->identity.pid))
                return true;
    return false;
}

static void add_rank(struct rank_census *census, const struct process *process) {
    const struct judge *judge = &process->judge;
    enum peer_state state = process->current ? process->summary.peer_state : PEER_UNKNOWN;
    census->standstill.ranks++;
    census->state = state > census->state ? state : census->state;
    census->has_regions |=
        process->readings[JOB_REGIONS].count || process->readings[JOB_BARRIERS].count;
    if (judge->progressed_at > census->standstill.progressed_at)
        census->standstill.progressed_at = judge->progressed_at;
    if (judge->longest_pause > census->standstill.longest_pause)
        census->standstill.longest_pause = judge->longest_pause;
}

/* A rank of a program without OpenMP may be the one that the others wait for. */
static bool sibling_works(const struct rows *rows, const struct row *first) {
    for (const struct sibling *at = batch_siblings(&rows->batch, &first->identity.job); at;
         at = at->next)
        if (at->current && works(at->threads))
            return true;
    return false;
}

static enum symptom find_symptom(struct rows *rows, const struct row *first,
                                 const struct rank_census *census, uint64_t now) {
    if (census->progressed)
        return SYMPTOM_DISPROVED;
    if (census->state == PEER_BUSY || sibling_works(rows, first))
        return SYMPTOM_ABSENT;
    if (census->state == PEER_UNKNOWN)
        return SYMPTOM_UNKNOWN;
    if (!census->has_regions || census->state == PEER_FINALIZING)
        return SYMPTOM_ABSENT;
    /* What moves on the ports may be another job's, so it is no evidence either way. */
    bool still = census->state == PEER_WAITING && ports_are_still(rows->ports, rows->runner, now);
    return still ? SYMPTOM_PRESENT : SYMPTOM_PENDING;
}

static bool has_rank(const struct row *first) {
    const struct row *end = rows_next_job(first);
    for (const struct row *row = first; row && row != end; row = row->next)
        for (const struct process *at = row->processes; at; at = at->next)
            if (at->summary.is_rank)
                return true;
    return false;
}

struct standstill ranks_weigh(struct rows *rows, struct row *first, uint64_t now) {
    if (!has_rank(first))
        return (struct standstill){.symptom = SYMPTOM_ABSENT};
    struct rank_census census = {0};
    for (const struct row *row = rows->first; row; row = row->next)
        for (const struct process *at = belongs(row, first) ? row->processes : NULL; at;
             at = at->next)
            if (at->summary.is_rank && !attends_a_rank(first, at))
                add_rank(&census, at);
    uint64_t latest = census.standstill.progressed_at;
    census.progressed = latest && now - latest < rows->node->window / WINDOW_SLICES;
    const struct row *end = rows_next_job(first);
    for (struct row *row = first; row && row != end; row = row->next)
        for (struct process *at = row->processes; at; at = at->next)
            at->watch_stack = at->summary.is_rank && census.has_regions && !census.progressed;
    census.standstill.symptom = find_symptom(rows, first, &census, now);
    return census.standstill;
}
