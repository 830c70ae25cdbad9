/* Finds the links that are slower than their like, for a fabric whose best was never seen. */
#ifndef FABRIC_LIKES_H
#define FABRIC_LIKES_H

#include "plugins/fabric/cables.h"

/* The data that a joined cable can carry each way, in whole Gb/s; 0 if that is unknown. */
double likes_gigabits(const struct cable *cable);

/* Sets the `like_gigabits` of each cable that is the odd one out, and `by_design`. Notes each
 * one's kind and rate, for the time when it is down. */
void likes_compare(const struct cables *cables);

#endif
