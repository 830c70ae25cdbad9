/* Starts the server and the collectors, and starts them again when they end. It has one thread,
 * and reads nothing that came from a device, a job or the network. */
#include "daemon/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/launch.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/signals.h"
#include "daemon/child.h"
#include "daemon/message.h"
#include "daemon/privileges.h"
#include "daemon/server.h"
#include "daemon/service.h"

#define SIGTERM_TIMEOUT (PLUGIN_SECOND * 3 / 2)
#define SIGKILL_TIMEOUT (PLUGIN_SECOND / 4)

enum { RUNNING = -1 };

struct supervisor {
    const struct config *config;
    int listener, signals, channel;
    struct child *children; /* the collectors, and last the server */
    struct child *server;
    bool has_served;
    int status; /* RUNNING, or what to exit with */
};

static void fail_to_start(struct child *child) {
    char reason[128];
    snprintf(reason, sizeof reason, "could not be started: %m");
    child_failed(child, reason, clock_now());
}

static void start_collector(struct supervisor *supervisor, size_t index) {
    struct child *child = &supervisor->children[index];
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        fail_to_start(child);
        return;
    }
    char **command = config_command(supervisor->config, supervisor->config->enabled[index], "run");
    pid_t pid = launch_start(command, ends[1]);
    if (pid < 0)
        fail_to_start(child);
    else
        child_started(child, pid, clock_now());
    message_send(supervisor->channel, (struct message){MESSAGE_COLLECTOR, (uint32_t)index, pid},
                 ends[0]);
    config_free_command(command);
    close(ends[0]);
    close(ends[1]);
}

/* Returns true in the server, once it has finished. */
static bool start_server(struct supervisor *supervisor) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        fail_to_start(supervisor->server);
        return false;
    }
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        close(supervisor->signals);
        supervisor->status = server_run(supervisor->config, supervisor->listener, ends[1]);
        return true;
    }
    close(ends[1]);
    if (pid < 0) {
        fail_to_start(supervisor->server);
        close(ends[0]);
    } else {
        child_started(supervisor->server, pid, clock_now());
        supervisor->channel = ends[0];
    }
    return false;
}

static void close_channel(struct supervisor *supervisor) {
    if (supervisor->channel >= 0)
        close(supervisor->channel);
    supervisor->channel = -1;
}

static void server_ended(struct supervisor *supervisor, int status) {
    close_channel(supervisor);
    bool refused_to_start = !supervisor->has_served && WIFEXITED(status);
    if (supervisor->config->once || refused_to_start) {
        supervisor->status = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
        supervisor->server->pid = 0;
        return;
    }
    child_ended(supervisor->server, status, clock_now());
    /* They start afresh with the next server, which knows none of their rows. */
    for (struct child *child = supervisor->children; child < supervisor->server; child++) {
        child_kill(child);
        child->due = PLUGIN_FOREVER;
    }
}

static void reap(struct supervisor *supervisor) {
    int status = 0;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        for (struct child *child = supervisor->children; child <= supervisor->server; child++) {
            if (child->pid != pid)
                continue;
            kill(-pid, SIGKILL); /* what it forked */
            if (supervisor->status != RUNNING)
                child->pid = 0;
            else if (child == supervisor->server)
                server_ended(supervisor, status);
            else
                child_ended(child, status, clock_now());
        }
    }
}

/* It holds secrets, so the server's user may be unable to open it. */
static void send_snmp_file(const struct supervisor *supervisor) {
    const char *path = flags_text(supervisor->config->flags, "snmp.config.file", 0);
    if (!path || !*path || supervisor->channel < 0)
        return;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0) {
        log_error("--snmp.config.file=%s: %m", path);
        return;
    }
    message_send(supervisor->channel, (struct message){.type = MESSAGE_SNMP_FILE}, file);
    close(file);
}

/* The server reads --web.config.file again by itself. */
static void pass_on_hangup(const struct supervisor *supervisor) {
    log_info("SIGHUP: reading the files again");
    send_snmp_file(supervisor);
    for (const struct child *child = supervisor->children; child < supervisor->server; child++)
        if (child->pid > 0)
            kill(child->pid, SIGHUP);
}

static void take_signal(struct supervisor *supervisor) {
    struct signalfd_siginfo signal;
    if (read(supervisor->signals, &signal, sizeof signal) != sizeof signal)
        return;
    if (signal.ssi_signo == SIGCHLD)
        reap(supervisor);
    else if (signal.ssi_signo == SIGHUP && !supervisor->config->once)
        pass_on_hangup(supervisor);
    else if (supervisor->status == RUNNING)
        supervisor->status = supervisor->config->once ? EXIT_FAILURE : EXIT_SUCCESS;
}

static void take_message(struct supervisor *supervisor) {
    struct message message;
    if (!message_receive(supervisor->channel, &message, NULL)) {
        close_channel(supervisor);
    } else if (message.type == MESSAGE_SERVING) {
        supervisor->has_served = true;
        for (struct child *child = supervisor->children; child < supervisor->server; child++)
            child->due = child->pid ? child->due : 0;
        /* Not after their first rounds: a large fabric's outlasts systemd's timeout. */
        service_notify("READY=1");
    } else if (message.type == MESSAGE_ALIVE) {
        service_notify("WATCHDOG=1");
    } else if (message.type == MESSAGE_OVERDUE &&
               message.collector < supervisor->config->enabled_count) {
        struct child *child = &supervisor->children[message.collector];
        if (child->pid > 0 && child->pid == message.pid) {
            child_kill(child);
            child_failed(child, "stopped reporting, and was killed", clock_now());
        }
    }
}

static void wait_for_event(struct supervisor *supervisor, uint64_t deadline) {
    struct pollfd events[] = {{supervisor->signals, .events = POLLIN},
                              {supervisor->channel, .events = POLLIN}};
    if (poll(events, PLUGIN_COUNT(events), clock_timeout(deadline)) <= 0)
        return;
    if (events[1].revents)
        take_message(supervisor);
    if (events[0].revents)
        take_signal(supervisor);
}

/* Returns true in the server, once it has finished. */
static bool supervise(struct supervisor *supervisor) {
    while (supervisor->status == RUNNING) {
        uint64_t deadline = PLUGIN_FOREVER;
        for (struct child *child = supervisor->children; child <= supervisor->server; child++) {
            if (child_is_due(child, clock_now())) {
                if (child != supervisor->server)
                    start_collector(supervisor, (size_t)(child - supervisor->children));
                else if (start_server(supervisor))
                    return true;
            }
            deadline = child->due < deadline ? child->due : deadline;
        }
        wait_for_event(supervisor, deadline);
    }
    return false;
}

static void end_children(struct supervisor *supervisor, int signal, uint64_t timeout) {
    for (struct child *child = supervisor->children; child <= supervisor->server; child++)
        child_signal(child, signal);
    uint64_t deadline = clock_now() + timeout;
    for (struct child *child = supervisor->children; child <= supervisor->server; child++)
        while (child->pid && clock_now() < deadline)
            wait_for_event(supervisor, deadline);
}

static int watch_signals(void) {
    sigset_t watched = signals_stop_or_reload();
    sigaddset(&watched, SIGCHLD);
    sigprocmask(SIG_BLOCK, &watched, NULL);
    return signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
}

int supervisor_run(const struct config *config, int listener) {
    if (!privileges_limit(config))
        return EXIT_FAILURE;
    struct supervisor supervisor = {config, listener, watch_signals(), .channel = -1,
                                    .status = RUNNING};
    if (supervisor.signals < 0) {
        log_error("cannot watch for signals: %m");
        return EXIT_FAILURE;
    }
    supervisor.children = memory_new(config->enabled_count + 1, sizeof *supervisor.children);
    for (size_t i = 0; i < config->enabled_count; i++)
        supervisor.children[i] = (struct child){"collector ", config->enabled[i]->name,
                                                .once = config->once, .due = PLUGIN_FOREVER};
    supervisor.server = &supervisor.children[config->enabled_count];
    *supervisor.server = (struct child){"the ", "server", .once = config->once};

    if (!supervise(&supervisor)) {
        service_notify("STOPPING=1");
        end_children(&supervisor, SIGTERM, SIGTERM_TIMEOUT);
        end_children(&supervisor, SIGKILL, SIGKILL_TIMEOUT);
    }
    free(supervisor.children);
    return supervisor.status;
}
