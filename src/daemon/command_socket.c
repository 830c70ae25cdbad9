/* The Unix socket over which commands come. Its owner and mode keep strangers out. */
#include "daemon/command_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/log.h"
#include "common/memory.h"
#include "common/unix_address.h"
#include "daemon/privileges.h"

#define TIMEOUT (2 * PLUGIN_SECOND)

enum { LONGEST_REQUEST = 8192, ANSWER_ROOM = 1 << 19 };

void command_socket_init(struct command_socket *socket) {
    socket->listener = -1;
    for (size_t i = 0; i < COMMAND_CLIENTS; i++)
        socket->clients[i] = (struct command_client){.socket = -1};
}

static int new_socket(void) {
    return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

/* The server cannot remove its socket as it ends, having given up its privileges. */
static void remove_if_abandoned(const struct sockaddr_un *address) {
    struct stat status;
    int probe = new_socket();
    if (probe < 0)
        return;
    if (lstat(address->sun_path, &status) == 0 && S_ISSOCK(status.st_mode) &&
        connect(probe, (const struct sockaddr *)address, sizeof *address) != 0 &&
        errno == ECONNREFUSED && unlink(address->sun_path) != 0) {
        int refusal = errno;
        close(probe);
        errno = refusal;
        return;
    }
    close(probe);
    errno = 0;
}

/* Returns -1 and sets errno if it cannot. */
static int listen_at(const char *path) {
    struct sockaddr_un address;
    if (!unix_address_set(&address, path))
        return -1;
    remove_if_abandoned(&address);
    int listener = errno ? -1 : new_socket();
    if (listener < 0)
        return -1;
    mode_t mask = umask(0117);
    bool bound = bind(listener, (const struct sockaddr *)&address, sizeof address) == 0;
    umask(mask);
    if (bound && listen(listener, COMMAND_CLIENTS) == 0)
        return listener;
    int refusal = errno;
    close(listener);
    errno = refusal;
    return -1;
}

bool command_socket_open(struct command_socket *socket, const struct flags *flags) {
    const char *given = flags_text(flags, "control.socket", 0);
    const char *directory = flags_text(flags, "state.directory", 0);
    if (given ? !*given : !directory || !*directory)
        return true;
    char *path = given ? memory_text(given) : memory_format("%s/control", directory);
    socket->listener = listen_at(path);
    bool fatal =
        socket->listener < 0 && given &&
        (errno == ENOENT || errno == ENOTDIR || errno == EADDRINUSE || errno == ENAMETOOLONG);
    if (fatal)
        log_error("--control.socket=%s: %m", path);
    else if (socket->listener < 0)
        log_warn("cannot listen on %s: %m; hcactl ack and forget will not work (see "
                 "--control.socket)",
                 path);
    else
        fatal = !privileges_give(AT_FDCWD, path, flags_text(flags, "user", 0));
    free(path);
    return !fatal;
}

static void hang_up(struct command_client *client) {
    if (client->socket >= 0)
        close(client->socket);
    free(client->answer);
    *client = (struct command_client){.socket = -1};
}

void command_socket_close(struct command_socket *socket) {
    for (size_t i = 0; i < COMMAND_CLIENTS; i++)
        hang_up(&socket->clients[i]);
    if (socket->listener >= 0)
        close(socket->listener);
    socket->listener = -1;
}

static size_t free_place(const struct command_socket *socket) {
    size_t place = 0;
    while (place < COMMAND_CLIENTS && socket->clients[place].socket >= 0)
        place++;
    return place;
}

void command_socket_watch(const struct command_socket *socket,
                          struct pollfd events[COMMAND_EVENTS]) {
    events[0] = (struct pollfd){free_place(socket) < COMMAND_CLIENTS ? socket->listener : -1,
                                .events = POLLIN};
    for (size_t i = 0; i < COMMAND_CLIENTS; i++)
        events[1 + i] = (struct pollfd){socket->clients[i].answer ? -1 : socket->clients[i].socket,
                                        .events = POLLIN};
}

static bool run_command(struct command_client *client, const struct commands *commands,
                        uint64_t now) {
    char text[LONGEST_REQUEST];
    struct ucred peer;
    ssize_t length = recv(client->socket, text, sizeof text, MSG_DONTWAIT);
    if (length <= 0 ||
        getsockopt(client->socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer})) {
        hang_up(client);
        return false;
    }
    json_t *request = json_loadb(text, (size_t)length, 0, NULL);
    json_t *answer = memory_check(commands_run(commands, request, peer.uid));
    client->answer = memory_check(json_dumps(answer, JSON_COMPACT | JSON_REAL_PRECISION(15)));
    client->deadline = now + TIMEOUT;
    json_decref(answer);
    json_decref(request);
    return true;
}

bool command_socket_serve(struct command_socket *socket, const struct pollfd events[COMMAND_EVENTS],
                          const struct commands *commands, uint64_t now) {
    bool any = false;
    for (size_t i = 0; i < COMMAND_CLIENTS; i++)
        if (events[1 + i].revents)
            any |= run_command(&socket->clients[i], commands, now);
    size_t place = free_place(socket);
    if (events[0].revents && place < COMMAND_CLIENTS)
        socket->clients[place] = (struct command_client){
            accept4(socket->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK),
            .deadline = now + TIMEOUT};
    return any;
}

void command_socket_answer(struct command_socket *socket, bool saved, uint64_t now) {
    for (struct command_client *client = socket->clients;
         client < socket->clients + COMMAND_CLIENTS; client++) {
        if (client->socket < 0 || (now < client->deadline && !(client->answer && saved)))
            continue;
        if (client->answer) {
            setsockopt(client->socket, SOL_SOCKET, SO_SNDBUF, &(int){ANSWER_ROOM}, sizeof(int));
            send(client->socket, client->answer, strlen(client->answer),
                 MSG_DONTWAIT | MSG_NOSIGNAL);
        }
        hang_up(client);
    }
}
