/* Names a dead switch once, in place of each link that went down with it. */
#ifndef FABRIC_OUTAGES_H
#define FABRIC_OUTAGES_H

#include "plugins/fabric/cables.h"

/* Whether the plan's findings say all that there is to say of a link that is down. */
bool outages_left_to_plan(const struct plugin_host *host, const struct cable *cable);

/* Submits the table of switches, and marks the cables that it has `explained`. */
void outages_submit(const struct plugin_host *host, uint64_t interval, const struct cables *cables,
                    bool managed);

#endif
