/* One supervised process, and when to start it again. */
#include "daemon/child.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "common/log.h"

#define FIRST_WAIT (PLUGIN_SECOND / 4)
#define STEADY (60 * PLUGIN_SECOND)

enum { MOST_DOUBLINGS = 7 };

bool child_is_due(struct child *child, uint64_t now) {
    if (now < child->due)
        return false;
    child->due = PLUGIN_FOREVER;
    if (child->pid) {
        log_info("%s%s runs steadily again", child->kind, child->name);
        child->failures = 0;
    }
    return !child->pid;
}

void child_started(struct child *child, pid_t pid, uint64_t now) {
    child->pid = pid;
    child->due = child->failures ? now + STEADY : PLUGIN_FOREVER;
}

void child_failed(struct child *child, const char *reason, uint64_t now) {
    log_line(child->failures ? PLUGIN_DEBUG : PLUGIN_ERROR, "%s%s %s%s", child->kind, child->name,
             reason, child->once ? "" : "; it is started again, less often while it keeps failing");
    unsigned doublings = child->failures < MOST_DOUBLINGS ? child->failures : MOST_DOUBLINGS;
    child->pid = 0;
    child->due = child->once ? PLUGIN_FOREVER : now + (FIRST_WAIT << doublings);
    child->failures++;
}

void child_ended(struct child *child, int wait_status, uint64_t now) {
    if (child->once && wait_status == 0) {
        child->pid = 0;
        return;
    }
    char reason[128];
    if (WIFSIGNALED(wait_status))
        snprintf(reason, sizeof reason, "ended on signal %d (%s)", WTERMSIG(wait_status),
                 strsignal(WTERMSIG(wait_status)));
    else
        snprintf(reason, sizeof reason, "exited with status %d", WEXITSTATUS(wait_status));
    child_failed(child, reason, now);
}

void child_signal(const struct child *child, int signal) {
    if (child->pid > 0) {
        kill(child->pid, signal);
        kill(-child->pid, signal); /* a collector leads a group, with what it forked */
    }
}

void child_kill(struct child *child) {
    child_signal(child, SIGKILL);
    child->pid = 0;
}
