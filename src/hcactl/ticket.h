/* Gathers what the daemon knows of one cable. docs/fabric.md lists a ticket's members. */
#ifndef HCACTL_TICKET_H
#define HCACTL_TICKET_H

#include "hcactl/client.h"

/* `port` is one of this host's, either end of a cable of the fabric, or a cable's name. Logs why
 * and returns NULL if the daemon does not answer, or the name fits no cable, or several. */
json_t *ticket_gather(struct client *client, const char *port);

#endif
