/* The server process: the stores, and the ways out of them. */
#ifndef DAEMON_SERVER_H
#define DAEMON_SERVER_H

#include "daemon/config.h"

void server_define_flags(struct flags *flags);

/* Call in a child of the supervisor, with SIGTERM, SIGINT and SIGHUP blocked. Returns the exit
 * status. */
int server_run(const struct config *config, int listener, int supervisor);

#endif
