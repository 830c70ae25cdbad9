/* Keeps one collector's totals in a file, so that they carry on across a restart. */
#ifndef DAEMON_STATE_H
#define DAEMON_STATE_H

#include "core/store.h"

struct state {
    int folder; /* -1 if nothing is kept */
    struct store *store;
    char boot_id[40];
    uint64_t written;        /* when; 0 if the file is yet to be marked as in use */
    uint64_t dormant_expire; /* when restored rows that have not come back are dropped */
    bool failing;
};

/* Makes, locks and gives to the server's user the folder `totals` in `directory`. With NULL,
 * `folder` is -1. Call before dropping privileges. Logs one line on failure. */
bool state_open_folder(const char *directory, const char *user, int *folder);

void state_load(struct state *state, int folder, struct store *store, uint64_t now);

/* Call after a round, before it is published. Writes the file if that is due. */
void state_update(struct state *state, uint64_t now);

/* Writes it for the last time. */
void state_close(struct state *state);

#endif
