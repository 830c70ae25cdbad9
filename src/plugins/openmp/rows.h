/* Groups processes into rows, and rows into the jobs that share an allocation. */
#ifndef OPENMP_ROWS_H
#define OPENMP_ROWS_H

#include "plugins/openmp/batch.h"
#include "plugins/openmp/ports.h"
#include "plugins/openmp/process.h"

#define LINGER                                                                                     \
    (120 * PLUGIN_SECOND) /* for a finished row, so that a scrape gets its last totals             \
                           */

/* All of a batch job's processes with one command, or one process outside any job. */
struct row {
    struct row *next;         /* a job's rows are neighbours */
    struct identity identity; /* of its first process */
    struct process *processes;
    size_t process_count;
    uint64_t emptied;
    uint64_t sampled;
    uint64_t last_progress; /* by the wall clock; 0 if unknown */
    enum runtime runtime;   /* these two outlast the processes */
    enum access access;
    struct total totals[JOB_COUNTER_COUNT];
    bool disturbed; /* by the collector, so that its times in each state are withheld */

    struct cgroup_place job_place;
    bool job_time_known;
    uint64_t job_time;                    /* of the job's cgroup, as last published */
    uint64_t slice_job_time, slice_began; /* the same when the slice began */
};

struct rows {
    const struct node *node;
    struct runner *runner;
    struct search *search;
    struct row *first;
    size_t count, process_count;
    struct process *stuck; /* they have ended, but the runner still holds them */
    struct ports *ports;
    struct batch batch;
    struct crowd crowd;
    struct intrusion intrusion;
};

/* For search_run. Refuses a process that would take the node, or its user, past a limit. */
bool rows_adopt(void *context, const struct identity *identity);

/* Searches for new processes and jobs. */
struct search_result rows_search(struct rows *rows, uint64_t now);

/* Call this as soon as the collector wakes up, with the time at which it should have. */
void rows_wake(struct rows *rows, uint64_t due);

/* Samples every process, and drops those that ended. */
void rows_sample(struct rows *rows, uint64_t now, bool slice_ends);

/* Drops the rows that have lingered long enough. */
void rows_expire(struct rows *rows, uint64_t now);

/* What a row's processes together say of one condition. */
struct row_verdict {
    enum verdict verdict;
    bool has_suspect;           /* one of them may have it, so the daemon must not forget it */
    const struct process *sick; /* the first that has it */
    size_t sick_count;
};

struct row_verdict rows_pass_verdict(const struct row *row, enum condition condition);

/* The row after the last one of this row's job. */
struct row *rows_next_job(const struct row *row);

void rows_free(struct rows *rows);

#endif
