/* The messages between the supervisor and the server. They have one size, so neither parses. */
#ifndef DAEMON_CONTROL_H
#define DAEMON_CONTROL_H

#include <stdbool.h>
#include <stdint.h>

enum control_type {
    CONTROL_COLLECTOR, /* to the server: a collector has started; its socket is attached */
    CONTROL_SNMP_FILE, /* to the server, on SIGHUP: --snmp.config.file is attached */
    CONTROL_SERVING,   /* to the supervisor: start the collectors */
    CONTROL_ALIVE,     /* to the supervisor, for the service manager's watchdog */
    CONTROL_OVERDUE,   /* to the supervisor: this collector has hung */
};

struct control {
    uint32_t type;
    uint32_t collector; /* an index into config.enabled */
    int32_t pid;
};

/* Neither waits. `attached` is a descriptor, or -1; to refuse one, receive with NULL. Receiving
 * fails when the other end has gone. */
bool control_send(int socket, struct control message, int attached);
bool control_receive(int socket, struct control *message, int *attached);

#endif
