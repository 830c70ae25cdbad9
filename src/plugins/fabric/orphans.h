/* When one end of a cable is seen with another cable, the other end is left over. It is an orphan,
 * and still missed, unless the change was a move or a replacement. */
#ifndef FABRIC_ORPHANS_H
#define FABRIC_ORPHANS_H

#include "plugins/fabric/cables.h"

/* Of one discovery. All zero but for `arena` is empty. */
struct orphans {
    struct arena *arena;
    struct index known; /* by address, the ports that had a cable to a switch */
    struct index gains; /* by system, how many links to switches it has on other ports */
};

/* Takes stock of the cables, whose ends have their ports, before any is dropped. */
void orphans_begin(struct orphans *orphans, const struct cables *cables);
void orphans_free(struct orphans *orphans);

/* Whether an end that is left over is an orphan. Each new link makes up for one only. */
bool orphans_is_missed(struct orphans *orphans, const struct cable_end *end);

/* Sets `repeated`. */
void orphans_pair(const struct cables *cables);

#endif
