/* Keeps one collector's totals in a file, so that they carry on across a restart. */
#ifndef DAEMON_STATE_H
#define DAEMON_STATE_H

#include "core/store.h"
#include "daemon/state_directory.h"

struct state {
    int folder; /* -1 if nothing is kept */
    struct store *store;
    const char *boot_id;
    uint64_t written;        /* when; 0 if the file is yet to be marked as in use */
    uint64_t touched;        /* when the file's time was last brought up to date */
    uint64_t dormant_expire; /* when restored rows that have not come back are dropped */
    bool failing;
};

/* Returns the wall-clock time of the collector's last round before, to a few minutes, or 0. */
uint64_t state_load(struct state *state, const struct state_directory *directory,
                    struct store *store, uint64_t now);

/* Call after a round, before it is published. Writes the file if that is due. */
void state_update(struct state *state, uint64_t now);

/* Writes it for the last time. */
void state_close(struct state *state);

#endif
