/* systemd's protocols for a service: a passed socket, readiness and the watchdog. Each is a few
 * lines, documented as stable, and libsystemd would add to every node's memory. */
#ifndef DAEMON_SERVICE_H
#define DAEMON_SERVICE_H

#include <stdint.h>

/* The socket that activated us, or -1. */
int service_listener(void);

/* How often to say WATCHDOG=1, or 0. */
uint64_t service_watchdog_interval(void);

void service_notify(const char *state);

#endif
