/* Lets the unprivileged server read again the TLS files that it read as root, so that a key that
 * only root may read can be renewed. A child stays root, without capabilities beyond reading. It is
 * asked for a file by number and answers with a descriptor, so the server cannot name another. */
#include "daemon/keyholder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "collector/confine.h"
#include "common/log.h"
#include "daemon/message.h"

enum { MAX_PATHS = 4, HOLDER_SOCKET = 3, TIMEOUT_MILLISECONDS = 2000 };

static struct {
    char paths[MAX_PATHS][PATH_MAX];
    uint32_t count, serial;
    bool started;
    int socket;
} holder = {.socket = -1};

static int open_here(const char *path) {
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

static bool receive(int socket, int milliseconds, struct message *message, int *file) {
    return poll(&(struct pollfd){socket, .events = POLLIN}, 1, milliseconds) > 0 &&
           message_receive(socket, message, file);
}

/* It ends when the server's end of the socket closes. */
static _Noreturn void hold(int socket) {
    prctl(PR_SET_NAME, "hca-keyholder");
    if (dup2(socket, HOLDER_SOCKET) < 0 || !confine_capabilities(CONFINE_BIT(CAP_DAC_READ_SEARCH)))
        _exit(1);
    closefrom(HOLDER_SOCKET + 1);
    struct message message;
    while (receive(HOLDER_SOCKET, -1, &message, NULL) && message.collector < holder.count) {
        int file = open_here(holder.paths[message.collector]);
        message_send(HOLDER_SOCKET, message, file);
        if (file >= 0)
            close(file);
    }
    _exit(0);
}

/* This borrows the supervisor's struct message for its way of passing a descriptor. `collector`
 * carries the file's index, and `type` a serial number, by which a late answer to an earlier
 * question is known. */
static int ask(uint32_t index) {
    struct message message = {.type = ++holder.serial, .collector = index};
    int file = -1;
    if (!message_send(holder.socket, message, -1))
        return -1;
    while (receive(holder.socket, TIMEOUT_MILLISECONDS, &message, &file)) {
        if (message.type == holder.serial)
            return file;
        if (file >= 0)
            close(file);
    }
    return -1;
}

int keyholder_open(const char *path) {
    if (!holder.started && holder.count < MAX_PATHS)
        snprintf(holder.paths[holder.count++], PATH_MAX, "%s", path);
    int file = open_here(path);
    if (file >= 0 || errno != EACCES || holder.socket < 0)
        return file;
    for (uint32_t i = 0; i < holder.count && file < 0; i++)
        if (strcmp(holder.paths[i], path) == 0)
            file = ask(i);
    errno = EACCES;
    return file;
}

bool keyholder_start(void) {
    holder.started = true;
    if (holder.count == 0 || geteuid() != 0)
        return true;
    int ends[2];
    pid_t child = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (child == 0)
        hold(ends[1]);
    if (child < 0) {
        log_error("cannot start the process that opens the TLS files: %m");
        return false;
    }
    close(ends[1]);
    holder.socket = ends[0];
    return true;
}
