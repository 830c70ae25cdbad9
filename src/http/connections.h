/* Bounds the sockets and the memory that clients can hold, by closing the oldest connections. Any
 * thread. */
#ifndef HTTP_CONNECTIONS_H
#define HTTP_CONNECTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "plugin.h"

enum { CONNECTIONS_MAX = 512 };
#define CONNECTIONS_FIRST_REQUEST (10 * PLUGIN_SECOND)

/* What a connection's unfinished answer keeps in memory. */
enum connection_load { CONNECTION_IDLE, CONNECTION_SHARED_BODY, CONNECTION_OWN_BODY };

struct connections;
struct connection;

struct connections *connections_new(void);
void connections_free(struct connections *connections);

/* Closes another if there are too many. Remove it before its socket is closed. */
struct connection *connections_add(struct connections *connections, int socket);
void connections_remove(struct connections *connections, struct connection *connection);

/* A request was admitted and its answer queued. `pinned_bytes` is the size of the outdated shared
 * bodies that are still being read. */
void connections_answering(struct connections *connections, struct connection *connection,
                           enum connection_load load, size_t pinned_bytes);
void connections_answered(struct connections *connections, struct connection *connection);

/* Closes one to free a descriptor. False if there is none. */
bool connections_shed(struct connections *connections);

/* Closes those that are overdue. Returns when the next one will be, or PLUGIN_FOREVER. */
uint64_t connections_expire(struct connections *connections, uint64_t now);

#endif
