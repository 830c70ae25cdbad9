/* What a process's cgroups say: its batch job, the CPUs that it was given, and its CPU quota. */
#ifndef OPENMP_CGROUP_H
#define OPENMP_CGROUP_H

#include "job/job.h"
#include "plugins/openmp/cpus.h"

enum { CGROUP_PATH_SIZE = 512 };

enum controller {
    CONTROLLER_CPUSET,
    CONTROLLER_CPU,
    CONTROLLER_CPUACCT,
    CONTROLLER_FREEZER,
    CONTROLLER_COUNT,
};

/* A cgroup in one controller's hierarchy. */
struct cgroup_place {
    char path[CGROUP_PATH_SIZE]; /* "" for the root */
    size_t job_length;           /* how much of the path is the job's own cgroup; 0 if none is */
    enum controller controller;
    unsigned version; /* 1 or 2; 0 if the place is unknown */
};

struct cgroups {
    struct job job;
    struct cgroup_place places[CONTROLLER_COUNT];
};

/* The tightest quota on a cgroup or above it. */
struct quota {
    bool known;
    double cpus;       /* 0 if there is none */
    uint32_t identity; /* tells one cgroup's from another's */
    uint64_t periods, throttled_periods, throttled_time;
};

/* Reads the text of /proc/PID/cgroup. */
void cgroup_parse(struct cgroups *cgroups, const char *text);

/* `sysfs` is the open folder that holds fs/cgroup. */
bool cgroup_read_cpus(int sysfs, const struct cgroups *cgroups, struct cpus *cpus);
/* Whether the job has a cpuset of its own. */
bool cgroup_confines_job(int sysfs, const struct cgroups *cgroups);
struct quota cgroup_read_quota(int sysfs, const struct cgroups *cgroups);
bool cgroup_read_job_time(int sysfs, const struct cgroup_place *cpuacct, uint64_t *nanoseconds);

/* Only version 1 needs asking: it shows frozen threads in state D, as if they hung. */
bool cgroup_frozen(int sysfs, const struct cgroups *cgroups);

#endif
