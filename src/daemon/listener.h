/* The HTTP socket. The supervisor holds it, so it outlives a server. */
#ifndef DAEMON_LISTENER_H
#define DAEMON_LISTENER_H

/* Binds [HOST]:PORT; no host means every address. Logs one line and returns -1 on failure. */
int listener_open(const char *address);

/* Where it listens, as HOST:PORT. The caller frees it. */
char *listener_name(int listener);

#endif
