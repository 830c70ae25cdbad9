/* Accepts connections for libmicrohttpd, and closes overdue ones, on a thread of its own. */
#ifndef HTTP_ACCEPTOR_H
#define HTTP_ACCEPTOR_H

#include <microhttpd.h>

#include "http/connections.h"

struct acceptor;

struct acceptor *acceptor_new(int listener, struct connections *connections);
/* Sets errno on failure. */
bool acceptor_start(struct acceptor *acceptor, struct MHD_Daemon *daemon);
/* Stop it before the daemon, and free it after. */
void acceptor_stop(struct acceptor *acceptor);
void acceptor_free(struct acceptor *acceptor);

/* The daemon's thread has taken a connection up. */
void acceptor_acknowledge(struct acceptor *acceptor);

#endif
