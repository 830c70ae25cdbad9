/* The HTTP socket. */
#include "daemon/listener.h"

#include <errno.h>
#include <netdb.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/log.h"
#include "common/memory.h"

static int bind_to(const struct addrinfo *address) {
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0)
        return -1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (address->ai_family == AF_INET6)
        setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    if (bind(listener, address->ai_addr, address->ai_addrlen) == 0 &&
        listen(listener, SOMAXCONN) == 0)
        return listener;
    int error = errno;
    close(listener);
    errno = error;
    return -1;
}

/* Returns NULL, or why not. */
static const char *try_host(const char *host, const char *port, int *listener) {
    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    int error = getaddrinfo(host, port, &hints, &found);
    if (error)
        return gai_strerror(error);
    /* Like Go's exporters, prefer IPv4 for a name such as localhost. */
    const struct addrinfo *chosen = found;
    while (chosen->ai_family != AF_INET && chosen->ai_next)
        chosen = chosen->ai_next;
    *listener = bind_to(chosen);
    error = errno;
    freeaddrinfo(found);
    errno = error;
    return *listener < 0 ? strerror(error) : NULL;
}

static bool is_port(const char *text) {
    return *text && !text[strspn(text, "0123456789")] && strtoul(text, NULL, 10) <= UINT16_MAX;
}

int listener_open(const char *address) {
    const char *colon = strrchr(address, ':');
    if (!colon || !is_port(colon + 1)) {
        log_error("--web.listen-address=%s: expected [HOST]:PORT, such as :19315", address);
        return -1;
    }
    int brackets = *address == '[' && colon[-1] == ']';
    char *host = memory_format("%.*s", (int)(colon - address) - 2 * brackets, address + brackets);
    int listener = -1;
    const char *fault = try_host(*host ? host : "::", colon + 1, &listener);
    if (fault && !*host && (errno == EAFNOSUPPORT || errno == EADDRNOTAVAIL))
        fault = try_host("0.0.0.0", colon + 1, &listener);
    if (fault)
        log_error("--web.listen-address=%s: %s", address, fault);
    free(host);
    return listener;
}

char *listener_name(int listener) {
    struct sockaddr_storage address = {0};
    socklen_t length = sizeof address;
    char host[NI_MAXHOST] = "?";
    char port[NI_MAXSERV] = "?";
    if (getsockname(listener, (struct sockaddr *)&address, &length) == 0)
        getnameinfo((struct sockaddr *)&address, length, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    return memory_format(address.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}
