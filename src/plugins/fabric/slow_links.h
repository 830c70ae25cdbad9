/* Finds the links that are slower than comparable ones ("their like"). The rule that compares a
 * link with its own best misses one that was slow from the start. */
#ifndef PLUGINS_FABRIC_SLOW_LINKS_H
#define PLUGINS_FABRIC_SLOW_LINKS_H

#include "plugins/fabric/cables.h"

/* The data that a joined cable can carry each way, in whole Gb/s; 0 if that is unknown. */
double slow_links_gigabits(const struct cable *cable);

/* Sets the `like_gigabits` of each cable that is the odd one out, and `by_design`. Notes each
 * one's kind and rate, for the time when it is down. */
void slow_links_find(const struct cables *cables);

#endif
