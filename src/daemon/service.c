/* systemd's protocols for a service. */
#include "daemon/service.h"

#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/unix_address.h"

enum { FIRST_PASSED = 3 };

static uint64_t environment_number(const char *name) {
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : 0;
}

int service_listener(void) {
    if (environment_number("LISTEN_PID") != (uint64_t)getpid() ||
        environment_number("LISTEN_FDS") == 0 || fcntl(FIRST_PASSED, F_SETFD, FD_CLOEXEC) != 0 ||
        fcntl(FIRST_PASSED, F_SETFL, O_NONBLOCK) != 0)
        return -1;
    return FIRST_PASSED;
}

uint64_t service_watchdog_interval(void) {
    return environment_number("WATCHDOG_USEC") * 1000 / 3;
}

void service_notify(const char *state) {
    const char *path = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address;
    if (!path || !*path || !unix_address_set(&address, path))
        return;
    if (*path == '@')
        address.sun_path[0] = '\0';
    int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (sender < 0)
        return;
    sendto(sender, state, strlen(state), MSG_NOSIGNAL, (struct sockaddr *)&address,
           (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path)));
    close(sender);
}
