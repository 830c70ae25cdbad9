/* The openmp plugin: when to search for jobs, sample them and publish them. */
#include "plugin.h"

#include <stdlib.h>

#include "common/memory.h"
#include "plugins/openmp/publish.h"

#define SEARCH_INTERVAL (3 * PLUGIN_SECOND)
#define SEARCH_GRACE                                                                               \
    (PLUGIN_SECOND / 2) /* how long a search waits, to share a sample's wake-up                    \
                         */
#define PATIENCE (PLUGIN_SECOND / 2)

enum { SAMPLES_PER_WINDOW = 100 };

struct watch {
    struct node node;
    struct rows rows;
    struct search_result left_out;
    uint64_t search_due, publication_due, slice_due, sample_due;
    unsigned short seed[3];
    bool told_hidden, told_denied, told_namespace, told_cgroups, told_jobs, told_futexes, refusing;
};

static const struct plugin_flag flags[] = {
    {.name = "collector.openmp.window",
     .type = PLUGIN_FLAG_DURATION,
     .fallback = "60s",
     .minimum = 1,
     .maximum = 86400,
     .help = "How long a condition must hold. About 100 samples are taken in it."},
    {.name = "collector.openmp.jobs-only",
     .type = PLUGIN_FLAG_SWITCH,
     .fallback = "false",
     .help = "Leave out processes outside batch jobs and pods."},
    {.name = "collector.openmp.anonymous",
     .type = PLUGIN_FLAG_SWITCH,
     .fallback = "false",
     .help = "Leave the labels user and command blank."},
};

static uint64_t longer(uint64_t left, uint64_t right) {
    return left > right ? left : right;
}

static void *open_watch(const struct plugin_host *host) {
    struct watch *watch = memory_new(1, sizeof *watch);
    node_open(&watch->node, host);
    watch->rows.node = &watch->node;
    watch->rows.runner = runner_new_serial(PATIENCE);
    watch->rows.search = search_new(&watch->node, watch->rows.runner);
    watch->rows.batch = (struct batch){
        .node = &watch->node, .runner = watch->rows.runner, .search = watch->rows.search};
    watch->rows.ports = ports_new(&watch->node);
    memcpy(watch->seed, &watch->node.opened, sizeof watch->seed);
    return watch;
}

static void tell_once(const struct watch *watch, bool *told, bool holds, const char *message) {
    if (holds && !*told)
        watch->node.host->log(PLUGIN_WARN, "%s", message);
    *told |= holds;
}

static void tell_limits(struct watch *watch) {
    const struct plugin_host *host = watch->node.host;
    bool denied = false;
    for (const struct row *row = watch->rows.first; row; row = row->next)
        denied |= row->access == ACCESS_DENIED;
    tell_once(watch, &watch->told_cgroups, watch->left_out.without_cgroup,
              "Slurm runs jobs without cgroups here, so they have no job_id, hca_job_info or job "
              "report, their ranks are not compared with each other, and none is found underused "
              "(set ProctrackType=proctrack/cgroup)");
    tell_once(watch, &watch->told_jobs, watch->rows.batch.full,
              "too many batch jobs: hca_job_info leaves some out");
    tell_once(
        watch, &watch->told_hidden, watch->left_out.hidden > 0 && !watch->node.may_trace,
        "may not look into other users' processes, so OpenMP jobs among them are missed (give the "
        "collector CAP_SYS_PTRACE, as starting the exporter as root does)");
    tell_once(watch, &watch->told_futexes, watch->node.may_trace && !watch->node.may_read,
              "may not see whether other users' threads wait with a timeout, so their deadlocks on "
              "mutexes and on libgomp's locks are missed (give the collector CAP_DAC_READ_SEARCH)");
    tell_once(watch, &watch->told_denied, denied,
              "may not read some jobs' memory, so their thread states and deadlocks are missed "
              "(check CAP_SYS_PTRACE and kernel.yama.ptrace_scope)");
    tell_once(watch, &watch->told_namespace, watch->rows.first && !watch->node.own_pids,
              "--path.procfs shows another PID namespace, so jobs' thread states and deadlocks are "
              "missed (run the exporter in the host's)");
    if (watch->left_out.refused > 0 && !watch->refusing)
        host->log(
            PLUGIN_WARN,
            "leaving out %zu processes: the limits are %d rows and %zu processes, and half of "
            "each for one user",
            watch->left_out.refused, MAX_ROWS, watch->node.max_processes);
    else if (watch->left_out.refused == 0 && watch->refusing)
        host->log(PLUGIN_INFO, "no longer leaving out any process");
    watch->refusing = watch->left_out.refused > 0;
}

/* A fixed period could fall in step with a job's loop, and always see it at the same point. */
static uint64_t next_sample(struct watch *watch, uint64_t now) {
    double period = (double)watch->node.window / SAMPLES_PER_WINDOW;
    uint64_t next = now + (uint64_t)(period * (0.5 + erand48(watch->seed)));
    uint64_t latest = watch->search_due + SEARCH_GRACE;
    return next < latest ? next : latest;
}

static void sample(struct watch *watch, uint64_t now) {
    uint64_t slice = watch->node.window / WINDOW_SLICES;
    bool slice_ends = watch->slice_due && now >= watch->slice_due;
    if (slice_ends || !watch->slice_due)
        watch->slice_due = now + slice;
    rows_sample(&watch->rows, now, slice_ends);
    if (watch->rows.process_count == 0)
        watch->slice_due = 0;
}

static uint64_t collect(void *state) {
    struct watch *watch = state;
    const struct plugin_host *host = watch->node.host;
    uint64_t search_interval = longer(SEARCH_INTERVAL, host->interval);
    rows_wake(&watch->rows, watch->sample_due ? watch->sample_due : host->now());
    size_t before = watch->rows.process_count;
    if (host->now() >= watch->search_due) {
        watch->search_due = host->next_tick(search_interval);
        watch->left_out = rows_search(&watch->rows, host->now());
    }
    uint64_t now = host->now();
    bool grew = watch->rows.process_count != before;
    sample(watch, now);
    if (grew || now >= watch->publication_due || watch->rows.process_count == 0) {
        watch->publication_due = host->next_tick(host->interval);
        rows_expire(&watch->rows, now);
        bool seldom = watch->rows.process_count == 0 ||
                      watch->node.window / SAMPLES_PER_WINDOW > host->interval;
        publish_all(&watch->rows, &watch->left_out, now, seldom ? search_interval : 0);
        tell_limits(watch);
    }
    watch->sample_due = watch->rows.process_count > 0 ? next_sample(watch, now) : watch->search_due;
    return watch->sample_due;
}

static void close_watch(void *state) {
    struct watch *watch = state;
    rows_free(&watch->rows);
    ports_free(watch->rows.ports, watch->rows.runner);
    search_free(watch->rows.search);
    if (!runner_stop(watch->rows.runner))
        return; /* a read that is stuck may yet return, and look at the node */
    runner_free(watch->rows.runner);
    node_close(&watch->node);
    free(watch);
}

const struct plugin hca_exporter_plugin = {
    PLUGIN_ABI,
    .name = "openmp",
    .help = "The health of OpenMP jobs, read from /proc and from their runtimes' memory.",
    .snmp_arc = 3,
    .enabled = true,
    .needs = PLUGIN_NEEDS_PTRACE,
    .timeout_seconds = 30,
    .tables = openmp_tables,
    .table_count = TABLE_COUNT,
    .flags = flags,
    .flag_count = PLUGIN_COUNT(flags),
    .open = open_watch,
    .collect = collect,
    .close = close_watch,
};
