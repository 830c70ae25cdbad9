/* What the openmp plugin serves. SNMP column numbers are never reused. */
#include "plugins/openmp/catalogue.h"

#define NANOSECONDS 9

/* A rate of seconds per second is a number of CPUs or threads. */
#define MEAN(column, descriptor, unit, text)                                                       \
    {                                                                                              \
        .help = (text), .snmp_column = (column), .snmp_name = (descriptor),                        \
        .snmp_units = "thousandths of a " unit, .snmp_scale = 1000                                 \
    }

#define INFO(label, column, descriptor, text)                                                      \
    {                                                                                              \
        .name = (label), .type = PLUGIN_TEXT, .meaning = (text), .value = {                        \
            .metric = "omp_info",                                                                  \
            .help = "Who runs the job, on which OpenMP runtime, and how it is being read.",        \
            .snmp_column = (column),                                                               \
            .snmp_name = (descriptor)                                                              \
        }                                                                                          \
    }

#define GAUGE(label, column, descriptor, text)                                                     \
    {                                                                                              \
        .name = (label), .type = PLUGIN_GAUGE, .value = {                                          \
            .metric = "omp_" label,                                                                \
            .help = (text),                                                                        \
            .snmp_column = (column),                                                               \
            .snmp_name = (descriptor)                                                              \
        }                                                                                          \
    }

#define STATE(label, column, descriptor, text)                                                     \
    {                                                                                              \
        .name = label "_seconds", .type = PLUGIN_COUNTER, .decimals = NANOSECONDS,                 \
        .meaning = "Thread time spent " text ".",                                                  \
        .value = {.metric = "omp_thread_seconds_total",                                            \
                  .help = "Time that OpenMP threads spent in each state, estimated by sampling.",  \
                  .labels = "state=\"" label "\"",                                                 \
                  .snmp_column = (column),                                                         \
                  .snmp_name = descriptor "Time",                                                  \
                  .snmp_units = "nanoseconds"},                                                    \
        .rate =                                                                                    \
            MEAN((column) + 1, descriptor "Threads", "thread", "Mean number of threads " text ".") \
    }

#define CONDITION(label, column, descriptor, wrong, remedy)                                        \
    {                                                                                              \
        .name = (label), .type = PLUGIN_CONDITION, .severity = PLUGIN_NOTICE, .meaning = (wrong),  \
        .advice = (remedy), .value = {                                                             \
            .metric = "omp_condition",                                                             \
            .help = "1 once the condition has held for a window; absent if it cannot be judged.",  \
            .labels = "condition=\"" label "\"",                                                   \
            .snmp_column = (column),                                                               \
            .snmp_name = (descriptor)                                                              \
        }                                                                                          \
    }

static const struct plugin_column job_columns[JOB_COLUMN_COUNT] = {
    [JOB_SUBJECT] = {.name = "subject",
                     .type = PLUGIN_TEXT,
                     .options = PLUGIN_SUBJECT,
                     .value = {.help = "The job in words.",
                               .snmp_column = 20,
                               .snmp_name = "Description"}},
    [JOB_USER] = INFO("user", 21, "User", "The owner's name, or else the numeric user id."),
    [JOB_RUNTIME] = INFO("runtime", 22, "Runtime", "libomp, libgomp or libiomp5."),
    [JOB_SOURCE] = INFO("source", 23, "Source",
                        "proc, memory or debug_table: the least that any process is read by."),
    [JOB_FALLBACK] =
        {.name = "reason",
         .type = PLUGIN_TEXT,
         .value = {.metric = "omp_fallback_info",
                   .help = "Why the runtime's memory is not read: not_started, "
                           "unrecognized, static, denied, blocked, architecture or namespace.",
                   .snmp_column = 24,
                   .snmp_name = "FallbackReason"}},

    [JOB_PROCESSES] = GAUGE("processes", 30, "Processes",
                            "Processes that have an OpenMP runtime loaded; 0 once the job ended."),
    [JOB_STOPPED] = GAUGE("stopped_processes", 39, "StoppedProcesses",
                          "Those of them that a signal, a debugger or a freezer has stopped."),
    [JOB_THREADS] = GAUGE("threads", 31, "Threads", "Threads of those processes, OpenMP's or not."),
    [JOB_TEAM_SIZE] = GAUGE("team_size", 32, "TeamSize",
                            "Threads in the largest current or latest outermost team."),
    [JOB_ALLOWED_CPUS] = GAUGE("allowed_cpus", 33, "AllowedCpus",
                               "CPUs on which at least one of the threads may run."),
    [JOB_TASKS_PENDING] = GAUGE("tasks_pending", 34, "TasksPending",
                                "OpenMP tasks that are ready and wait in a queue for a thread."),

    [JOB_LAST_PROGRESS] =
        {.name = "last_progress_timestamp_seconds",
         .type = PLUGIN_GAUGE,
         .value = {.metric = "omp_last_progress_timestamp_seconds",
                   .help = "When a process was last seen to pass a parallel region or a barrier.",
                   .snmp_column = 35,
                   .snmp_name = "LastProgress",
                   .snmp_units = "seconds since 1970"}},

    [JOB_CPU] = {.name = "cpu_seconds",
                 .type = PLUGIN_COUNTER,
                 .decimals = NANOSECONDS,
                 .value = {.metric = "omp_cpu_seconds_total",
                           .help = "CPU time of the processes, spinning included.",
                           .snmp_column = 40,
                           .snmp_name = "CpuTime",
                           .snmp_units = "nanoseconds"},
                 .rate = MEAN(41, "CpusBusy", "CPU", "Mean number of CPUs in use.")},
    [JOB_RUNQUEUE_WAIT] = {.name = "runqueue_wait_seconds",
                           .type = PLUGIN_COUNTER,
                           .decimals = NANOSECONDS,
                           .value = {.metric = "omp_runqueue_wait_seconds_total",
                                     .help = "Time that threads were ready, and waited for a CPU.",
                                     .snmp_column = 42,
                                     .snmp_name = "RunqueueWaitTime",
                                     .snmp_units = "nanoseconds"},
                           .rate = MEAN(43, "RunqueueThreads", "thread",
                                        "Mean number of threads that wait for a CPU.")},
    [JOB_THROTTLED] = {.name = "throttled_seconds",
                       .type = PLUGIN_COUNTER,
                       .decimals = NANOSECONDS,
                       .value = {.metric = "omp_throttled_seconds_total",
                                 .help = "Time for which the cgroup's CPU quota held the job back, "
                                         "summed over CPUs.",
                                 .snmp_column = 44,
                                 .snmp_name = "ThrottledTime",
                                 .snmp_units = "nanoseconds"}},
    [JOB_REGIONS] = {.name = "parallel_regions",
                     .type = PLUGIN_COUNTER,
                     .value = {.metric = "omp_parallel_regions_total",
                               .help = "Outermost parallel regions of two or more threads.",
                               .snmp_column = 46,
                               .snmp_name = "ParallelRegions"},
                     .rate = {.help = "Parallel regions per second.",
                              .snmp_column = 47,
                              .snmp_name = "ParallelRegionRate",
                              .snmp_units = "thousandths per second",
                              .snmp_scale = 1000}},
    [JOB_BARRIERS] = {.name = "barriers",
                      .type = PLUGIN_COUNTER,
                      .value = {.metric = "omp_barriers_total",
                                .help = "Barriers passed inside those regions, not counting the "
                                        "one that ends each. Absent on libgomp.",
                                .snmp_column = 48,
                                .snmp_name = "Barriers"}},

    [JOB_FIRST_STATE + STATE_WORK] = STATE("work", 60, "Work", "at work in a parallel region"),
    [JOB_FIRST_STATE + STATE_SERIAL] = STATE("serial", 62, "Serial", "in serial code"),
    [JOB_FIRST_STATE + STATE_BARRIER] = STATE("barrier", 64, "Barrier", "waiting at a barrier"),
    [JOB_FIRST_STATE + STATE_TASKWAIT] = STATE("taskwait", 66, "Taskwait", "waiting for tasks"),
    [JOB_FIRST_STATE + STATE_LOCK] = STATE("lock", 68, "Lock", "waiting for a lock"),
    [JOB_FIRST_STATE + STATE_IDLE] = STATE("idle", 70, "Idle", "idle between regions"),
    [JOB_FIRST_STATE + STATE_UNKNOWN] =
        STATE("unknown", 72, "Unknown", "either at work or spinning at a barrier"),

    [JOB_FIRST_CONDITION + CONDITION_DEADLOCKED] = CONDITION(
        "deadlocked", 80, "Deadlocked",
        "every OpenMP thread waits for another, so the job will never finish, however busy its "
        "CPUs look",
        "Save its stacks for the owner (hcactl job stacks --pid=PID), then cancel the job. The "
        "node is not at fault."),
    [JOB_FIRST_CONDITION + CONDITION_STALLED] = CONDITION(
        "stalled", 81, "Stalled",
        "no thread has done any work, and the job is not waiting for input",
        "See what its threads sleep on (ps -L -o tid,stat,wchan:30 -p PID). State D points to a "
        "file system or a device; otherwise tell the owner."),
    [JOB_FIRST_CONDITION + CONDITION_NO_PROGRESS] =
        CONDITION("no_progress", 88, "NoProgress",
                  "the job's ranks on this node all wait for other ranks, have passed no parallel "
                  "region for far longer than ever before, and nothing moves on the node's ports",
                  "See where they wait (hcactl job stacks), on the job's other nodes too: the rank "
                  "that differs may be at work, or be the cause."),
    [JOB_FIRST_CONDITION + CONDITION_IMBALANCED] = CONDITION(
        "imbalanced", 82, "Imbalanced",
        "threads spend over a quarter of their time at barriers, waiting for slower ones",
        "Not urgent. Tell the owner that the work is split unevenly: schedule(dynamic) or fewer "
        "threads may help."),
    [JOB_FIRST_CONDITION + CONDITION_LOCK_CONTENDED] = CONDITION(
        "lock_contended", 83, "LockContended",
        "threads spend over a quarter of their time waiting for locks or critical sections",
        "Not urgent. Tell the owner that more threads will not help: a reduction, atomics or finer "
        "locks may."),
    [JOB_FIRST_CONDITION + CONDITION_OVERSUBSCRIBED] =
        CONDITION("oversubscribed", 84, "Oversubscribed",
                  "the job has more busy threads than it was given CPUs",
                  "Have the owner set OMP_NUM_THREADS to the CPUs of one rank, or ask for more "
                  "(--cpus-per-task in Slurm)."),
    [JOB_FIRST_CONDITION + CONDITION_MISBOUND] = CONDITION(
        "misbound", 85, "Misbound",
        "busy threads are pinned to the same CPU while others that the job was given stay free",
        "See the pinning (taskset -acp PID), then check the launcher's binding (srun --cpu-bind, "
        "mpirun --bind-to), OMP_PLACES and OMP_PROC_BIND."),
    [JOB_FIRST_CONDITION + CONDITION_UNDERUSED] = CONDITION(
        "underused", 86, "Underused",
        "the job is computing, but on no more than about half of the cores that it was given",
        "Not urgent. Have the owner check OMP_NUM_THREADS and look for a long serial phase, or ask "
        "for fewer CPUs."),
    [JOB_FIRST_CONDITION + CONDITION_THROTTLED] = CONDITION(
        "throttled", 87, "Throttled", "the CPU quota of the job's cgroup keeps pausing it",
        "Raise the limit (cpu.max, or a pod's limits.cpu), or lower OMP_NUM_THREADS to match it."),
};

static const struct plugin_column allocation_columns[ALLOCATION_COLUMN_COUNT] = {
    [ALLOCATION_CPUS] =
        GAUGE("job_allocated_cpus", 20, "Cpus",
              "CPUs in the batch job's cpuset, or else in its processes' affinities."),
    [ALLOCATION_CPU_TIME] = {.name = "cpu_seconds",
                             .type = PLUGIN_COUNTER,
                             .decimals = NANOSECONDS,
                             .value = {.metric = "omp_job_cpu_seconds_total",
                                       .help = "CPU time of the batch job's whole cgroup.",
                                       .snmp_column = 21,
                                       .snmp_name = "CpuTime",
                                       .snmp_units = "nanoseconds"},
                             .rate = MEAN(22, "CpusBusy", "CPU", "Mean number of CPUs in use.")},
};

static const struct plugin_column node_columns[NODE_COLUMN_COUNT] = {
    [NODE_REFUSED] = GAUGE("refused_processes", 20, "RefusedProcesses",
                           "OpenMP processes that are not watched, because there are too many."),
    [NODE_HIDDEN] = GAUGE("hidden_processes", 21, "HiddenProcesses",
                          "Processes that may use OpenMP, which the collector may not look into."),
};

static const struct plugin_column batch_columns[BATCH_COLUMN_COUNT] = {
    [BATCH_USER] = {.name = "user",
                    .type = PLUGIN_TEXT,
                    .meaning = "The owner's name, or else the numeric user id.",
                    .value = {.metric = "hca_job_info",
                              .help =
                                  "A batch job or pod on this node, whether it uses OpenMP or not.",
                              .snmp_column = 20,
                              .snmp_name = "User"}},
    [BATCH_PROCESSES] = {.name = "processes",
                         .type = PLUGIN_GAUGE,
                         .value = {.help = "Processes in the job's cgroup.",
                                   .snmp_column = 21,
                                   .snmp_name = "Processes"}},
    [BATCH_STARTED] = {.name = "start_timestamp_seconds",
                       .type = PLUGIN_GAUGE,
                       .value = {.metric = "hca_job_start_timestamp_seconds",
                                 .help =
                                     "When the oldest process that was seen in the job started.",
                                 .snmp_column = 22,
                                 .snmp_name = "Started",
                                 .snmp_units = "seconds since 1970"}},
    /* For the server's ledger, by the samples' clock: the start, and the latest search. */
    [BATCH_STARTED_AT] = {.name = "started_at", .type = PLUGIN_GAUGE, .options = PLUGIN_INPUT},
    [BATCH_SEEN_AT] = {.name = "seen_at", .type = PLUGIN_GAUGE, .options = PLUGIN_INPUT},
};

const struct plugin_table openmp_tables[TABLE_COUNT] = {
    [TABLE_JOB] = {.name = "job",
                   .help = "OpenMP jobs: all of a batch job's processes with one command, or one "
                           "process outside any job.",
                   .snmp_name = "ompJob",
                   .snmp_arc = 1,
                   .max_rows = 2 * MAX_ROWS, /* a full table may be replaced in one batch */
                   .history = true,
                   .keys = {{"job_id", "Id", .help = "The batch job or pod; empty outside any."},
                            {"pid", "Pid", .help = "The process; empty in a batch job."},
                            {"command", "Command", .help = "The program's name, as ps shows it."}},
                   .columns = job_columns,
                   .column_count = JOB_COLUMN_COUNT},
    [TABLE_ALLOCATION] = {.name = "allocation",
                          .help = "What each batch job that uses OpenMP was given, and has used.",
                          .snmp_name = "ompAllocation",
                          .snmp_arc = 2,
                          .max_rows = 2 * MAX_ROWS,
                          .keys = {{"job_id", "JobId", .help = "The batch job or pod."}},
                          .columns = allocation_columns,
                          .column_count = ALLOCATION_COLUMN_COUNT},
    [TABLE_NODE] = {.name = "node",
                    .help = "What the OpenMP collector leaves out on this node.",
                    .snmp_name = "ompNode",
                    .snmp_arc = 3,
                    .columns = node_columns,
                    .column_count = NODE_COLUMN_COUNT},
    [TABLE_BATCH_JOB] = {.name = "batch_job",
                         .help = "Every batch job and pod on this node.",
                         .snmp_name = "ompBatchJob",
                         .snmp_arc = 4,
                         .max_rows = 2 * MAX_BATCH_JOBS,
                         .keys = {{"job_id", "Id", .help = "The batch job or pod."}},
                         .columns = batch_columns,
                         .column_count = BATCH_COLUMN_COUNT},
};
