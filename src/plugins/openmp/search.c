/* Searches /proc for processes that have an OpenMP runtime loaded, or are in a batch job.
 *
 * Reading a process's mappings is costly and takes its memory lock, so two cheaper tests come
 * first. A process whose CPU clock has not moved cannot have loaded anything. Nor has one whose
 * mapped size, less its private data, is the same: exec and dlopen both change that. */
#include "plugins/openmp/search.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "common/clock.h"
#include "common/memory.h"
#include "plugins/openmp/linked.h"
#include "plugins/openmp/live.h"

#define REST_PER_MAPPING (PLUGIN_SECOND / 2000) /* bounds what a process with very many costs */
#define SECOND_LOOK (10 * PLUGIN_SECOND)        /* at one that was found, and is not watched */

enum { STATM_SIZE, STATM_DATA = 5, STATM_COUNT };

struct candidate {
    struct task task;
    const struct node *node;
    pid_t pid;

    /* The task's. */
    struct identity *identity; /* NULL unless it has a runtime or a job */
    size_t mappings;
    bool hidden;
    struct {
        uint64_t inode, base; /* of the program that was searched for a runtime */
        enum runtime runtime;
    } linked;

    ino_t inode; /* of its folder: another means that the id may have been reused */
    clockid_t clock;
    uint64_t cpu_time, footprint;
    uint64_t inspected;
    uint64_t watched_start; /* the start time of the process that was last watched, plus 1 */
    bool listed, watched, changed, kernel_thread, queued, stuck;
};

struct search {
    const struct node *node;
    struct runner *runner;
    DIR *folder;
    struct candidate **candidates; /* by pid */
    size_t count, capacity;
};

struct search *search_new(const struct node *node, struct runner *runner) {
    struct search *search = memory_new(1, sizeof *search);
    *search =
        (struct search){.node = node, .runner = runner, .folder = opendir(node->host->procfs)};
    return search;
}

/* The search brings a program's constants into memory, so it is made once, and only in a process
 * that has threads and is no system service. */
static enum runtime find_linked_runtime(struct candidate *candidate, int process,
                                        const struct maps *maps) {
    if (candidate->linked.inode == maps->program.inode &&
        candidate->linked.base == maps->program.base)
        return maps->program.base ? candidate->linked.runtime : RUNTIME_NONE;
    char text[PROCFS_PAGE];
    struct procfs_stat stat;
    if (!candidate->node->own_pids || !procfs_read(process, "stat", text, sizeof text) ||
        !procfs_parse_stat(text, &stat) || stat.threads < 2)
        return RUNTIME_NONE;
    procfs_read(process, "cgroup", text, sizeof text);
    if (!job_of_process(text).length &&
        (candidate->node->jobs_only || strstr(text, ":/system.slice/")))
        return RUNTIME_NONE;
    struct live_memory memory = live_open(candidate->pid);
    candidate->linked.inode = maps->program.inode;
    candidate->linked.base = maps->program.base;
    return candidate->linked.runtime = linked_runtime(&memory.remote, maps);
}

static void find_runtime(struct candidate *candidate, int process, struct identity *identity) {
    struct maps maps;
    int error = maps_read(&maps, process);
    candidate->hidden = error == EACCES || error == EPERM;
    candidate->mappings = maps.lines;
    identity->linked_in = maps.count == 0;
    identity->runtime = maps.count > 0 ? maps.libraries[0].runtime
                        : error        ? RUNTIME_NONE
                                       : find_linked_runtime(candidate, process, &maps);
    maps_free(&maps);
}

static void inspect(struct task *task) {
    struct candidate *candidate = (struct candidate *)task;
    free(candidate->identity);
    candidate->identity = NULL;
    int process = procfs_open_process(candidate->node->procfs, candidate->pid);
    struct identity identity = {.pid = candidate->pid};
    find_runtime(candidate, process, &identity);
    bool found = identity_read(&identity, candidate->node, process);
    /* Looking again shows that the runtime is not that of a program which it has since left. */
    if (found && identity.runtime != RUNTIME_NONE)
        find_runtime(candidate, process, &identity);
    if (found && (identity.runtime != RUNTIME_NONE || identity.job.id[0])) {
        candidate->identity = memory_new(1, sizeof identity);
        *candidate->identity = identity;
    }
    procfs_close(&process);
}

/* Where the pid is, or belongs. */
static size_t position_of(const struct search *search, pid_t pid) {
    size_t low = 0, high = search->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (search->candidates[middle]->pid < pid)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct candidate *candidate_for(struct search *search, pid_t pid) {
    size_t at = position_of(search, pid), size = sizeof(struct candidate *);
    if (at < search->count && search->candidates[at]->pid == pid)
        return search->candidates[at];
    search->candidates =
        memory_grow(search->candidates, &search->capacity, search->count + 1, size);
    memmove(search->candidates + at + 1, search->candidates + at, (search->count++ - at) * size);
    struct candidate *candidate = memory_new(1, sizeof *candidate);
    *candidate = (struct candidate){.task.run = inspect, .node = search->node, .pid = pid};
    return search->candidates[at] = candidate;
}

static bool has_run(struct candidate *candidate) {
    struct timespec used;
    if (!candidate->node->own_pids ||
        (!candidate->clock && clock_getcpuclockid(candidate->pid, &candidate->clock) != 0) ||
        clock_gettime(candidate->clock, &used) != 0)
        return true;
    uint64_t before = candidate->cpu_time;
    candidate->cpu_time = clock_from_timespec(used);
    return candidate->cpu_time != before;
}

static void measure_footprint(struct candidate *candidate) {
    char path[32], text[PROCFS_LINE];
    uint64_t pages[STATM_COUNT];
    snprintf(path, sizeof path, "%d/statm", candidate->pid);
    if (!procfs_read(candidate->node->procfs, path, text, sizeof text) ||
        procfs_parse_numbers(text, pages, STATM_COUNT) != STATM_COUNT)
        return;
    uint64_t footprint = pages[STATM_SIZE] - pages[STATM_DATA];
    candidate->kernel_thread = pages[STATM_SIZE] == 0;
    candidate->changed |= footprint != candidate->footprint;
    candidate->footprint = footprint;
}

static bool has_runtime(const struct candidate *candidate) {
    return candidate->identity && candidate->identity->runtime != RUNTIME_NONE;
}

static bool needs_inspection(struct candidate *candidate, ino_t inode, uint64_t now) {
    if (inode != candidate->inode) {
        candidate->inode = inode;
        candidate->changed = true;
        candidate->kernel_thread = false;
        candidate->cpu_time = candidate->inspected = 0;
    }
    if (!candidate->kernel_thread && has_run(candidate))
        measure_footprint(candidate);
    uint64_t age = candidate->inspected ? now - candidate->inspected : UINT64_MAX;
    if (has_runtime(candidate) && age >= SECOND_LOOK)
        return true;
    return !candidate->kernel_thread && candidate->changed &&
           age >= candidate->mappings * REST_PER_MAPPING;
}

static void consider(struct search *search, const struct dirent *entry, uint64_t now) {
    pid_t pid = procfs_parse_id(entry->d_name);
    if (!pid)
        return;
    struct candidate *candidate = candidate_for(search, pid);
    candidate->listed = true;
    struct stat folder;
    if (candidate->watched || runner_holds(search->runner, &candidate->task) ||
        !needs_inspection(candidate, entry->d_ino, now) ||
        fstatat(search->node->procfs, entry->d_name, &folder, 0) != 0)
        return;
    candidate->task.owner = folder.st_uid;
    candidate->queued = true;
    runner_offer(search->runner, &candidate->task);
}

/* Frees those that were not listed since the last call, unless the runner holds them. */
static void forget_unlisted(struct search *search) {
    size_t kept = 0;
    for (size_t i = 0; i < search->count; i++) {
        struct candidate *candidate = search->candidates[i];
        if (candidate->listed || runner_holds(search->runner, &candidate->task)) {
            candidate->listed = false;
            search->candidates[kept++] = candidate;
        } else {
            free(candidate->identity);
            free(candidate);
        }
    }
    search->count = kept;
}

/* Whether the candidate's findings are current, and so may be used. */
static bool settle(struct search *search, struct candidate *candidate, uint64_t now) {
    if (candidate->queued && candidate->task.done) {
        candidate->changed = false;
        candidate->inspected = now;
    }
    candidate->queued = false;
    candidate->stuck = !candidate->watched && runner_holds(search->runner, &candidate->task);
    return !candidate->watched && !candidate->kernel_thread && !candidate->stuck;
}

struct search_result search_run(struct search *search, uint64_t now,
                                bool (*adopt)(void *context, const struct identity *identity),
                                void *context) {
    struct search_result result = {0};
    if (!search->folder)
        return result;
    rewinddir(search->folder);
    for (const struct dirent *entry; (entry = readdir(search->folder));)
        consider(search, entry, now);
    runner_run_round(search->runner);
    forget_unlisted(search);

    for (size_t i = 0; i < search->count; i++) {
        struct candidate *candidate = search->candidates[i];
        if (!settle(search, candidate, now))
            continue;
        result.hidden += candidate->hidden;
        struct identity *identity = candidate->identity;
        result.without_cgroup |= identity && identity->task;
        if (!has_runtime(candidate) || (search->node->jobs_only && !identity->job.id[0]))
            continue;
        identity->returning = candidate->watched_start == identity->stat.started + 1;
        candidate->watched = adopt(context, identity);
        if (candidate->watched)
            candidate->watched_start = identity->stat.started + 1;
        result.refused += !candidate->watched;
    }
    return result;
}

void search_list_jobs(struct search *search,
                      void (*note)(void *context, const struct identity *identity), void *context) {
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < search->count; i++) {
            const struct candidate *candidate = search->candidates[i];
            if (!candidate->kernel_thread && !candidate->stuck && candidate->identity &&
                candidate->identity->job.id[0] && has_runtime(candidate) == (pass == 0))
                note(context, candidate->identity);
        }
    }
}

static struct candidate *find_candidate(const struct search *search, pid_t pid) {
    size_t at = position_of(search, pid);
    return at < search->count && search->candidates[at]->pid == pid ? search->candidates[at] : NULL;
}

void search_review(struct search *search, pid_t pid) {
    struct candidate *candidate = find_candidate(search, pid);
    if (candidate)
        candidate->inode = 0;
}

void search_release(struct search *search, pid_t pid) {
    struct candidate *candidate = find_candidate(search, pid);
    if (!candidate || !candidate->watched)
        return;
    free(candidate->identity);
    candidate->identity = NULL;
    candidate->watched = false;
    candidate->inode = 0;
}

void search_free(struct search *search) {
    forget_unlisted(search);
    if (search->folder)
        closedir(search->folder);
    free(search->candidates);
    free(search);
}
