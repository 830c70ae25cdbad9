/* Why a link last went down, in words. */
#ifndef PHY_LINK_DOWN_H
#define PHY_LINK_DOWN_H

#include "phy/decode.h"

/* "this end took it down: the cable was unplugged", with `near` for the end that was asked and
 * `far` for the other. Returns false if the firmware gives neither a side nor a reason. */
bool phy_link_down_words(struct phy_link_down down, const char *near, const char *far,
                         char words[PHY_WORDS_SIZE]);

#endif
