/* Turns the rows into samples for the daemon. */
#include "plugins/openmp/publish.h"

#include <stdio.h>

#define DISTURBED_SHARE 0.1 /* of a row's samples; beyond it, the known states' times mislead */

static const struct {
    const char *source, *fallback_reason;
} access_texts[ACCESS_COUNT] = {
    [ACCESS_DEBUG_TABLE] = {"debug_table", NULL},
    [ACCESS_MEMORY] = {"memory", NULL},
    [ACCESS_NOT_STARTED] = {"proc", "not_started"},
    [ACCESS_STATIC] = {"proc", "static"},
    [ACCESS_UNRECOGNIZED] = {"proc", "unrecognized"},
    [ACCESS_ARCHITECTURE] = {"proc", "architecture"},
    [ACCESS_NAMESPACE] = {"proc", "namespace"},
    [ACCESS_DENIED] = {"proc", "denied"},
    [ACCESS_BLOCKED] = {"proc", "blocked"},
};

/* The daemon's total may already hold a process's past, from before this collector started. */
static struct plugin_value settle_total(struct total *total) {
    if (!total->known)
        return (struct plugin_value){0};
    struct plugin_value value = total->inherited
                                    ? plugin_at_least(total->count)
                                    : plugin_increment(total->count - total->submitted);
    total->submitted = total->count;
    total->inherited = false;
    return value;
}

static struct plugin_value count_if(bool known, uint64_t count) {
    return known ? plugin_number((double)count) : (struct plugin_value){0};
}

static void describe_processes(struct row *row, struct plugin_value *values) {
    struct summary sum = {0};
    size_t stopped = 0;
    for (const struct process *process = row->processes; process; process = process->next) {
        const struct summary *part = &process->summary;
        if (process == row->processes || part->access > row->access) {
            row->access = part->access;
            row->runtime = part->runtime;
        }
        stopped += part->stopped;
        sum.threads += part->threads;
        sum.facts.tasks += part->facts.tasks;
        sum.facts.has_tasks |= part->facts.has_tasks;
        if (part->facts.team_size > sum.facts.team_size)
            sum.facts.team_size = part->facts.team_size;
        cpus_merge(&sum.allowed, &part->allowed);
    }
    size_t allowed = cpus_count(&sum.allowed);
    values[JOB_PROCESSES] = plugin_number((double)row->process_count);
    values[JOB_STOPPED] = plugin_number((double)stopped);
    values[JOB_THREADS] = plugin_number((double)sum.threads);
    values[JOB_TEAM_SIZE] = count_if(sum.facts.team_size > 0, sum.facts.team_size);
    values[JOB_ALLOWED_CPUS] = count_if(allowed > 0, allowed);
    values[JOB_LAST_PROGRESS] =
        count_if(row->last_progress > 0, row->last_progress / PLUGIN_SECOND);
    values[JOB_TASKS_PENDING] = count_if(sum.facts.has_tasks, sum.facts.tasks);
}

static bool is_disturbed(const struct row *row) {
    double disturbed = 0, threads = 0;
    for (const struct process *process = row->processes; process; process = process->next) {
        disturbed += process->summary.disturbed * process->summary.facts.team_size;
        threads += process->summary.facts.team_size;
    }
    return disturbed > DISTURBED_SHARE * threads;
}

static struct plugin_value pass_verdict(const struct row *row, enum condition condition,
                                        char evidence[static PLUGIN_MAX_TEXT + 1]) {
    struct row_verdict found = rows_pass_verdict(row, condition);
    if (found.verdict == VERDICT_CLEAR)
        return plugin_verdict(false);
    if (!found.sick && found.has_suspect)
        return (struct plugin_value){0};
    if (!found.sick)
        return plugin_not_applicable();
    const char *finding = found.sick->judge.findings[condition];
    if (found.sick_count == row->process_count)
        return plugin_evidence(finding);
    snprintf(evidence, PLUGIN_MAX_TEXT + 1, "in %u of %u processes, %s", (uint16_t)found.sick_count,
             (uint16_t)row->process_count, finding);
    return plugin_evidence(evidence);
}

/* The process with the gravest condition, or 0. One that is being looked at is still the one. */
static pid_t find_sickest(const struct row *row) {
    for (size_t condition = 0; condition < CONDITION_COUNT; condition++)
        for (const struct process *process = row->processes; process; process = process->next)
            if (process->judge.conditions[condition].last_known == VERDICT_RAISED)
                return process->identity.pid;
    return 0;
}

/* A batch job's row has no pid, so this is where an operator learns which rank to look at. */
static void write_subject(char *text, size_t size, const struct row *row, const char *pid) {
    const struct identity *identity = &row->identity;
    const char *kind = identity->job.pod ? "pod" : *pid ? "process" : "job";
    char owner[sizeof identity->stat.command + sizeof identity->user + 16] = "", rank[32] = "";
    if (identity->user[0])
        snprintf(owner, sizeof owner, " (%s, user %s)", identity->stat.command, identity->user);
    pid_t sickest = *pid ? 0 : find_sickest(row);
    if (sickest)
        snprintf(rank, sizeof rank, ", process %d", sickest);
    snprintf(text, size, "%s %s%s%s", kind, *pid ? pid : identity->job.id, owner, rank);
}

static void publish_row(const struct plugin_host *host, struct row *row,
                        struct plugin_sample sample) {
    const struct identity *identity = &row->identity;
    char pid[16] = "", subject[2 * PLUGIN_MAX_TEXT];
    if (!identity->job.id[0])
        snprintf(pid, sizeof pid, "%d", identity->pid);
    sample.table = TABLE_JOB;
    sample.keys[0] = identity->job.id;
    sample.keys[1] = pid;
    sample.keys[2] = identity->stat.command;
    if (row->processes && row->sampled != sample.began) { /* its reads are stuck: let it go stale */
        host->keep(TABLE_JOB, sample.keys, 3);
        return;
    }

    struct plugin_value values[JOB_COLUMN_COUNT] = {0};
    if (row->processes)
        row->disturbed = is_disturbed(row);
    for (size_t i = 0; i < JOB_COUNTER_COUNT; i++)
        if (!row->disturbed || i < JOB_FIRST_STATE || i == JOB_FIRST_STATE + STATE_UNKNOWN)
            values[i] = settle_total(&row->totals[i]);
    char evidence[CONDITION_COUNT][PLUGIN_MAX_TEXT + 1];
    for (enum condition i = 0; i < CONDITION_COUNT; i++)
        values[JOB_FIRST_CONDITION + i] = pass_verdict(row, i, evidence[i]);
    describe_processes(row, values);
    write_subject(subject, sizeof subject, row, pid);
    values[JOB_SUBJECT] = plugin_text(subject);
    values[JOB_USER] = plugin_text(identity->user);
    values[JOB_RUNTIME] = plugin_text(runtime_names[row->runtime]);
    values[JOB_SOURCE] = plugin_text(access_texts[row->access].source);
    values[JOB_FALLBACK] = plugin_text(access_texts[row->access].fallback_reason);
    sample.values = values;
    host->submit(&sample);
}

static void publish_batch_job(const struct batch *batch, const struct batch_job *job,
                              struct plugin_sample sample) {
    const struct node *node = batch->node;
    double age = (double)node_uptime() - (double)job->started;
    struct plugin_value values[BATCH_COLUMN_COUNT] = {
        [BATCH_USER] = plugin_text(job->user),
        [BATCH_PROCESSES] = plugin_number((double)job->process_count),
        [BATCH_STARTED] = plugin_number((double)node_date(job->started)),
        [BATCH_STARTED_AT] = plugin_number((double)node->host->now() - age),
        [BATCH_SEEN_AT] = plugin_number((double)batch->searched),
    };
    sample.table = TABLE_BATCH_JOB;
    sample.keys[0] = job->job.id;
    sample.values = values;
    node->host->submit(&sample);
}

static void publish_allocation(const struct rows *rows, struct row *first,
                               struct plugin_sample sample) {
    const struct node *node = rows->node;
    struct cpus given = {0};
    for (const struct sibling *at = batch_siblings(&rows->batch, &first->identity.job); at;
         at = at->next)
        if (at->current)
            cpus_merge(&given, &at->threads->given);
    uint64_t time = 0;
    bool read = false, known = false;
    const struct row *end = rows_next_job(first);
    for (const struct row *row = first; row && row != end; row = row->next) {
        read = read || cgroup_read_job_time(node->sysfs, &row->job_place, &time);
        for (const struct process *process = row->processes; process; process = process->next)
            cpus_merge(&given, &process->summary.given);
    }
    /* The cgroup goes with its job, and the last reading stays for as long as any row does. */
    for (const struct row *row = first; row && row != end && !read && !known; row = row->next) {
        known = row->job_time_known;
        time = row->job_time;
    }
    for (struct row *row = first; row && row != end; row = row->next) {
        row->job_time_known = read || known;
        row->job_time = time;
    }

    size_t cpus = cpus_count(&given);
    struct plugin_value values[ALLOCATION_COLUMN_COUNT] = {count_if(cpus > 0, cpus)};
    if (read || known)
        values[ALLOCATION_CPU_TIME] = plugin_reading(time, (struct plugin_format){0});
    sample.table = TABLE_ALLOCATION;
    sample.keys[0] = first->identity.job.id;
    sample.values = values;
    node->host->submit(&sample);
}

void publish_all(struct rows *rows, const struct search_result *left_out, uint64_t now,
                 uint64_t interval) {
    const struct plugin_host *host = rows->node->host;
    struct plugin_sample sample = {.began = now, .interval = interval};
    for (struct row *row = rows->first; row; row = row->next)
        publish_row(host, row, sample);
    for (struct row *row = rows->first; row; row = rows_next_job(row))
        if (row->identity.job.id[0])
            publish_allocation(rows, row, sample);
    for (const struct batch_job *job = rows->batch.first; job; job = job->next)
        publish_batch_job(&rows->batch, job, sample);
    host->sweep(TABLE_BATCH_JOB);
    host->sweep(TABLE_JOB);
    host->sweep(TABLE_ALLOCATION);

    struct plugin_value values[NODE_COLUMN_COUNT] = {
        [NODE_REFUSED] = plugin_number((double)left_out->refused),
        [NODE_HIDDEN] = plugin_number((double)left_out->hidden),
    };
    sample.table = TABLE_NODE;
    sample.values = values;
    host->submit(&sample);
}
