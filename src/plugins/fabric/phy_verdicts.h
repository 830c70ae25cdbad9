/* What the physical layer of a cable's two ends adds to its row. */
#ifndef FABRIC_PHY_VERDICTS_H
#define FABRIC_PHY_VERDICTS_H

#include "plugins/fabric/cables.h"

/* Texts are made in `arena`. */
void phy_verdicts_give(struct arena *arena, struct cable *cable, struct plugin_value *values);

/* What the firmware at an end that is down says of that, to follow the evidence; or "". */
const char *phy_verdicts_explain_loss(struct arena *arena, const struct cable_end *end);

#endif
