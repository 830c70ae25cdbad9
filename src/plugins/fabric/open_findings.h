/* The findings that are open, and so have rows. When a comparison no longer makes one, it has not
 * always been mended: the switch that it lies behind may have died. Such a finding stays open. */
#ifndef PLUGINS_FABRIC_OPEN_FINDINGS_H
#define PLUGINS_FABRIC_OPEN_FINDINGS_H

#include "plugins/fabric/cables.h"
#include "topology/compare.h"

/* All zero is empty. Each finding has only its kind and its place; `message` holds the name of its
 * system, board or chip. */
struct open_findings {
    struct finding **items;
    size_t count, capacity;
    struct arena *arena;
    struct index by_place;
};

/* Adds those that were raised before the collector started. */
void open_findings_recall(struct open_findings *list, const struct plugin_host *host);

/* Does nothing if it is there already. */
void open_findings_add(struct open_findings *list, const struct finding *finding);

/* Appends those of `earlier` that the comparison could not have seen. With NULL `findings`, it
 * could see none. */
void open_findings_carry(struct open_findings *list, const struct open_findings *earlier,
                         const struct findings *findings, const struct cables *cables);
void open_findings_free(struct open_findings *list);

#endif
