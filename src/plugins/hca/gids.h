/* The best address in a RoCE port's GID table. */
#ifndef HCA_GIDS_H
#define HCA_GIDS_H

#include <stdbool.h>

/* All zero is a port with no table that we understand. */
struct roce_address {
    bool known, usable;
    unsigned version, index; /* if it is usable */
};

/* `path` is the port's folder. */
struct roce_address gids_read(const char *path);

#endif
