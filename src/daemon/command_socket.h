/* The Unix socket over which commands come: one message each way for each connection. Nothing here
 * waits, so a client that is silent or slow holds up nobody. */
#ifndef DAEMON_COMMAND_SOCKET_H
#define DAEMON_COMMAND_SOCKET_H

#include <poll.h>

#include "common/flags.h"
#include "daemon/commands.h"

enum { COMMAND_CLIENTS = 8, COMMAND_EVENTS = 1 + COMMAND_CLIENTS };

struct command_socket {
    int listener; /* -1 if there is none */
    struct command_client {
        int socket; /* -1 if the place is free */
        uint64_t deadline;
        char *answer; /* NULL until its command has been run */
    } clients[COMMAND_CLIENTS];
};

/* Without a listener. */
void command_socket_init(struct command_socket *socket);

/* Call before dropping privileges. Failure is logged. It is fatal only for a path that
 * --control.socket gave, and that is wrong or in use. */
bool command_socket_open(struct command_socket *socket, const struct flags *flags);
void command_socket_close(struct command_socket *socket);

void command_socket_watch(const struct command_socket *socket,
                          struct pollfd events[COMMAND_EVENTS]);

/* Runs the commands that have come. Returns whether there were any. */
bool command_socket_serve(struct command_socket *socket, const struct pollfd events[COMMAND_EVENTS],
                          const struct commands *commands, uint64_t now);

/* Sends the answers once what the commands did is `saved`, or after a short wait for that. */
void command_socket_answer(struct command_socket *socket, bool saved, uint64_t now);

#endif
