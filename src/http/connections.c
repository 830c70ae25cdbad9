/* Bounds what clients can hold. Refusing new connections at a limit would let idle ones shut out
 * the scraper, so old ones are closed instead. A connection is `admitted` once one of its requests
 * has passed authentication and the rate limit, and `unadmitted` until then. The oldest of the
 * larger group is closed first, so neither group can push the other out of its half of the room.
 *
 * To close is to shut the socket down, which libmicrohttpd sees as the client leaving. */
#include "http/connections.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "common/clock.h"
#include "common/memory.h"

#define NEXT_REQUEST (150 * PLUGIN_SECOND)
enum { MAX_PINNED_BYTES = 64 << 20, MAX_OWN_BODIES = 32 };

/* In the order of their deadlines. */
struct queue {
    TAILQ_HEAD(members, connection) members;
    size_t count;
    uint64_t timeout;
};

struct connection {
    TAILQ_ENTRY(connection) link;
    struct queue *queue; /* NULL once it is shut down */
    int socket;
    uint64_t deadline;
    enum connection_load load;
};

struct connections {
    pthread_mutex_t mutex;
    struct queue unadmitted, admitted;
};

struct connections *connections_new(void) {
    struct connections *connections = memory_new(1, sizeof *connections);
    pthread_mutex_init(&connections->mutex, NULL);
    TAILQ_INIT(&connections->unadmitted.members);
    TAILQ_INIT(&connections->admitted.members);
    connections->unadmitted.timeout = CONNECTIONS_FIRST_REQUEST;
    connections->admitted.timeout = NEXT_REQUEST;
    return connections;
}

void connections_free(struct connections *connections) {
    pthread_mutex_destroy(&connections->mutex);
    free(connections);
}

static void leave(struct connection *connection) {
    if (!connection->queue)
        return;
    TAILQ_REMOVE(&connection->queue->members, connection, link);
    connection->queue->count--;
    connection->queue = NULL;
}

static void join(struct queue *queue, struct connection *connection) {
    leave(connection);
    TAILQ_INSERT_TAIL(&queue->members, connection, link);
    queue->count++;
    connection->queue = queue;
    connection->deadline = clock_now() + queue->timeout;
}

/* Without lingering, the kernel drops what the client has not read. */
static void shut(struct connection *connection) {
    setsockopt(connection->socket, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
               sizeof(struct linger));
    shutdown(connection->socket, SHUT_RDWR);
    leave(connection);
}

static bool shed(struct connections *connections) {
    struct queue *larger = connections->unadmitted.count >= connections->admitted.count
                               ? &connections->unadmitted
                               : &connections->admitted;
    if (larger->count == 0)
        return false;
    shut(TAILQ_FIRST(&larger->members));
    return true;
}

bool connections_shed(struct connections *connections) {
    pthread_mutex_lock(&connections->mutex);
    bool found = shed(connections);
    pthread_mutex_unlock(&connections->mutex);
    return found;
}

/* Half of the limit on descriptors at most. The rest are for collectors, SNMP and the state
 * files. */
static size_t room(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur / 2 < CONNECTIONS_MAX)
        return limit.rlim_cur / 2;
    return CONNECTIONS_MAX;
}

struct connection *connections_add(struct connections *connections, int socket) {
    struct connection *connection = memory_new(1, sizeof *connection);
    connection->socket = socket;
    size_t most = room();
    pthread_mutex_lock(&connections->mutex);
    while (connections->unadmitted.count + connections->admitted.count >= most && shed(connections))
        continue;
    join(&connections->unadmitted, connection);
    pthread_mutex_unlock(&connections->mutex);
    return connection;
}

void connections_remove(struct connections *connections, struct connection *connection) {
    pthread_mutex_lock(&connections->mutex);
    leave(connection);
    pthread_mutex_unlock(&connections->mutex);
    free(connection);
}

static size_t count_readers(const struct queue *queue, enum connection_load load) {
    size_t count = 0;
    for (struct connection *each = TAILQ_FIRST(&queue->members); each;
         each = TAILQ_NEXT(each, link))
        count += each->load == load;
    return count;
}

static void shut_oldest_readers(struct queue *queue, enum connection_load load, size_t count) {
    for (struct connection *each = TAILQ_FIRST(&queue->members), *next; each && count;
         each = next) {
        next = TAILQ_NEXT(each, link);
        if (each->load == load) {
            shut(each);
            count--;
        }
    }
}

void connections_answering(struct connections *connections, struct connection *connection,
                           enum connection_load load, size_t pinned_bytes) {
    struct queue *admitted = &connections->admitted;
    pthread_mutex_lock(&connections->mutex);
    /* Slow readers keep outdated bodies of /metrics in memory. Many may share the oldest body, so
     * closing only the oldest reader might free nothing. Closing the older half catches up quickly,
     * since each request adds one body at most. */
    if (pinned_bytes > MAX_PINNED_BYTES)
        shut_oldest_readers(admitted, CONNECTION_SHARED_BODY,
                            (count_readers(admitted, CONNECTION_SHARED_BODY) + 1) / 2);
    if (load == CONNECTION_OWN_BODY && count_readers(admitted, load) >= MAX_OWN_BODIES)
        shut_oldest_readers(admitted, load, 1);
    connection->load = load;
    if (connection->queue)
        join(admitted, connection);
    pthread_mutex_unlock(&connections->mutex);
}

void connections_answered(struct connections *connections, struct connection *connection) {
    pthread_mutex_lock(&connections->mutex);
    connection->load = CONNECTION_IDLE;
    pthread_mutex_unlock(&connections->mutex);
}

static uint64_t expire(struct queue *queue, uint64_t now) {
    while (queue->count && TAILQ_FIRST(&queue->members)->deadline <= now)
        shut(TAILQ_FIRST(&queue->members));
    return queue->count ? TAILQ_FIRST(&queue->members)->deadline : PLUGIN_FOREVER;
}

uint64_t connections_expire(struct connections *connections, uint64_t now) {
    pthread_mutex_lock(&connections->mutex);
    uint64_t unadmitted = expire(&connections->unadmitted, now);
    uint64_t admitted = expire(&connections->admitted, now);
    pthread_mutex_unlock(&connections->mutex);
    return unadmitted < admitted ? unadmitted : admitted;
}
