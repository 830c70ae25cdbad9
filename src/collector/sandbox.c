/* Takes from a collector all that its plugin does not need. It keeps the user that started the
 * daemon, who may own the umad devices, and which the server's user cannot signal or trace. Root
 * owns most files and is trusted by most services even without capabilities, so root gets less. */
#include "collector/sandbox.h"

#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "collector/confine.h"
#include "collector/sandbox_filter.h"
#include "common/log.h"

static int is_simulator(struct dl_phdr_info *library, size_t size, void *context) {
    (void)size, (void)context;
    return strstr(library->dlpi_name, "/libumad2sim.so") != NULL;
}

static unsigned grants_for(unsigned needs) {
    unsigned grants = needs & (PLUGIN_NEEDS_UMAD | PLUGIN_NEEDS_PTRACE | PLUGIN_NEEDS_CHILDREN);
    /* Root gets no Unix stream sockets, over which systemd or D-Bus would do anything for it. The
     * exception is a collector that reads jobs: naming their users takes a stream to sssd or
     * nscd. */
    if (geteuid() != 0 || needs & PLUGIN_NEEDS_PTRACE)
        grants |= SANDBOX_UNIX_STREAMS;
    /* ibsim's preloaded shim keeps a sysfs of its own in the working folder. */
    if (needs & PLUGIN_NEEDS_UMAD && dl_iterate_phdr(is_simulator, NULL))
        grants |= SANDBOX_SIMULATOR;
    return grants | (CONFINE_SPARES_PTRACE ? SANDBOX_LEAK_CHECK : 0);
}

static bool confine_paths(unsigned grants) {
    /* A process under Landlock can trace none outside it, so this one could read no job. Its system
     * call filter keeps it from writing files instead. */
    if (grants & PLUGIN_NEEDS_PTRACE)
        return true;
    struct confine_exception exceptions[2];
    size_t count = 0;
    if (grants & PLUGIN_NEEDS_UMAD)
        exceptions[count++] =
            (struct confine_exception){geteuid() == 0 ? "/dev/infiniband" : "/dev", CONFINE_WRITE};
    if (grants & SANDBOX_SIMULATOR)
        exceptions[count++] = (struct confine_exception){".", CONFINE_WRITE | CONFINE_CHANGE};
    return confine_files(CONFINE_EXECUTE | CONFINE_WRITE | CONFINE_CHANGE, exceptions, count);
}

static int watch_devices(void) {
    int watch = inotify_init1(IN_CLOEXEC);
    if (watch >= 0)
        inotify_add_watch(watch, "/dev", IN_CREATE);
    return watch;
}

/* Landlock's exception holds for the folder /dev/infiniband itself, not for its name. Reloading the
 * drivers makes a new folder, which only a new process can be allowed into. */
static void *restart_for_new_devices(void *context) {
    _Alignas(struct inotify_event) char events[4096];
    for (ssize_t length; (length = read((int)(intptr_t)context, events, sizeof events)) > 0;) {
        for (const char *next = events; next < events + length;) {
            const struct inotify_event *event = (const struct inotify_event *)next;
            if (event->len && strcmp(event->name, "infiniband") == 0) {
                log_info("/dev/infiniband is new; starting afresh to be allowed into it");
                kill(getpid(), SIGTERM);
                return NULL;
            }
            next += sizeof *event + event->len;
        }
    }
    return NULL;
}

static bool drop_capabilities(bool reads_memory) {
    /* A core dump would hold what was read from other users' jobs. */
    if (reads_memory && (geteuid() == 0 || cap_get_ambient(CAP_SYS_PTRACE) > 0))
        prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
    /* What a thread waits for is in a file of /proc that only its owner may read. */
    return confine_capabilities(
        reads_memory ? CONFINE_BIT(CAP_SYS_PTRACE) | CONFINE_BIT(CAP_DAC_READ_SEARCH) : 0);
}

bool sandbox_enter(unsigned needs) {
    unsigned grants = grants_for(needs);
    bool bound_to_folder = geteuid() == 0 && needs & PLUGIN_NEEDS_UMAD;
    int watch = bound_to_folder ? watch_devices() : -1;
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        !drop_capabilities(needs & PLUGIN_NEEDS_PTRACE) || !confine_paths(grants) ||
        !sandbox_filter_load(grants)) {
        log_error("cannot enter the sandbox: %m");
        return false;
    }
    pthread_t watcher;
    if (watch >= 0 &&
        pthread_create(&watcher, NULL, restart_for_new_devices, (void *)(intptr_t)watch) == 0)
        pthread_detach(watcher);
    return true;
}
