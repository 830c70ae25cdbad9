/* The address of a Unix socket. */
#ifndef COMMON_UNIX_ADDRESS_H
#define COMMON_UNIX_ADDRESS_H

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Fails with ENAMETOOLONG if the path does not fit. */
static inline bool unix_address_set(struct sockaddr_un *address, const char *path) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address->sun_path) {
        errno = ENAMETOOLONG;
        return false;
    }
    memcpy(address->sun_path, path, strlen(path) + 1);
    return true;
}

#endif
