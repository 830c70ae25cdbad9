/* Lets the unprivileged server read again the TLS files that it read as root. */
#ifndef DAEMON_KEYHOLDER_H
#define DAEMON_KEYHOLDER_H

#include <stdbool.h>

/* Like open() for reading. One thread at a time. */
int keyholder_open(const char *path);

/* Call before privileges are dropped and threads start. If we are root, the paths opened so far
 * stay within reach. Logs one line on failure. */
bool keyholder_start(void);

#endif
