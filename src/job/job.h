/* Names the batch job or pod that a cgroup belongs to. */
#ifndef JOB_JOB_H
#define JOB_JOB_H

#include <stdbool.h>
#include <stddef.h>

enum { JOB_ID_SIZE = 128 };

struct job {
    char id[JOB_ID_SIZE]; /* printable; "" outside any job */
    size_t length;        /* how much of the path is the job's own cgroup */
    bool pod;
    bool external; /* the path is of Slurm's step for logins, which is bound to no CPUs */
};

#define JOB_SLURM_STEP_DAEMON "slurmstepd"

/* Both may be called from any thread. */
struct job job_of_path(const char *path);

/* `text` is all of /proc/PID/cgroup. The first line that names a job decides. */
struct job job_of_process(const char *text);

/* Whether a process in a job's cgroup was put there by the scheduler, and is none of its work. */
bool job_is_helper(const struct job *job, const char *command);

#endif
