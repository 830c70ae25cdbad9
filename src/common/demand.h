/* Lets a reader have fresh values: it asks the server's main thread for a round, and waits a short
 * time for that. Readers who come together share one request, and one deadline. */
#ifndef COMMON_DEMAND_H
#define COMMON_DEMAND_H

#include <stdbool.h>

#include "plugin.h"

#define DEMAND_PATIENCE (PLUGIN_SECOND / 5)

struct demand;

struct demand *demand_new(void);
void demand_free(struct demand *demand);

/* A reader's thread, before it looks at the stores. It takes no lock while they are fresh. */
void demand_wait(struct demand *demand);

/* The main thread. The descriptor is readable while there is a request to take. */
int demand_descriptor(const struct demand *demand);
void demand_take(struct demand *demand);
/* Says until when the stores are fresh. Readers go on if they were fresh when they asked, or if
 * the request that was taken has been `answered`, as well as it could be. */
void demand_settle(struct demand *demand, uint64_t fresh_until, bool answered);

#endif
