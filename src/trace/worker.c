/* Summarises an archive in a child process. Down a pipe, the child sends a byte from 0 to 100 now
 * and then, which is its progress, and at last the JSON, which begins with a higher one. */
#include "trace/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/buffer.h"
#include "common/clock.h"
#include "common/memory.h"
#include "plugin.h"
#include "trace/summary.h"

#define POLL_TIME (PLUGIN_SECOND / 10)
#define REPORT_INTERVAL (PLUGIN_SECOND / 20)
#define MEMORY_LIMIT (UINT64_C(2) << 30)

enum {
    CHILD_PIPE = 3,
    BACKGROUND_NICENESS = 10,
    READ_SIZE = 1 << 16,
    ALL_DONE = 100,
    DYING_MILLISECONDS = 5000
};

struct worker {
    pid_t pid; /* 0 once it is reaped */
    int pipe;
    int error; /* why it could not start */
    uint64_t patience, silence;
    unsigned percent;
    struct buffer json;
};

static void report_progress(double share) {
    static uint64_t next;
    if (clock_now() < next)
        return;
    next = clock_now() + REPORT_INTERVAL;
    uint8_t percent = share < 1 ? (uint8_t)(share * ALL_DONE) : ALL_DONE;
    if (write(CHILD_PIPE, &percent, 1) < 0)
        _exit(1);
}

/* On top of what is mapped already, which under a sanitizer is terabytes. */
static void limit_memory(void) {
    char pages[32] = "";
    int statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (statm >= 0 && read(statm, pages, sizeof pages - 1) < 0)
        pages[0] = '\0';
    if (statm >= 0)
        close(statm);
    rlim_t bytes = strtoul(pages, NULL, 10) * (unsigned)getpagesize() + MEMORY_LIMIT;
    setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

/* If jansson were refused memory, it would leave a part of the summary out. */
static void *allocate(size_t size) {
    return memory_new(size, 1);
}

static _Noreturn void work(const char *anchor, int pipe, pid_t parent, bool background) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent || dup2(pipe, CHILD_PIPE) < 0)
        _exit(1);
    closefrom(CHILD_PIPE + 1);
    limit_memory();
    json_set_alloc_funcs(allocate, free);
    if (background)
        setpriority(PRIO_PROCESS, 0, BACKGROUND_NICENESS);
    json_t *result = summary_read(anchor, report_progress);
    FILE *out = fdopen(CHILD_PIPE, "w");
    _exit(!out || json_dumpf(result, out, JSON_COMPACT) != 0 || fflush(out) != 0);
}

struct worker *worker_start(const char *anchor, uint64_t patience, bool background) {
    struct worker *worker = memory_new(1, sizeof *worker);
    *worker = (struct worker){.pipe = -1, .patience = patience};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        worker->error = errno;
        return worker;
    }
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0)
        work(anchor, ends[1], parent, background);
    if (child < 0)
        worker->error = errno;
    else
        worker->pid = child;
    worker->pipe = ends[0];
    close(ends[1]);
    return worker;
}

static int reap(struct worker *worker) {
    int status = 0;
    while (waitpid(worker->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    worker->pid = 0;
    return status;
}

static json_t *refusal(char *problem) {
    json_t *result = summary_refusal(problem);
    free(problem);
    return result;
}

static json_t *result_of(struct worker *worker) {
    int status = reap(worker);
    json_t *result = json_loads(buffer_text(&worker->json), 0, NULL);
    if (result)
        return result;
    if (WIFSIGNALED(status))
        return refusal(memory_format("its reader was ended (%s): the archive is damaged, or its "
                                     "definitions need more than 2 GiB of memory",
                                     strsignal(WTERMSIG(status))));
    return summary_refusal("its reader ended without a result");
}

/* Returns false when the child has closed the pipe. */
static bool receive(struct worker *worker) {
    uint8_t bytes[READ_SIZE];
    ssize_t count = read(worker->pipe, bytes, sizeof bytes);
    if (count <= 0)
        return count < 0 && errno == EINTR;
    ssize_t at = 0;
    while (worker->json.length == 0 && at < count && bytes[at] <= ALL_DONE)
        worker->percent = bytes[at++];
    buffer_append(&worker->json, bytes + at, (size_t)(count - at));
    return true;
}

json_t *worker_poll(struct worker *worker) {
    if (worker->error)
        return refusal(memory_format("cannot start its reader: %s", strerror(worker->error)));
    /* Silence is counted in polls, so that time spent suspended by ^Z is not held against it. */
    worker->silence += POLL_TIME;
    uint64_t deadline = clock_now() + POLL_TIME;
    struct pollfd readable = {.fd = worker->pipe, .events = POLLIN};
    while (clock_now() < deadline) {
        if (poll(&readable, 1, clock_timeout(deadline)) <= 0)
            continue;
        worker->silence = 0;
        if (!receive(worker))
            return result_of(worker);
    }
    if (worker->silence < worker->patience)
        return NULL;
    return refusal(memory_format("reading made no progress for %g s; is its file system stuck?",
                                 (double)worker->patience / PLUGIN_SECOND));
}

unsigned worker_percent(const struct worker *worker) {
    return worker->percent;
}

void worker_free(struct worker *worker) {
    /* A child that a file system holds cannot die yet, and is not waited for. */
    struct pollfd closed = {.fd = worker->pipe};
    if (worker->pid && kill(worker->pid, SIGKILL) == 0 && poll(&closed, 1, DYING_MILLISECONDS) > 0)
        reap(worker);
    if (worker->pipe >= 0)
        close(worker->pipe);
    buffer_free(&worker->json);
    free(worker);
}
