/* What every part of the plugin knows of the node. It never changes, so any thread may read it. */
#ifndef OPENMP_NODE_H
#define OPENMP_NODE_H

#include "plugin.h"
#include "plugins/openmp/cpus.h"

enum { MAX_PROCESSES = 4096 };

struct node {
    const struct plugin_host *host;
    int procfs, sysfs; /* open folders, or -1 */
    bool own_pids;     /* procfs shows this PID namespace, so its ids mean the same to a syscall */
    bool may_trace;    /* it has CAP_SYS_PTRACE */
    bool may_read;     /* it has CAP_DAC_READ_SEARCH */
    uint64_t opened;   /* nanoseconds after boot */

    uint64_t window;
    size_t max_processes; /* fewer than MAX_PROCESSES if descriptors are few */
    bool jobs_only, anonymous;
    uint16_t core_of[MAX_CPUS]; /* the lowest CPU that shares each one's core */
};

void node_open(struct node *node, const struct plugin_host *host);
void node_close(struct node *node);

/* In nanoseconds, by the clock that dates a process's start. */
uint64_t node_uptime(void);

/* The wall clock's time, in whole seconds, at some nanoseconds after boot. */
uint64_t node_date(uint64_t after_boot);

bool node_read_online(const struct node *node, struct cpus *online);
size_t node_count_cores(const struct node *node, const struct cpus *cpus);

#endif
