/* --state.directory: the folders in it, and the boot that what is saved there belongs to. */
#ifndef DAEMON_STATE_DIRECTORY_H
#define DAEMON_STATE_DIRECTORY_H

#include "common/flags.h"

struct state_directory {
    int totals, journal; /* open; -1 if nothing is kept there */
    char boot_id[40];
};

/* Makes and locks the folders, and gives them to the server's user. Call before dropping
 * privileges. A wrong path, or one that another daemon uses, is logged and fails. A disk that is
 * read-only or full is logged only: the node is watched all the same. */
bool state_directory_open(struct state_directory *directory, const struct flags *flags);

#endif
