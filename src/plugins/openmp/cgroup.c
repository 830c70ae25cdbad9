/* What a process's cgroups say: its batch job, the CPUs that it was given, and its CPU quota. */
#include "plugins/openmp/cgroup.h"

#include <stdio.h>
#include <string.h>

#include "common/text.h"
#include "plugins/openmp/procfs.h"

static const char *const controller_names[CONTROLLER_COUNT] = {
    [CONTROLLER_CPUSET] = "cpuset",
    [CONTROLLER_CPU] = "cpu",
    [CONTROLLER_CPUACCT] = "cpuacct",
    [CONTROLLER_FREEZER] = "freezer",
};

static bool lists(const char *list, const char *name) {
    while (*list != ':') {
        size_t length = strcspn(list, ",:");
        if (length == strlen(name) && memcmp(list, name, length) == 0)
            return true;
        list += length + (list[length] == ',');
    }
    return false;
}

/* A line is "NUMBER:CONTROLLERS:PATH". Version 2's lists none, and has those that no other does. */
static void parse_line(struct cgroups *cgroups, const char *line, const char *end) {
    const char *list = memchr(line, ':', (size_t)(end - line));
    const char *path = list ? memchr(list + 1, ':', (size_t)(end - list - 1)) : NULL;
    if (!path || path[1] != '/')
        return;
    struct cgroup_place place = {.version = path == list + 1 ? 2 : 1};
    int length = (int)(end - path - 1);
    snprintf(place.path, sizeof place.path, "%.*s", length == 1 ? 0 : length, path + 1);
    place.job_length = job_of_path(place.path).length;
    /* A path that climbs is outside this cgroup namespace, where its files cannot be reached. */
    if (length >= CGROUP_PATH_SIZE || strstr(place.path, "/.."))
        return;
    for (; place.controller < CONTROLLER_COUNT; place.controller++) {
        struct cgroup_place *slot = &cgroups->places[place.controller];
        if (place.version == 2 ? !slot->version
                               : lists(list + 1, controller_names[place.controller]))
            *slot = place;
    }
}

void cgroup_parse(struct cgroups *cgroups, const char *text) {
    *cgroups = (struct cgroups){.job = job_of_process(text)};
    while (*text) {
        const char *end = strchrnul(text, '\n');
        parse_line(cgroups, text, end);
        text = end + (*end != '\0');
    }
}

/* Reads a file of the cgroup that the first `length` bytes of the place's path name. */
static bool read_file(int sysfs, const struct cgroup_place *place, size_t length, const char *name,
                      char text[static PROCFS_LINE]) {
    char path[CGROUP_PATH_SIZE + 64];
    snprintf(path, sizeof path, "fs/cgroup/%s%.*s/%s",
             place->version == 1 ? controller_names[place->controller] : ".", (int)length,
             place->path, name);
    return place->version && procfs_read(sysfs, path, text, PROCFS_LINE);
}

static uint64_t read_number(int sysfs, const struct cgroup_place *place, size_t length,
                            const char *name) {
    char text[PROCFS_LINE];
    uint64_t number = 0;
    if (read_file(sysfs, place, length, name, text))
        procfs_parse_numbers(text, &number, 1);
    return number;
}

/* Steps `length` to the parent cgroup; false at the root. */
static bool climb(const struct cgroup_place *place, size_t *length) {
    const char *slash = memrchr(place->path, '/', *length);
    if (slash)
        *length = (size_t)(slash - place->path);
    return slash != NULL;
}

bool cgroup_read_cpus(int sysfs, const struct cgroups *cgroups, struct cpus *cpus) {
    const struct cgroup_place *place = &cgroups->places[CONTROLLER_CPUSET];
    const char *name = place->version == 1 ? "cpuset.effective_cpus" : "cpuset.cpus.effective";
    /* A pod is given no CPUs itself: each of its containers is. */
    size_t length =
        place->job_length && !cgroups->job.pod ? place->job_length : strlen(place->path);
    char text[PROCFS_LINE];
    do {
        if (read_file(sysfs, place, length, name, text))
            return strlen(text) < sizeof text - 1 && cpus_parse(cpus, text);
    } while (climb(place, &length));
    return false;
}

/* Under version 2, Slurm enables the controller even if it sets no CPUs. */
bool cgroup_confines_job(int sysfs, const struct cgroups *cgroups) {
    const struct cgroup_place *place = &cgroups->places[CONTROLLER_CPUSET];
    char text[PROCFS_LINE];
    if (!place->job_length || place->version == 1)
        return place->job_length > 0;
    if (read_file(sysfs, place, place->job_length, "cpuset.cpus", text))
        return text[0] && text[0] != '\n';
    return read_file(sysfs, place, place->job_length, "cpuset.cpus.effective", text);
}

/* In CPUs; 0 for none, which is written "max" or -1. */
static double read_limit(int sysfs, const struct cgroup_place *place, size_t length) {
    uint64_t limit[2] = {0}; /* microseconds in each period, and the period */
    char text[PROCFS_LINE];
    if (place->version == 2 && read_file(sysfs, place, length, "cpu.max", text))
        procfs_parse_numbers(text, limit, 2);
    if (place->version == 1)
        limit[0] = read_number(sysfs, place, length, "cpu.cfs_quota_us");
    if (place->version == 1 && limit[0])
        limit[1] = read_number(sysfs, place, length, "cpu.cfs_period_us");
    return limit[1] ? (double)limit[0] / (double)limit[1] : 0;
}

static bool parse_field(const char *text, const char *key, uint64_t unit, uint64_t *number) {
    if (procfs_parse_numbers(procfs_field(text, key), number, 1) != 1)
        return false;
    *number *= unit;
    return true;
}

struct quota cgroup_read_quota(int sysfs, const struct cgroups *cgroups) {
    const struct cgroup_place *place = &cgroups->places[CONTROLLER_CPU];
    struct quota quota = {0};
    size_t length = strlen(place->path), tightest = length;
    do {
        double cpus = read_limit(sysfs, place, length);
        if (cpus > 0 && (quota.cpus == 0 || cpus < quota.cpus)) {
            quota.cpus = cpus;
            tightest = length;
        }
    } while (climb(place, &length));

    char text[PROCFS_LINE];
    if (quota.cpus == 0) { /* truly none, provided that the cgroup can be seen at all */
        quota.known = read_file(sysfs, place, tightest, "cgroup.clone_children", text) ||
                      read_file(sysfs, place, tightest, "cgroup.controllers", text);
        return quota;
    }
    quota.identity = text_hash(place->path, tightest);
    quota.known = read_file(sysfs, place, tightest, "cpu.stat", text) &&
                  parse_field(text, "nr_periods", 1, &quota.periods) &&
                  parse_field(text, "nr_throttled", 1, &quota.throttled_periods) &&
                  (parse_field(text, "throttled_usec", 1000, &quota.throttled_time) ||
                   parse_field(text, "throttled_time", 1, &quota.throttled_time));
    return quota;
}

bool cgroup_read_job_time(int sysfs, const struct cgroup_place *cpuacct, uint64_t *nanoseconds) {
    char text[PROCFS_LINE];
    const char *name = cpuacct->version == 1 ? "cpuacct.usage" : "cpu.stat";
    if (!cpuacct->job_length || !read_file(sysfs, cpuacct, cpuacct->job_length, name, text))
        return false;
    return cpuacct->version == 1 ? procfs_parse_numbers(text, nanoseconds, 1) == 1
                                 : parse_field(text, "usage_usec", 1000, nanoseconds);
}

bool cgroup_frozen(int sysfs, const struct cgroups *cgroups) {
    const struct cgroup_place *place = &cgroups->places[CONTROLLER_FREEZER];
    char text[PROCFS_LINE];
    return place->version == 1 &&
           read_file(sysfs, place, strlen(place->path), "freezer.state", text) && text[0] == 'F';
}
