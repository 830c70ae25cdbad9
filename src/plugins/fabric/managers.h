/* Asks the subnet managers who is master, and judges what they say. */
#ifndef FABRIC_MANAGERS_H
#define FABRIC_MANAGERS_H

#include "common/buffer.h"
#include "mad/transport.h"
#include "plugin.h"
#include "topology/topology.h"

/* All zero is empty. */
struct managers {
    struct manager *items; /* of this cycle */
    size_t count, capacity;
    struct buffer masters, others; /* in words */
};

/* Returns whether one is master. `fabric` must outlive managers_submit(). */
bool managers_survey(struct managers *managers, const struct topology *fabric,
                     struct mad_transport *transport, struct mad_port *via);

/* Submits their table, and fills their part of the status row, whose texts last until the next. */
void managers_submit(struct managers *managers, const struct plugin_host *host, uint64_t interval,
                     struct plugin_value *status);
void managers_free(struct managers *managers);

#endif
