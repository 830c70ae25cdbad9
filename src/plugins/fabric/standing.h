/* The findings that have rows. One that a comparison no longer makes has not always been mended:
 * the switch that it lies behind may have died. */
#ifndef FABRIC_STANDING_H
#define FABRIC_STANDING_H

#include "plugins/fabric/cables.h"
#include "topology/compare.h"

/* All zero is empty. Its findings have only their kind, their place, and as message its name. */
struct standing {
    struct finding **items;
    size_t count, capacity;
    struct arena *arena;
    struct index by_place;
};

/* Adds those that were raised before the collector started. */
void standing_recall(struct standing *standing, const struct plugin_host *host);

/* Does nothing if it is there already. */
void standing_add(struct standing *standing, const struct finding *finding);

/* Appends those of `earlier` that the comparison could not have seen. With NULL `findings`, it
 * could see none. */
void standing_carry(struct standing *standing, const struct standing *earlier,
                    const struct findings *findings, const struct cables *cables);
void standing_free(struct standing *standing);

#endif
