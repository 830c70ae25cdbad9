/* What every part of the plugin knows of the node. */
#include "plugins/openmp/node.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "common/clock.h"
#include "plugins/openmp/procfs.h"

static bool shows_own_pids(int procfs) {
    char self[16] = "";
    return readlinkat(procfs, "self", self, sizeof self - 1) > 0 &&
           procfs_parse_id(self) == getpid();
}

static bool has_capability(unsigned capability) {
    char text[PROCFS_PAGE];
    procfs_read(AT_FDCWD, "/proc/self/status", text, sizeof text);
    return strtoull(procfs_field(text, "CapEff:"), NULL, 16) >> capability & 1;
}

static void read_cores(struct node *node) {
    for (size_t cpu = 0; cpu < MAX_CPUS; cpu++)
        node->core_of[cpu] = (uint16_t)cpu;
    struct cpus online = {0}, siblings;
    node_read_online(node, &online);
    for (size_t cpu = cpus_next(&online, 0); cpu < MAX_CPUS; cpu = cpus_next(&online, cpu + 1)) {
        char path[96], text[PROCFS_LINE];
        snprintf(path, sizeof path, "devices/system/cpu/cpu%zu/topology/thread_siblings_list", cpu);
        if (procfs_read(node->sysfs, path, text, sizeof text) && cpus_parse(&siblings, text))
            node->core_of[cpu] = (uint16_t)cpus_next(&siblings, 0);
    }
}

uint64_t node_uptime(void) {
    struct timespec time;
    clock_gettime(CLOCK_BOOTTIME, &time);
    return clock_from_timespec(time);
}

uint64_t node_date(uint64_t after_boot) {
    return (clock_wall() - node_uptime() + after_boot) / PLUGIN_SECOND;
}

void node_open(struct node *node, const struct plugin_host *host) {
    *node = (struct node){
        .host = host,
        .procfs = open(host->procfs, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
        .sysfs = open(host->sysfs, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
        .may_trace = has_capability(CAP_SYS_PTRACE),
        .may_read = has_capability(CAP_DAC_READ_SEARCH),
        .opened = node_uptime(),
        .window = (uint64_t)(host->number("collector.openmp.window") * (double)PLUGIN_SECOND),
        .jobs_only = host->number("collector.openmp.jobs-only") != 0,
        .anonymous = host->number("collector.openmp.anonymous") != 0,
    };
    /* Each process needs two, and half of all may go to threads' files. */
    size_t affordable = (size_t)getdtablesize() / 5;
    node->max_processes = affordable < MAX_PROCESSES ? affordable : MAX_PROCESSES;
    node->own_pids = shows_own_pids(node->procfs);
    read_cores(node);
}

void node_close(struct node *node) {
    procfs_close(&node->procfs);
    procfs_close(&node->sysfs);
}

bool node_read_online(const struct node *node, struct cpus *online) {
    char text[PROCFS_LINE];
    procfs_read(node->sysfs, "devices/system/cpu/online", text, sizeof text);
    return cpus_parse(online, text);
}

size_t node_count_cores(const struct node *node, const struct cpus *cpus) {
    struct cpus cores = {0};
    for (size_t cpu = cpus_next(cpus, 0); cpu < MAX_CPUS; cpu = cpus_next(cpus, cpu + 1))
        cpus_add(&cores, node->core_of[cpu]);
    return cpus_count(&cores);
}
