/* Takes one process's stacks in a child, since libdw reads files that the job chose. */
#include "jobctl/capture.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "jobctl/modules.h"
#include "jobctl/process.h"
#include "jobctl/unwind.h"

static json_t *refusal(const char *problem) {
    return json_pack("{ss}", "problem", problem);
}

static json_t *describe_thread(const struct unwound_thread *thread, Dwfl *modules, json_t *known) {
    json_t *result = json_pack("{si sf}", "tid", thread->tid, "pause_seconds",
                               (double)thread->pause / (double)PLUGIN_SECOND);
    json_t *frames = json_array();
    for (size_t i = 0; i < thread->depth; i++)
        json_array_append_new(frames, modules_name_frame(modules, thread->addresses[i], known));
    json_object_set_new(result, "frames", frames);
    if (!thread->depth)
        json_object_set_new(result, "problem", process_text(thread->problem));
    return result;
}

static json_t *describe_threads(pid_t pid, json_t *known) {
    struct unwound process = unwind_process(pid);
    Dwfl *modules =
        process.problem ? NULL : modules_open(pid, MODULES_WITH_DEBUG_FILES, &process.problem);
    json_t *result = modules ? json_pack("{s[]}", "threads") : refusal(process.problem);
    for (size_t i = 0; modules && i < process.count; i++)
        json_array_append_new(json_object_get(result, "threads"),
                              describe_thread(&process.threads[i], modules, known));
    dwfl_end(modules);
    free(process.threads);
    return result;
}

/* Root opens files as the job's owner: NFS may squash root, and the job may name anyone's file. */
static void run_child(pid_t pid, json_t *known, int answer) {
    char *folder = memory_format("/proc/%d", pid);
    struct stat owner;
    if (geteuid() == 0 && stat(folder, &owner) == 0) {
        setfsgid(owner.st_gid);
        setfsuid(owner.st_uid);
    }
    free(folder);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setsid(); /* so that Ctrl-Z cannot stop it while it has a thread paused */
    FILE *out = memory_check(fdopen(answer, "w"));
    json_dumpf(describe_threads(pid, known), out, JSON_COMPACT);
    _exit(fclose(out) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void learn_frames(const json_t *result, json_t *known) {
    const json_t *threads = json_object_get(result, "threads");
    for (size_t i = 0; i < json_array_size(threads); i++) {
        const json_t *frames = json_object_get(json_array_get(threads, i), "frames");
        for (size_t at = 0; at < json_array_size(frames); at++) {
            json_t *frame = json_array_get(frames, at);
            json_object_set(known, json_string_value(json_object_get(frame, "place")), frame);
        }
    }
}

json_t *capture_process(pid_t pid, json_t *known, uint64_t timeout) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return refusal("no socket could be made for its reader");
    struct timespec limit = clock_to_timespec(timeout);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO,
               &(struct timeval){limit.tv_sec, limit.tv_nsec / 1000}, sizeof(struct timeval));
    pid_t child = fork();
    if (child == 0)
        run_child(pid, known, ends[1]);
    close(ends[1]);
    FILE *in = memory_check(fdopen(ends[0], "r"));
    json_t *result = json_loadf(in, 0, NULL);
    bool late = ferror(in);
    fclose(in);
    if (child > 0) {
        kill(child, SIGKILL);
        waitpid(child, NULL, late ? WNOHANG : 0); /* it may hang on a file system */
    }
    learn_frames(result, known);
    return result ? result
                  : refusal(late ? "reading it took longer than --timeout" : "its reader failed");
}
