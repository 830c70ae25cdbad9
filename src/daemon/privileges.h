/* What the supervisor and the server give up. Each logs one line on failure. */
#ifndef DAEMON_PRIVILEGES_H
#define DAEMON_PRIVILEGES_H

#include "daemon/config.h"

/* For the supervisor: keeps only the capabilities that it takes to start its children. */
bool privileges_limit(const struct config *config);

/* For the server, before any thread starts. NULL means nobody when we are root, and otherwise no
 * change of user. */
bool privileges_drop(const char *user);

/* Before that: makes a file in the folder the server's own, or with "" the folder itself. A folder
 * of -1, or a read-only disk, is let be. */
bool privileges_give(int folder, const char *name, const char *user);

#endif
