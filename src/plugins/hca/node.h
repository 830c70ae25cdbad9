/* The node's row, and those of its groups of expected ports. */
#ifndef HCA_NODE_H
#define HCA_NODE_H

#include "common/buffer.h"
#include "plugins/hca/inventory.h"

/* All zero has reported nothing. */
struct node {
    bool
        counted; /* its ports have been, so a device that is slow to answer is waited for no more */
    struct buffer evidence, shortfalls;
};

/* Call after the ports are swept. */
void node_report(struct node *node, const struct inventory *inventory);
void node_free(struct node *node);

#endif
