/* Leaves the server with no capabilities, and with another user than root. */
#ifndef DAEMON_PRIVILEGES_H
#define DAEMON_PRIVILEGES_H

#include <stdbool.h>

/* Call before any thread starts. NULL means nobody when we are root, and otherwise no change. Logs
 * one line on failure. */
bool privileges_drop(const char *user);

/* Before that: makes an open file or folder the server's own. Logs one line on failure. */
bool privileges_give(int descriptor, const char *user);

#endif
