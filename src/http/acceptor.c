/* Accepts connections for libmicrohttpd, whose own accept loop has two faults. Out of descriptors,
 * it spins if it has no connection, and otherwise stops accepting until one closes, which a
 * scraper's never does. And its timeout counts only silence, so a client that trickles a request is
 * never closed. This thread takes no part in a request on an open connection. */
#include "http/acceptor.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"

enum { MAX_HANDED_OVER = 8, SHED_MILLISECONDS = 2, RETRY_MILLISECONDS = 100 };
#define QUIET (60 * PLUGIN_SECOND)

struct acceptor {
    int listener, stop;
    struct connections *connections;
    struct MHD_Daemon *daemon; /* set while the thread runs */
    pthread_t thread;
    /* No other limit counts a connection until libmicrohttpd's thread has taken it up, so only
     * MAX_HANDED_OVER may be on their way to it. */
    sem_t credits;
    uint64_t accepted;     /* when a connection was last accepted */
    uint64_t last_refused; /* when accept() last failed for want of resources, or 0 */
};

struct acceptor *acceptor_new(int listener, struct connections *connections) {
    struct acceptor *acceptor = memory_new(1, sizeof *acceptor);
    *acceptor = (struct acceptor){listener, eventfd(0, EFD_CLOEXEC), .connections = connections};
    sem_init(&acceptor->credits, 0, MAX_HANDED_OVER);
    return acceptor;
}

void acceptor_acknowledge(struct acceptor *acceptor) {
    sem_post(&acceptor->credits);
}

/* Waits half a second at most: if libmicrohttpd fails to take a connection up, its credit never
 * comes back. */
static void take_credit(struct acceptor *acceptor) {
    uint64_t until = clock_wall() + PLUGIN_SECOND / 2;
    struct timespec deadline = clock_to_timespec(until);
    sem_timedwait(&acceptor->credits, &deadline);
}

static void shed_and_wait(struct acceptor *acceptor) {
    if (!acceptor->last_refused)
        log_warn("cannot accept a connection: %m; closing old ones, and trying again");
    acceptor->last_refused = clock_now();
    poll(NULL, 0, connections_shed(acceptor->connections) ? SHED_MILLISECONDS : RETRY_MILLISECONDS);
}

static void accept_one(struct acceptor *acceptor) {
    struct sockaddr_storage address;
    socklen_t length = sizeof address;
    int socket = accept4(acceptor->listener, (struct sockaddr *)&address, &length,
                         SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (socket < 0) {
        if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM ||
            errno == EINVAL || errno == EOPNOTSUPP) /* or systemd passed the wrong kind of socket */
            shed_and_wait(acceptor);
        return;
    }
    take_credit(acceptor);
    if (MHD_add_connection(acceptor->daemon, socket, (struct sockaddr *)&address, length) !=
        MHD_YES)
        acceptor_acknowledge(acceptor);
    acceptor->accepted = clock_now();
    if (acceptor->last_refused && acceptor->accepted > acceptor->last_refused + QUIET) {
        acceptor->last_refused = 0;
        log_info("connections are accepted freely again");
    }
}

static void *run(void *context) {
    struct acceptor *acceptor = context;
    struct pollfd events[] = {{acceptor->stop, .events = POLLIN},
                              {acceptor->listener, .events = POLLIN}};
    while (!events[0].revents) {
        if (events[1].revents)
            accept_one(acceptor);
        uint64_t now = clock_now();
        uint64_t deadline = connections_expire(acceptor->connections, now);
        /* The newest connection may not have reached `connections` yet, so its deadline is worked
         * out here. */
        uint64_t newest = acceptor->accepted + CONNECTIONS_FIRST_REQUEST;
        if (newest > now && newest < deadline)
            deadline = newest;
        if (poll(events, PLUGIN_COUNT(events), clock_timeout(deadline)) < 0)
            poll(NULL, 0, RETRY_MILLISECONDS); /* the limit on descriptors is below two */
    }
    return NULL;
}

bool acceptor_start(struct acceptor *acceptor, struct MHD_Daemon *daemon) {
    if (acceptor->stop < 0)
        return false;
    acceptor->daemon = daemon;
    int error = pthread_create(&acceptor->thread, NULL, run, acceptor);
    if (error) {
        acceptor->daemon = NULL;
        errno = error;
    }
    return !error;
}

void acceptor_stop(struct acceptor *acceptor) {
    if (acceptor->daemon && eventfd_write(acceptor->stop, 1) == 0)
        pthread_join(acceptor->thread, NULL);
}

void acceptor_free(struct acceptor *acceptor) {
    if (acceptor->stop >= 0)
        close(acceptor->stop);
    sem_destroy(&acceptor->credits);
    free(acceptor);
}
