/* Names the batch job or pod that a cgroup belongs to. The environment would be the job's to set.
 */
#include "job/job.h"

#include <limits.h>
#include <pthread.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "plugin.h"

/* Each pattern ends with the job's own cgroup. Batch systems come first: they may run in a pod. */
static const struct scheduler {
    const char *pattern;
    size_t id_group;
    bool pod;
} schedulers[] = {
    {"/slurm(_[^/]+)?/uid_[0-9]+/job_([0-9]+)", 2, false},
    {"[/_]slurmstepd\\.scope/job_([0-9]+)", 1, false},
    {"[/_]slurmstepd\\.scope/(s[0-9A-Z]{12,13})", 1, false}, /* a SLUID, from Slurm 26.05 */
    {"/(pbs_jobs|pbspro)\\.service/job(id|s)/([0-9][^/]*)", 3, false},
    {"/(pbspro|torque)/([0-9][^/]*)", 2, false},
    {"/kubepods(/[a-z]+)?/pod([0-9a-f-]{32,36})", 2, true},
    {"[/-]kubepods(-[a-z]+)?-pod([0-9a-f_]{32,36})\\.slice", 2, true},
};

static regex_t patterns[PLUGIN_COUNT(schedulers)];

static void compile_patterns(void) {
    for (size_t i = 0; i < PLUGIN_COUNT(schedulers); i++)
        if (regcomp(&patterns[i], schedulers[i].pattern, REG_EXTENDED) != 0)
            abort();
}

static struct job match(const char *path, size_t index) {
    const struct scheduler *scheduler = &schedulers[index];
    regmatch_t groups[4];
    if (regexec(&patterns[index], path, PLUGIN_COUNT(groups), groups, 0) != 0 ||
        (path[groups[0].rm_eo] != '\0' && path[groups[0].rm_eo] != '/'))
        return (struct job){0};

    struct job job = {.length = (size_t)groups[0].rm_eo, .pod = scheduler->pod};
    job.external = strncmp(path + job.length, "/step_extern", strlen("/step_extern")) == 0;
    regmatch_t id = groups[scheduler->id_group];
    char raw[JOB_ID_SIZE];
    snprintf(raw, sizeof raw, "%.*s", (int)(id.rm_eo - id.rm_so), path + id.rm_so);
    for (char *at = raw; job.pod && (at = strchr(at, '_'));)
        *at = '-'; /* as kubectl shows the pod's UID */
    text_printable(job.id, sizeof job.id, raw);
    return job;
}

struct job job_of_path(const char *path) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct job job = {0};
    /* Below user.slice, users name cgroups themselves, and could pose as another's job. */
    if (strlen(path) <= 1 || strncmp(path, "/user.slice/", strlen("/user.slice/")) == 0)
        return job;
    pthread_once(&once, compile_patterns);
    for (size_t i = 0; i < PLUGIN_COUNT(schedulers) && !job.length; i++)
        job = match(path, i);
    return job;
}

bool job_is_helper(const struct job *job, const char *command) {
    return job->external || strcmp(command, JOB_SLURM_STEP_DAEMON) == 0;
}

struct job job_of_process(const char *text) {
    struct job job = {0};
    while (*text && !job.length) {
        const char *end = strchrnul(text, '\n');
        const char *slash = memchr(text, '/', (size_t)(end - text));
        char path[PATH_MAX] = "";
        if (slash)
            snprintf(path, sizeof path, "%.*s", (int)(end - slash), slash);
        job = job_of_path(path);
        text = end + (*end != '\0');
    }
    return job;
}
