/* A cable's module at one port: what it is, what it measures, and whether that is within its
 * limits.
 */
#ifndef PHY_MODULE_H
#define PHY_MODULE_H

#include "plugin.h"

enum { PHY_LANES = 8, PHY_NAME_LENGTH = 16, PHY_WORDS_SIZE = 160 };

/* In degrees Celsius, volts, watts, watts and amperes. The last three are by lane. */
enum phy_measure { PHY_TEMPERATURE, PHY_VOLTAGE, PHY_RECEIVED, PHY_SENT, PHY_BIAS, PHY_MEASURES };
enum phy_limit { PHY_HIGH, PHY_LOW, PHY_LIMITS };

enum phy_presence {
    PHY_UNREAD, /* what it is may be known from before */
    PHY_UNPLUGGED,
    PHY_PASSIVE, /* it measures nothing */
    PHY_ACTIVE,
};

/* Texts are empty, and numbers NaN, where unknown. */
struct phy_module {
    enum phy_presence presence;
    char vendor[PHY_NAME_LENGTH + 1], part[PHY_NAME_LENGTH + 1], serial[PHY_NAME_LENGTH + 1];
    char type[32], length[16];
    double values[PHY_MEASURES][PHY_LANES];
    double limits[PHY_MEASURES][PHY_LIMITS];
};

/* Which of the module's lanes a port uses: a twin-port module serves two. */
struct phy_lanes {
    uint8_t count;
    uint8_t sending[PHY_LANES], receiving[PHY_LANES];
};

/* The module's first lanes, in order. */
struct phy_lanes phy_first_lanes(unsigned count);

/* Makes it unread, with no numbers. Its texts stay. */
void phy_module_unread(struct phy_module *module);

/* For the decoders. `code` is CMIS's, with a multiplier in its top bits, or else metres. */
void phy_module_set_length(struct phy_module *module, uint8_t code, bool is_cmis);
/* Limits that are not in order are unknown, as those of a module that leaves them at zero. */
void phy_module_set_limits(struct phy_module *module, enum phy_measure measure, double high,
                           double low);

/* Makes it active, unless it has yet to measure, or its bus gave all ones. */
void phy_module_end_reading(struct phy_module *module);

/* Turns the module's lanes into the port's, and drops those that have no optics. */
void phy_module_select(struct phy_module *module, struct phy_lanes lanes);

/* Where the link's width is unknown: a lane that receives nothing is not in use. */
void phy_module_drop_dark_lanes(struct phy_module *module);

enum phy_verdict {
    PHY_UNKNOWN,
    PHY_FINE,
    PHY_ALARM,
    PHY_LIGHT_ALARM, /* one that phy_module_blame() may explain */
};

/* Light is judged only while the link is up, since a peer that is off sends none. For an alarm,
 * `words` get the value that is furthest past its limit. */
enum phy_verdict phy_module_judge(const struct phy_module *module, bool link_up,
                                  char words[PHY_WORDS_SIZE]);

/* From the light at both ends of a link that is up, whether a sender is weak or the light is lost
 * on the way. Returns false if neither shows. */
bool phy_module_blame(const struct phy_module *const ends[2], const char *const names[2],
                      char words[PHY_WORDS_SIZE]);

#endif
