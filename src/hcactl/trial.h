/* What a burn-in has seen of each link: this host's ports, and the fabric's cables. */
#ifndef HCACTL_TRIAL_H
#define HCACTL_TRIAL_H

#include "hcactl/client.h"
#include "hcactl/member.h"

enum { TRIAL_INIT = 2, TRIAL_ARMED, TRIAL_ACTIVE }; /* a link's logical states */

/* All zero but the client is new. */
struct trial {
    struct client *client;
    bool unanswered; /* at the last look; client_error() says why */

    /* By the daemon's clock, in Unix seconds. */
    double wall;         /* the last look */
    double read_at;      /* the oldest of the collectors' latest readings */
    const char *laggard; /* that collector, in words */

    bool begun;
    double stamps[2]; /* of each collector's latest reading */
    json_t *status, *links;
};

/* Takes in what is new. Returns whether the daemon answered. */
bool trial_look(struct trial *trial);

/* What was last seen becomes the baseline. Returns how many links are up. */
size_t trial_begin(struct trial *trial);

/* Whether one of `links` was last seen in Init or Armed. */
bool trial_waits(const json_t *link);

/* For an iterator of `links`. The lanes of an XDR cable share it, and so do a port of this host and
 * the fabric's row for its cable. */
const char *trial_cable_name(void *at);

/* The counts `passed`, `failed` and `unknown`, and in `links` those that did not pass. */
json_t *trial_report(const struct trial *trial);
void trial_free(struct trial *trial);

#endif
