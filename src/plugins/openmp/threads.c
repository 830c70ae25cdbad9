/* One process as the kernel sees it: its threads' use of CPUs, their sleep, and its cgroups.
 *
 * A sample reads one file for the process and one for each thread. What a thread sleeps on is read
 * when it has slept from one sample to the next, and then once a slice. */
#include "plugins/openmp/threads.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"

static int compare_tids(const void *left, const void *right) {
    return ((const struct thread *)left)->tid - ((const struct thread *)right)->tid;
}

static void read_affinity(const struct threads *threads, struct thread *thread) {
    char text[PROCFS_PAGE];
    procfs_read_thread(threads->folder, thread->tid, "status", NULL, text, sizeof text);
    cpus_parse(&thread->affinity, procfs_field(text, "Cpus_allowed_list:"));
}

static void note_listed(struct threads *threads, size_t known, pid_t tid) {
    struct thread fresh = {.tid = tid, .schedstat = -1, .listed = true};
    struct thread *thread =
        known ? bsearch(&fresh, threads->list, known, sizeof fresh, compare_tids) : NULL;
    if (thread) {
        thread->listed = true;
        return;
    }
    read_affinity(threads, &fresh);
    threads->list =
        memory_grow(threads->list, &threads->capacity, threads->count + 1, sizeof fresh);
    threads->list[threads->count++] = fresh;
}

static void drop_unlisted(struct threads *threads) {
    size_t kept = 0;
    for (size_t i = 0; i < threads->count; i++) {
        if (threads->list[i].listed)
            threads->list[kept++] = threads->list[i];
        else
            procfs_close(&threads->list[i].schedstat);
    }
    threads->count = kept;
}

static void list_threads(struct threads *threads) {
    int descriptor = openat(threads->folder, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!folder) {
        procfs_close(&descriptor);
        return;
    }
    size_t known = threads->count, listed = 0;
    for (size_t i = 0; i < known; i++)
        threads->list[i].listed = false;
    for (const struct dirent *entry; listed < MAX_THREADS && (entry = readdir(folder));) {
        pid_t tid = procfs_parse_id(entry->d_name);
        if (tid)
            note_listed(threads, known, tid);
        listed += tid != 0;
    }
    closedir(folder);
    drop_unlisted(threads);
    if (threads->count > 0)
        qsort(threads->list, threads->count, sizeof *threads->list, compare_tids);
}

static enum sleep read_sleep(const struct threads *threads, const struct thread *thread) {
    char text[PROCFS_LINE];
    struct procfs_stat stat;
    procfs_read_thread(threads->folder, thread->tid, "wchan", NULL, text, sizeof text);
    enum sleep sleep = procfs_parse_wchan(text);
    if (sleep != SLEEP_OTHER && sleep != SLEEP_NONE)
        return sleep;
    if (!procfs_read_thread(threads->folder, thread->tid, "stat", NULL, text, sizeof text) ||
        !procfs_parse_stat(text, &stat) || stat.state == 'R')
        return SLEEP_NONE;
    if (stat.state == 'T' || stat.state == 't')
        return SLEEP_STOPPED;
    return stat.state == 'D' ? SLEEP_DISK : SLEEP_OTHER;
}

/* Whether a thread that has run may only have been woken by a debugger, which leaves it sleeping as
 * it did, and cannot wake one in state D. If so, its `sleep` is brought up to date. */
static bool only_stirred(const struct threads *threads, struct thread *thread) {
    enum sleep before = thread->sleep == SLEEP_EVENT ? SLEEP_FUTEX : thread->sleep;
    if (!threads->sampled || thread->active || before == SLEEP_DISK)
        return false;
    enum sleep sleep = read_sleep(threads, thread);
    if (sleep == SLEEP_NONE) /* it is yet to go back */
        return true;
    thread->sleep = sleep;
    return sleep == before || sleep == SLEEP_STOPPED || before == SLEEP_STOPPED ||
           before == SLEEP_NONE;
}

static bool sample_thread(struct threads *threads, struct thread *thread) {
    char text[96];
    uint64_t times[3];
    if (!procfs_read_thread(threads->folder, thread->tid, "schedstat", &thread->schedstat, text,
                            sizeof text) ||
        procfs_parse_numbers(text, times, 3) != 3 || times[0] < thread->run ||
        times[1] < thread->wait)
        return false;
    bool was_asleep = thread->quiet && thread->sleep != SLEEP_NONE;
    thread->quiet = thread->ran_at && times[0] == thread->run && times[2] == thread->turns;
    thread->flat_out = times[0] - thread->run > (threads->now - threads->sampled) / 10 * 9;
    thread->active = (double)(times[0] - thread->run) >=
                     ACTIVE_SHARE * (double)(threads->now - threads->sampled);
    threads->wait += times[1] - thread->wait;
    thread->run = times[0];
    thread->wait = times[1];
    thread->turns = times[2];
    /* A thread that is found after the first sample was born since, and its marks are 0. */
    for (size_t i = 0; !threads->sampled && i < SPAN_SLICES; i++) {
        thread->marks[i].run = thread->run;
        thread->marks[i].wait = thread->wait;
    }
    thread->stirred = !thread->quiet && threads->suspect && only_stirred(threads, thread);
    if (!thread->quiet) {
        thread->ran_at = threads->now;
        thread->sleep = thread->stirred ? thread->sleep : SLEEP_NONE;
    } else if (!was_asleep || threads->slice_ends) { /* it may have been woken, and get no CPU */
        thread->sleep = read_sleep(threads, thread);
    }
    threads->timed |= thread->turns > 0;
    return true;
}

static void sample_threads(struct threads *threads) {
    if (threads->count != threads->stat.threads)
        list_threads(threads);
    bool on_disk = false, ran = false, stopped = false;
    for (size_t i = 0; i < threads->count; i++) {
        struct thread *thread = &threads->list[i];
        /* One that fails has ended, and the next sample looks for any that took its place. */
        thread->listed = sample_thread(threads, thread) || !threads->timed;
        ran |= !thread->quiet;
        on_disk |= thread->sleep == SLEEP_DISK;
        stopped |= thread->sleep == SLEEP_STOPPED;
    }
    drop_unlisted(threads);
    threads->paused = stopped || threads->stat.state == 'T' || threads->stat.state == 't' ||
                      (!ran && (on_disk || threads->stat.state == 'D') &&
                       cgroup_frozen(threads->node->sysfs, &threads->cgroups));
    if (threads->paused)
        threads->paused_at = threads->now;
}

static void end_slice(struct threads *threads) {
    size_t oldest = threads->oldest_mark;
    double span = (double)(threads->now - threads->marked[oldest]);
    threads->span_began = threads->marked[oldest];
    for (size_t i = 0; i < threads->count; i++) {
        struct thread *thread = &threads->list[i];
        thread->running = (double)(thread->run - thread->marks[oldest].run) / span;
        thread->waiting = (double)(thread->wait - thread->marks[oldest].wait) / span;
        thread->marks[oldest].run = thread->run;
        thread->marks[oldest].wait = thread->wait;
        if (oldest == 0 || thread_is_busy(thread)) /* it is costly, and only theirs is judged */
            read_affinity(threads, thread);
    }
    threads->marked[oldest] = threads->now;
    threads->oldest_mark = (oldest + 1) % SPAN_SLICES;
}

/* Returns false if the process has a new owner, or has moved to another job. */
static bool read_surroundings(struct threads *threads) {
    char text[PROCFS_PAGE];
    uint64_t uid = 0;
    if (!procfs_read(threads->folder, "status", text, sizeof text) ||
        procfs_parse_numbers(procfs_field(text, "Uid:"), &uid, 1) != 1)
        return false;
    procfs_read(threads->folder, "cgroup", text, sizeof text);
    uint32_t hash = text_hash(text, strlen(text));
    if (!threads->sampled || hash != threads->cgroups_hash)
        cgroup_parse(&threads->cgroups, text);
    threads->cgroups_hash = hash;
    if (!cgroup_read_cpus(threads->node->sysfs, &threads->cgroups, &threads->given))
        node_read_online(threads->node, &threads->given);
    threads->quota = cgroup_read_quota(threads->node->sysfs, &threads->cgroups);
    return uid == threads->identity.uid &&
           strcmp(threads->cgroups.job.id, threads->identity.job.id) == 0;
}

/* Where no cpuset says what a job was given, the scheduler has said it by binding its processes. */
static void take_given_from_affinity(struct threads *threads) {
    const struct identity *identity = &threads->identity;
    if (!identity->task && (!identity->job.id[0] || identity->job.pod ||
                            cgroup_confines_job(threads->node->sysfs, &threads->cgroups)))
        return;
    struct cpus bound = {0};
    char path[32], text[PROCFS_PAGE];
    snprintf(path, sizeof path, "%d/status", identity->task);
    if (identity->task && procfs_read(threads->node->procfs, path, text, sizeof text))
        cpus_parse(&bound, procfs_field(text, "Cpus_allowed_list:"));
    for (size_t i = 0; i < threads->count; i++)
        cpus_merge(&bound, &threads->list[i].affinity);
    threads->given = bound;
}

/* Returns false if the process has ended, or runs another program. */
static bool read_stat(struct threads *threads) {
    char text[PROCFS_LINE];
    const struct procfs_stat *found = &threads->identity.stat;
    struct procfs_stat *stat = &threads->stat;
    /* Only in a real /proc does an open file show that its process has ended. */
    int *kept = threads->node->own_pids ? &threads->stat_file : NULL;
    return procfs_read_kept(threads->folder, "stat", kept, text, sizeof text) &&
           procfs_parse_stat(text, stat) && stat->started == found->started &&
           (stat->state == 'Z' ? stat->threads > 1 : stat->stack == found->stack);
}

static void sample(struct task *task) {
    struct threads *threads = (struct threads *)task;
    bool first = !threads->sampled;
    threads->sampler_cpu = sched_getcpu();
    if (first) {
        threads->folder = procfs_open_process(threads->node->procfs, threads->identity.pid);
        for (size_t i = 0; i < SPAN_SLICES; i++)
            threads->marked[i] = threads->now;
    }
    if (threads->ended || !read_stat(threads) ||
        ((first || threads->slice_ends) && !read_surroundings(threads))) {
        threads->ended = true;
        return;
    }
    sample_threads(threads);
    if (threads->slice_ends && !first)
        end_slice(threads);
    if (threads->slice_ends || first)
        take_given_from_affinity(threads);
    threads->sampled = threads->now;
}

struct threads *threads_new(const struct node *node, const struct identity *identity) {
    struct threads *threads = memory_new(1, sizeof *threads);
    threads->task = (struct task){.run = sample, .owner = identity->uid};
    threads->node = node;
    threads->identity = *identity;
    threads->folder = threads->stat_file = -1;
    return threads;
}

void threads_free(struct threads *threads) {
    for (size_t i = 0; i < threads->count; i++)
        procfs_close(&threads->list[i].schedstat);
    procfs_close(&threads->stat_file);
    procfs_close(&threads->folder);
    free(threads->list);
    free(threads);
}
