/* Who a process is: its program, its owner and its job. */
#include "plugins/openmp/identity.h"

#include <pwd.h>
#include <string.h>

enum { MAX_ANCESTORS = 16 };

static void name_user(struct identity *identity) {
    struct passwd entry, *found = NULL;
    char strings[4096];
    if (getpwuid_r(identity->uid, &entry, strings, sizeof strings, &found) == 0 && found)
        snprintf(identity->user, sizeof identity->user, "%s", found->pw_name);
    else
        snprintf(identity->user, sizeof identity->user, "%u", identity->uid);
}

static pid_t find_slurm_task(const struct node *node, pid_t pid, pid_t parent) {
    for (size_t step = 0; parent > 1 && step < MAX_ANCESTORS; step++) {
        char path[32], text[PROCFS_LINE];
        struct procfs_stat stat;
        snprintf(path, sizeof path, "%d/stat", parent);
        if (!procfs_read(node->procfs, path, text, sizeof text) || !procfs_parse_stat(text, &stat))
            break;
        if (strcmp(stat.command, JOB_SLURM_STEP_DAEMON) == 0)
            return pid;
        pid = parent;
        parent = stat.parent;
    }
    return 0;
}

bool identity_read(struct identity *identity, const struct node *node, int process) {
    char text[PROCFS_PAGE];
    uint64_t uid = 0;
    procfs_read(process, "cgroup", text, sizeof text);
    identity->job = job_of_process(text);
    if ((identity->runtime == RUNTIME_NONE && !identity->job.id[0]) ||
        !procfs_read(process, "stat", text, sizeof text) ||
        !procfs_parse_stat(text, &identity->stat) ||
        !procfs_read(process, "status", text, sizeof text) ||
        procfs_parse_numbers(procfs_field(text, "Uid:"), &uid, 1) != 1)
        return false;
    identity->uid = (uid_t)uid;
    if (!identity->job.id[0])
        identity->task = find_slurm_task(node, identity->pid, identity->stat.parent);
    if (!node->anonymous)
        name_user(identity);
    else if (identity->runtime != RUNTIME_NONE) /* the others' commands are never shown */
        identity->stat.command[0] = '\0';
    return true;
}
