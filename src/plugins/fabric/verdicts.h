/* Submits each cable's row: its facts, what the daemon's rules read, and the symptoms that take a
 * view of the whole fabric. */
#ifndef FABRIC_VERDICTS_H
#define FABRIC_VERDICTS_H

#include "plugins/fabric/cables.h"
#include "plugins/fabric/chips.h"

struct verdicts {
    const struct plugin_host *host;
    uint64_t interval;
    struct shard shard;
    bool managed; /* a subnet manager is master */
};

void verdicts_submit(const struct verdicts *verdicts, const struct cables *cables);

#endif
