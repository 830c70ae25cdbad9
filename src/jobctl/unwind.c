/* Unwinds a live process's threads, pausing each for no longer than that takes.
 *
 * libdw would attach with PTRACE_ATTACH, whose SIGSTOP outlives a tracer that is killed.
 * PTRACE_SEIZE sends no signal, and the kernel lets the thread go on when its tracer ends. */
#include "jobctl/unwind.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "jobctl/modules.h"
#include "jobctl/process.h"

#define STOP_PATIENCE (2 * PLUGIN_SECOND)

enum { POLL_MICROSECONDS = 50 };

struct attempt {
    Dwfl *modules;
    pid_t pid;
    struct unwound_thread *thread;
};

static int add_frame(Dwfl_Frame *frame, void *context) {
    struct unwound_thread *thread = context;
    Dwarf_Addr address = 0;
    bool exact = false;
    if (!dwfl_frame_pc(frame, &address, &exact))
        return DWARF_CB_ABORT;
    thread->addresses[thread->depth++] = exact ? address : address - 1;
    return thread->depth < UNWIND_MAX_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* WNOWAIT leaves a signal that the thread stopped for in place, so it is not lost if we die. */
static bool await_stop(pid_t tid, siginfo_t *stop) {
    for (uint64_t deadline = clock_now() + STOP_PATIENCE; clock_now() < deadline;) {
        stop->si_pid = 0;
        if (waitid(P_PID, (id_t)tid, stop, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) != 0)
            return false;
        if (stop->si_pid)
            return stop->si_code == CLD_TRAPPED;
        usleep(POLL_MICROSECONDS);
    }
    return false;
}

/* A thread of its own, whose end releases even a tracee that has not stopped yet. */
static void *trace(void *context) {
    const struct attempt *attempt = context;
    struct unwound_thread *thread = attempt->thread;
    siginfo_t stop;
    if (ptrace(PTRACE_SEIZE, thread->tid, NULL, NULL) != 0) {
        snprintf(thread->problem, sizeof thread->problem, "cannot be paused: %m%s",
                 errno == EPERM ? " (a debugger has it, or kernel.yama.ptrace_scope forbids it)"
                                : "");
        return NULL;
    }
    uint64_t began = clock_now();
    if (ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL) != 0 || !await_stop(thread->tid, &stop)) {
        strcpy(thread->problem, "did not pause: it has ended, is frozen, or gets no CPU");
        return NULL;
    }
    dwfl_getthread_frames(attempt->modules, thread->tid, add_frame, thread);
    uintptr_t pending_signal = stop.si_status >> 8 ? 0 : (uintptr_t)stop.si_status;
    ptrace(PTRACE_DETACH, thread->tid, NULL, (void *)pending_signal);
    thread->pause = clock_now() - began;
    if (!thread->depth)
        snprintf(thread->problem, sizeof thread->problem, "cannot be unwound: %s", dwfl_errmsg(-1));
    return NULL;
}

static void unwind_thread(struct attempt attempt) {
    struct unwound_thread *thread = attempt.thread;
    if (process_thread_state(attempt.pid, thread->tid) == 'D') { /* it could not stop */
        char *channel = process_read(thread->tid, "wchan", NULL);
        snprintf(thread->problem, sizeof thread->problem,
                 "sleeps uninterruptibly in the kernel, in %s", channel);
        free(channel);
        return;
    }
    pthread_t tracer;
    if (pthread_create(&tracer, NULL, trace, &attempt) == 0)
        pthread_join(tracer, NULL);
    else
        strcpy(thread->problem, "cannot be paused: no thread could be started for that");
}

static void list_threads(struct unwound *process) {
    char *path = memory_format("/proc/%d/task", process->pid);
    DIR *folder = opendir(path);
    free(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (tid <= 0 || process_thread_state(process->pid, tid) == 'Z')
            continue;
        if (process->count == UNWIND_MAX_THREADS) {
            process->problem = "it has over 4096 threads";
            break;
        }
        process->threads = memory_grow(process->threads, &process->capacity, process->count + 1,
                                       sizeof *process->threads);
        process->threads[process->count++] = (struct unwound_thread){.tid = tid};
    }
    if (folder)
        closedir(folder);
}

/* So that no file is opened while a thread is paused. */
static int load_frame_tables(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr start,
                             void *context) {
    (void)data, (void)name, (void)start, (void)context;
    Dwarf_Addr bias = 0;
    dwfl_module_eh_cfi(module, &bias);
    return DWARF_CB_OK;
}

struct unwound unwind_process(pid_t pid) {
    struct unwound process = {.pid = pid};
    Dwfl *modules = modules_open(pid, MODULES_WITHOUT_DEBUG_FILES, &process.problem);
    if (!modules)
        return process;
    dwfl_getmodules(modules, load_frame_tables, NULL, 0);
    list_threads(&process);
    if (!process.problem && (!process.count || dwfl_linux_proc_attach(modules, pid, true) != 0))
        process.problem = "it has ended, or is of a kind that libdw cannot unwind";
    for (size_t i = 0; !process.problem && i < process.count; i++)
        unwind_thread((struct attempt){modules, pid, &process.threads[i]});
    dwfl_end(modules);
    return process;
}
