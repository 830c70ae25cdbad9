/* Reads a live process's runtime, without stopping it or writing to it.
 *
 * process_vm_readv names the process by its id, which could be reused, and the process could exec
 * a setuid program. So its open /proc folder is asked before and after each look whether it is
 * alive and whose it is, and the look is dropped if the answers differ. */
#include "plugins/openmp/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "plugins/openmp/futex.h"
#include "plugins/openmp/machine.h"

enum {
    MAX_FAILURES = 20, /* in a row, before the runtime counts as unrecognized */
    MAX_RESTARTS = 8,  /* of the back-off between searches */
    MAX_DOUBLINGS = 7,
    SEARCHES_AFTER_NEW_THREADS = 3,
    STACK_BUDGET = 700,            /* for a stack, static variables, and a few symbols */
    WORKER_STACK_READ = 64 * 1024, /* below a thread's control block */
};

#define FIRST_RETRY (PLUGIN_SECOND / 4)
#define NEGLIGIBLE_ERROR 0.01 /* below this, it is not worth asking where the threads run */

static struct probe *probe_of(struct remote *remote) {
    return (struct probe *)(void *)((char *)remote - offsetof(struct probe, memory));
}

/* glibc pushes a cleanup handler where a thread waits on a condition, a semaphore or a join, all
 * of which something outside the team may end. It pushes none for a lock. */
static enum sleep refine(struct remote *remote, const struct member *member, enum sleep sleep) {
    uint64_t handler = 0;
    if (sleep != SLEEP_FUTEX)
        return sleep;
    bool known = remote_read(remote, member->handle + PTHREAD_CLEANUP, &handler, sizeof handler);
    return known && !handler ? SLEEP_FUTEX : SLEEP_EVENT;
}

static enum sleep read_sleep(struct remote *remote, struct member *member) {
    if (member->quiet && member->sleep != SLEEP_NONE) /* it has not woken since it was last asked */
        return refine(remote, member, member->sleep);
    char text[128];
    procfs_read_thread(probe_of(remote)->folder, member->tid, "wchan", &member->wchan, text,
                       sizeof text);
    return refine(remote, member, procfs_parse_wchan(text));
}

static void read_maps(struct probe *probe) {
    maps_free(&probe->maps);
    int error = maps_read(&probe->maps, probe->folder);
    probe->memory.denied = error == EACCES || error == EPERM;
    probe->maps_read_at = probe->now;
    struct maps *maps = &probe->maps;
    if (probe->linked_runtime != RUNTIME_NONE && maps->program.base && maps->count < MAX_LIBRARIES)
        maps->libraries[maps->count++] =
            (struct library){probe->linked_runtime, maps->program.base, true};
}

static enum sleep examine_stack(struct probe *probe, const struct member *member) {
    if (probe->now - probe->maps_read_at >= probe->node->window)
        read_maps(probe);
    struct range stack = {member->handle - WORKER_STACK_READ, member->handle};
    size_t budget = probe->memory.remote.budget;
    probe->memory.remote.budget = STACK_BUDGET;
    bool future = futex_awaits_future(&probe->memory.remote, &probe->maps,
                                      member->tid == probe->memory.pid ? probe->maps.stack : stack);
    probe->memory.remote.budget = budget;
    return future ? SLEEP_EVENT : SLEEP_FUTEX;
}

/* Another user's `syscall` file takes CAP_DAC_READ_SEARCH to open. Without it, the stack gives a
 * guess. That costs far more, so it stands for a while even if the thread keeps waking. */
static void examine_afresh(struct probe *probe, struct member *member) {
    char text[256];
    member->examined.guessed =
        !procfs_read_thread(probe->folder, member->tid, "syscall", NULL, text, sizeof text);
    if (member->examined.guessed) {
        member->examined.sleep = examine_stack(probe, member);
        member->examined.valid_until = probe->now + probe->node->window / WINDOW_SLICES;
    } else {
        member->examined.sleep = futex_parse_syscall(text);
    }
}

static enum sleep examine(struct remote *remote, struct member *member) {
    struct probe *probe = probe_of(remote);
    bool asleep = member->quiet && member->sleep != SLEEP_NONE;
    if (asleep ? !member->examined.asleep : probe->now >= member->examined.valid_until) {
        examine_afresh(probe, member);
        member->examined.asleep = asleep && member->examined.sleep != SLEEP_NONE;
    }
    member->guessed = member->examined.guessed;
    return member->examined.sleep;
}

/* Thread ids in the job's memory are of its own PID namespace; the control block is of none. */
static uint64_t find_handle(struct remote *remote, pid_t tid) {
    void *list = NULL;
    size_t size = 0;
    if (syscall(SYS_get_robust_list, tid, &list, &size) != 0)
        return 0;
    uint64_t handle = (uintptr_t)list - PTHREAD_ROBUST_LIST;
    /* On x86-64 glibc's starts with its own address. On Arm only the list tells that it is glibc's,
     * by where a mutex has its futex. */
    bool is_glibcs = machine_thread_pointer()
                         ? (int64_t)remote_word(remote, (uintptr_t)list + sizeof list) == -32
                         : remote_word(remote, handle) == handle;
    return is_glibcs ? handle : 0;
}

static void find_handles(struct probe *probe) {
    struct snapshot *snapshot = &probe->reader.snapshot;
    probe->memory.remote.budget = snapshot->count;
    for (size_t i = 0; i < snapshot->count; i++)
        if (!snapshot->members[i].handle)
            snapshot->members[i].handle =
                find_handle(&probe->memory.remote, snapshot->members[i].tid);
}

static void refine_sleep(struct probe *probe, struct member *member, bool closely) {
    member->sleep = refine(&probe->memory.remote, member, member->sleep);
    if (closely && member->sleep == SLEEP_FUTEX)
        member->sleep = examine(&probe->memory.remote, member);
}

/* What the other threads wait for matters only if one of OpenMP's may be waiting for them. */
static void refine_sleeps(struct probe *probe) {
    struct snapshot *snapshot = &probe->reader.snapshot;
    struct member *end = snapshot->members + snapshot->count;
    bool waiting = snapshot->facts.tasking;
    probe->memory.remote.budget = snapshot->count;
    for (struct member *at = snapshot->members; at < end; at++) {
        if (at->enrolled && at->state != STATE_IDLE && at->state != STATE_BARRIER) {
            refine_sleep(probe, at, true);
            waiting |= at->sleep == SLEEP_FUTEX;
        }
    }
    for (struct member *at = snapshot->members; at < end; at++)
        if (!at->enrolled)
            refine_sleep(probe, at, waiting);
}

static bool displaces_a_thread(struct probe *probe) {
    const struct snapshot *snapshot = &probe->reader.snapshot;
    intrusion_add(&probe->intrusion, probe->node, sched_getcpu());
    for (const struct member *at = snapshot->members; at < snapshot->members + snapshot->count;
         at++) {
        char text[PROCFS_LINE];
        struct procfs_stat stat;
        if (at->enrolled && at->active &&
            procfs_read_thread(probe->folder, at->tid, "stat", NULL, text, sizeof text) &&
            procfs_parse_stat(text, &stat) &&
            intrusion_reaches(&probe->intrusion, probe->node, stat.cpu))
            return true;
    }
    return false;
}

static void weigh_intrusion(struct probe *probe) {
    struct snapshot *snapshot = &probe->reader.snapshot;
    bool active = false;
    for (size_t i = 0; i < snapshot->count; i++)
        active |= snapshot->members[i].enrolled && snapshot->members[i].active;
    if (!active) {
        intrusion_note_pace(&probe->pace, snapshot, probe->now);
        return;
    }
    double error =
        intrusion_error(&probe->intrusion, &probe->pace, snapshot, clock_now(), clock_cpu());
    if (error >= NEGLIGIBLE_ERROR && displaces_a_thread(probe))
        snapshot->facts.error = error;
}

static void attach(struct probe *probe) {
    read_maps(probe);
    probe->access = reader_attach(&probe->reader, &probe->memory.remote, &probe->maps);
    if (probe->memory.denied && !access_reads_memory(probe->access))
        probe->access = ACCESS_DENIED;
    else if (probe->access == ACCESS_NOT_STARTED && probe->was_read)
        probe->access = ACCESS_UNRECOGNIZED;
    unsigned doublings = probe->attempts < MAX_DOUBLINGS ? probe->attempts : MAX_DOUBLINGS;
    probe->retry_at = probe->now + (FIRST_RETRY << doublings);
    probe->attempts++;
    probe->searches_due -= probe->searches_due > 0;
}

static void watch_stack(struct probe *probe) {
    struct snapshot *snapshot = &probe->reader.snapshot;
    if (!probe->peer_wait.began) /* the stack may have grown, and MPI loaded more */
        read_maps(probe);
    for (struct member *at = snapshot->members; at < snapshot->members + snapshot->count; at++) {
        if (at->tid != probe->memory.pid)
            continue;
        probe->memory.remote.budget = STACK_BUDGET;
        enum sleep sleep = refine(&probe->memory.remote, at, at->sleep);
        peer_wait_look(&probe->peer_wait, &probe->memory.remote, &probe->maps, sleep, at->flat_out,
                       probe->now);
    }
}

static void look(struct probe *probe) {
    if ((!access_reads_memory(probe->access) || probe->searches_due) &&
        probe->now >= probe->retry_at)
        attach(probe);
    if (!access_reads_memory(probe->access))
        return;
    probe->sampled = reader_sample(&probe->reader, &probe->memory.remote);
    probe->failures = probe->sampled ? 0 : probe->failures + 1;
    if (probe->failures == MAX_FAILURES) {
        probe->access = ACCESS_UNRECOGNIZED;
        probe->failures = 0;
        reader_detach(&probe->reader);
    }
    probe->was_read |= probe->sampled;
    if (probe->sampled) {
        weigh_intrusion(probe);
        refine_sleeps(probe);
    }
}

static void sample(struct task *task) {
    struct probe *probe = (struct probe *)task;
    struct stat before, after;
    if (fstatat(probe->folder, "stat", &before, 0) != 0)
        return;
    find_handles(probe);
    look(probe);
    if (probe->watch_stack)
        watch_stack(probe);
    if (fstatat(probe->folder, "stat", &after, 0) != 0 || after.st_uid != before.st_uid ||
        after.st_gid != before.st_gid)
        probe->sampled = false;
}

struct probe *probe_new(const struct threads *threads) {
    struct probe *probe = memory_new(1, sizeof *probe);
    probe->task = (struct task){.run = sample, .owner = threads->identity.uid};
    probe->memory = live_open(threads->identity.pid);
    probe->memory.remote.sleep = read_sleep;
    probe->memory.remote.examine = examine;
    probe->node = threads->node;
    probe->access = threads->node->own_pids ? ACCESS_NOT_STARTED : ACCESS_NAMESPACE;
    probe->linked_runtime = threads->identity.linked_in ? threads->identity.runtime : RUNTIME_NONE;
    probe->folder = fcntl(threads->folder, F_DUPFD_CLOEXEC, 0);
    return probe;
}

/* Makes the members those threads, in the same order. Returns whether any came or went. */
static bool follow_threads(struct snapshot *snapshot, const struct threads *threads) {
    size_t kept = 0, next = 0;
    for (size_t i = 0; i < snapshot->count; i++) {
        struct member *member = &snapshot->members[i];
        while (next < threads->count && threads->list[next].tid < member->tid)
            next++;
        if (next < threads->count && threads->list[next].tid == member->tid)
            snapshot->members[kept++] = *member;
        else
            procfs_close(&member->wchan);
    }
    bool changed = kept != snapshot->count || kept != threads->count;
    snapshot->count = threads->count;
    snapshot->members = memory_grow(snapshot->members, &snapshot->capacity, snapshot->count,
                                    sizeof *snapshot->members);
    for (size_t i = threads->count; i-- > 0;) {
        const struct thread *thread = &threads->list[i];
        if (kept > 0 && snapshot->members[kept - 1].tid == thread->tid)
            snapshot->members[i] = snapshot->members[--kept];
        else
            snapshot->members[i] = (struct member){.tid = thread->tid, .wchan = -1};
        snapshot->members[i].flat_out = thread->flat_out;
        snapshot->members[i].active = thread->active;
        snapshot->members[i].sleep = thread->sleep;
        snapshot->members[i].quiet = thread->quiet;
        snapshot->members[i].guessed = false;
        snapshot->members[i].examined.asleep &= thread->quiet && thread->sleep != SLEEP_NONE;
    }
    return changed;
}

bool probe_prepare(struct probe *probe, const struct threads *threads,
                   const struct intrusion *intrusion) {
    probe->intrusion = *intrusion;
    intrusion_add(&probe->intrusion, probe->node, threads->sampler_cpu);
    if (!probe->watch_stack || threads->paused)
        peer_wait_reset(&probe->peer_wait);
    probe->sampled = false;
    probe->now = threads->now;
    if (probe->access == ACCESS_NAMESPACE || probe->access == ACCESS_ARCHITECTURE)
        return false;
    /* New threads are the sign that a runtime has started, so the search need not wait. */
    if (follow_threads(&probe->reader.snapshot, threads) && threads->count > 1 &&
        probe->attempts > 0) {
        probe->searches_due = SEARCHES_AFTER_NEW_THREADS;
        if (probe->restarts < MAX_RESTARTS) {
            probe->restarts++;
            probe->retry_at = probe->attempts = 0;
        }
    }
    return access_reads_memory(probe->access) || probe->now >= probe->retry_at ||
           probe->watch_stack;
}

void probe_free(struct probe *probe) {
    for (size_t i = 0; i < probe->reader.snapshot.count; i++)
        procfs_close(&probe->reader.snapshot.members[i].wchan);
    procfs_close(&probe->folder);
    peer_wait_reset(&probe->peer_wait);
    maps_free(&probe->maps);
    reader_free(&probe->reader);
    free(probe);
}
