/* Whether data moves through the node's RDMA ports. */
#ifndef OPENMP_PORTS_H
#define OPENMP_PORTS_H

#include "common/runner.h"
#include "plugins/openmp/node.h"

struct ports {
    struct task task; /* a port's counter is a firmware command, which may hang */
    const struct node *node;
    uint64_t bytes; /* the task's: sent and received by all of them */

    uint64_t last_bytes, last_read;
    uint64_t judged_at;
    bool still;
};

struct ports *ports_new(const struct node *node);

/* True if nothing but management traffic has passed since the call before, which must be recent.
 * A node without ports is still. Calls with the same `now` read them once. */
bool ports_are_still(struct ports *ports, struct runner *runner, uint64_t now);

/* Frees nothing while the runner holds it. */
void ports_free(struct ports *ports, struct runner *runner);

#endif
