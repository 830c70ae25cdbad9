/* Takes from a collector all that its plugin does not need. */
#ifndef COLLECTOR_SANDBOX_H
#define COLLECTOR_SANDBOX_H

#include <stdbool.h>

/* Call before any thread starts. `needs` is a set of enum plugin_need. Logs why it fails. */
bool sandbox_enter(unsigned needs);

#endif
