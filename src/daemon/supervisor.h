/* Starts the server and the collectors, and starts them again when they end. */
#ifndef DAEMON_SUPERVISOR_H
#define DAEMON_SUPERVISOR_H

#include "daemon/config.h"

/* Returns the exit status, in the server's process too. `listener` is -1 for --once. */
int supervisor_run(const struct config *config, int listener);

#endif
