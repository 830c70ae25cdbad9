/* What the supervisor and the server give up. Each logs one line on failure. */
#ifndef DAEMON_PRIVILEGES_H
#define DAEMON_PRIVILEGES_H

#include "daemon/config.h"

/* For the supervisor: keeps only the capabilities that it takes to start its children. */
bool privileges_limit(const struct config *config);

/* For the server, before any thread starts. NULL means nobody when we are root, and otherwise no
 * change of user. */
bool privileges_drop(const char *user);

/* Before that: makes an open file or folder the server's own. */
bool privileges_give(int descriptor, const char *user);

#endif
