/* The verdict on the node: whether the ports that it should have are active. */
#ifndef HCA_NODE_H
#define HCA_NODE_H

#include "plugins/hca/inventory.h"

void node_report(const struct inventory *inventory, struct hold *missing, uint64_t now);

#endif
