/* When one port of a known cable is seen with another cable in it, the port at its other end is
 * left over. If the cable was only moved, or what it led to was replaced, it is forgotten.
 * Otherwise it is displaced: it is kept under the port that is left over, and reported as lost. */
#ifndef PLUGINS_FABRIC_DISPLACED_H
#define PLUGINS_FABRIC_DISPLACED_H

#include "plugins/fabric/cables.h"

/* Of one discovery. All zero but for `arena` is empty. */
struct displaced {
    struct arena *arena;
    struct index known; /* by address, the ports that had a cable to a switch */
    struct index gains; /* by system, its links to switches on ports that are not `known` */
};

/* Takes stock of the cables, whose ends have their ports, before any is dropped. */
void displaced_begin(struct displaced *displaced, const struct cables *cables);
void displaced_free(struct displaced *displaced);

/* Whether the cable of an end that is left over is displaced. It was only moved if that end's
 * system has gained a link to a switch elsewhere. Each such link accounts for one cable. */
bool displaced_is_missed(struct displaced *displaced, const struct cable_end *end);

/* Two cables that are put back crossed, one of them unseated, leave two displaced cables, which one
 * repair would mend. Marks one of each such pair as `duplicate`. */
void displaced_mark_duplicates(const struct cables *cables);

#endif
