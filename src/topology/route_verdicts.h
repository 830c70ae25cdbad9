/* Asks the daemon what it holds against each cable. */
#ifndef TOPOLOGY_ROUTE_VERDICTS_H
#define TOPOLOGY_ROUTE_VERDICTS_H

#include "hcactl/client.h"

/* By a cable's name, an object with its `verdict` and its `conditions`. NULL if there is no daemon
 * that watches the fabric, which is logged only if --url was given. */
json_t *route_verdicts_fetch(const struct flags *flags);

#endif
