/* The messages between the supervisor and the server. They have one size, so neither parses. */
#ifndef DAEMON_MESSAGE_H
#define DAEMON_MESSAGE_H

#include <stdbool.h>
#include <stdint.h>

enum message_type {
    MESSAGE_COLLECTOR, /* to the server: a collector has started; its socket is attached */
    MESSAGE_SNMP_FILE, /* to the server, on SIGHUP: --snmp.config.file is attached */
    MESSAGE_SERVING,   /* to the supervisor: start the collectors */
    MESSAGE_ALIVE,     /* to the supervisor, for the service manager's watchdog */
    MESSAGE_OVERDUE,   /* to the supervisor: this collector has hung */
};

struct message {
    uint32_t type;
    uint32_t collector; /* an index into config.enabled */
    int32_t pid;
};

/* Neither waits. `attached` is a descriptor, or -1; to refuse one, receive with NULL. Receiving
 * fails when the other end has gone. */
bool message_send(int socket, struct message message, int attached);
bool message_receive(int socket, struct message *message, int *attached);

#endif
