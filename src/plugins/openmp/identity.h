/* Who a process is: its program, its owner and its job. */
#ifndef OPENMP_IDENTITY_H
#define OPENMP_IDENTITY_H

#include "job/job.h"
#include "plugins/openmp/maps.h"
#include "plugins/openmp/node.h"
#include "plugins/openmp/procfs.h"

enum { USER_SIZE = 64 };

/* A process as it was found. If any of this changes, it is released and found again. */
struct identity {
    pid_t pid;
    uid_t uid;
    enum runtime runtime; /* RUNTIME_NONE for a job's other processes */
    bool linked_in;       /* the runtime is part of the program */
    struct procfs_stat stat;
    char user[USER_SIZE];
    struct job job;
    pid_t task;     /* under a Slurm that makes no cgroups: the ancestor that slurmstepd started */
    bool returning; /* it was watched before, so its past has been counted */
};

/* Fills in the rest, given `pid` and `runtime`. False if the process has ended, or has neither a
 * runtime nor a job. `process` is its open folder. */
bool identity_read(struct identity *identity, const struct node *node, int process);

#endif
