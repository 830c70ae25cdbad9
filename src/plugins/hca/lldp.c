/* The far end of an Ethernet cable, as this host's lldpd has heard of it.
 *
 * liblldpctl is loaded only once lldpd has accepted a connection, so other nodes do not pay for it.
 * It is given our socket, because on its own it would wait for ever on an lldpd that hangs. */
#include "plugins/hca/lldp.h"

#include <dlfcn.h>
#include <errno.h>
#include <lldp-const.h>
#include <lldpctl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "plugins/hca/backoff.h"

#define LIBRARY "liblldpctl.so.4"
#define CALLS(X)                                                                                   \
    X(new);                                                                                        \
    X(release);                                                                                    \
    X(log_callback);                                                                               \
    X(get_interfaces);                                                                             \
    X(get_port);                                                                                   \
    X(atom_get);                                                                                   \
    X(atom_get_str);                                                                               \
    X(atom_get_int);                                                                               \
    X(atom_iter);                                                                                  \
    X(atom_iter_next);                                                                             \
    X(atom_iter_value);                                                                            \
    X(atom_dec_ref)
#define DECLARE(name) __typeof__ (&lldpctl_##name)(name)
#define RESOLVE(name) complete &= (lldpctl.name = dlsym(library, "lldpctl_" #name)) != NULL

/* Debian's and Fedora's. */
static const struct sockaddr_un sockets[] = {{AF_UNIX, "/run/lldpd.socket"},
                                             {AF_UNIX, "/run/lldpd/lldpd.socket"}};

/* The library is not thread-safe. The lock guards it and these. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct { CALLS(DECLARE); } lldpctl;
static struct backoff asking;
static bool loaded;

static void ignore(int severity, const char *message) {
    (void)severity, (void)message;
}

static bool load(void) {
    void *library = dlopen(LIBRARY, RTLD_NOW);
    if (!library)
        return false;
    bool complete = true;
    CALLS(RESOLVE);
    if (complete)
        lldpctl.log_callback(ignore);
    return complete;
}

static ssize_t send_bytes(lldpctl_conn_t *connection, const uint8_t *bytes, size_t length,
                          void *descriptor) {
    (void)connection;
    ssize_t sent = send(*(int *)descriptor, bytes, length, MSG_NOSIGNAL);
    return sent < 0 ? LLDPCTL_ERR_CALLBACK_FAILURE : sent;
}

static ssize_t receive_bytes(lldpctl_conn_t *connection, const uint8_t *room, size_t length,
                             void *descriptor) {
    (void)connection;
    ssize_t received = recv(*(int *)descriptor, (void *)room, length, MSG_WAITALL);
    return received <= 0 ? LLDPCTL_ERR_CALLBACK_FAILURE : received;
}

static void copy_either(char *text, size_t size, lldpctl_atom_t *atom, lldpctl_key_t first,
                        lldpctl_key_t second) {
    const char *found = lldpctl.atom_get_str(atom, first);
    if (!found || !*found)
        found = lldpctl.atom_get_str(atom, second);
    snprintf(text, size, "%s", found ? found : "");
}

static void take_neighbour(lldpctl_atom_t *neighbour, struct lldp_peer *peer) {
    lldpctl_atom_t *chassis = lldpctl.atom_get(neighbour, lldpctl_k_port_chassis);
    copy_either(peer->system, sizeof peer->system, chassis, lldpctl_k_chassis_name,
                lldpctl_k_chassis_id);
    lldpctl.atom_dec_ref(chassis);
    /* A port that goes by its MAC address has its name in its description. */
    bool by_address =
        lldpctl.atom_get_int(neighbour, lldpctl_k_port_id_subtype) == LLDP_PORTID_SUBTYPE_LLADDR;
    copy_either(peer->port, sizeof peer->port, neighbour,
                by_address ? lldpctl_k_port_descr : lldpctl_k_port_id, lldpctl_k_port_id);
}

/* With several neighbours, something between floods LLDP, and none need be at the cable's end. */
static void take_port(lldpctl_atom_t *interface, struct lldp_peer *peer) {
    lldpctl_atom_t *port = lldpctl.get_port(interface);
    lldpctl_atom_t *neighbours = lldpctl.atom_get(port, lldpctl_k_port_neighbors);
    lldpctl_atom_iter_t *first = lldpctl.atom_iter(neighbours);
    if (first && !lldpctl.atom_iter_next(neighbours, first)) {
        lldpctl_atom_t *neighbour = lldpctl.atom_iter_value(neighbours, first);
        take_neighbour(neighbour, peer);
        lldpctl.atom_dec_ref(neighbour);
    }
    lldpctl.atom_dec_ref(neighbours);
    lldpctl.atom_dec_ref(port);
}

static bool ask(int descriptor, const char *netdev, struct lldp_peer *peer) {
    lldpctl_conn_t *connection = lldpctl.new(send_bytes, receive_bytes, &descriptor);
    lldpctl_atom_t *interfaces = connection ? lldpctl.get_interfaces(connection) : NULL;
    for (lldpctl_atom_iter_t *at = lldpctl.atom_iter(interfaces); at;
         at = lldpctl.atom_iter_next(interfaces, at)) {
        lldpctl_atom_t *interface = lldpctl.atom_iter_value(interfaces, at);
        const char *name = lldpctl.atom_get_str(interface, lldpctl_k_interface_name);
        if (name && strcmp(name, netdev) == 0)
            take_port(interface, peer);
        lldpctl.atom_dec_ref(interface);
    }
    lldpctl.atom_dec_ref(interfaces);
    lldpctl.release(connection);
    return interfaces;
}

/* Returns what went wrong, or NULL. */
static const char *consult(const struct sockaddr_un *address, const char *netdev,
                           struct lldp_peer *peer) {
    int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return "a collector that runs as root may not use stream sockets; run as another user";
    struct timeval timeout = {.tv_sec = 1};
    setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    const char *problem = NULL;
    if (connect(descriptor, (const struct sockaddr *)address, sizeof *address) != 0)
        problem = errno == EACCES ? "permission denied; add the user to the socket's group"
                                  : "it does not accept connections";
    else if (!loaded && !(loaded = load()))
        problem = "cannot load " LIBRARY;
    else if (!ask(descriptor, netdev, peer))
        problem = "it does not answer";
    close(descriptor);
    return problem;
}

void lldp_read_peer(const struct plugin_host *host, const char *netdev, struct lldp_peer *peer) {
    const struct sockaddr_un *address = &sockets[access(sockets[0].sun_path, F_OK) != 0];
    if (access(address->sun_path, F_OK) != 0)
        return;
    pthread_mutex_lock(&lock);
    if (backoff_due(&asking, host->now())) {
        const char *problem = consult(address, netdev, peer);
        if (problem && !backoff_failing(&asking))
            host->log(PLUGIN_INFO, "no peers from lldpd at %s: %s", address->sun_path, problem);
        backoff_note(&asking, !problem, host->now());
    }
    pthread_mutex_unlock(&lock);
}
