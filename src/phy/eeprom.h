/* Turns the EEPROM of an SFF-8636 or CMIS module into values. Any bytes are safe to decode. */
#ifndef PHY_EEPROM_H
#define PHY_EEPROM_H

#include "eeprom/protocol.h"
#include "phy/module.h"

#define PHY_SPAN(span) (1U << (span))
/* Those that cannot change while the module stays in. */
#define PHY_FIXED_SPANS                                                                            \
    (PHY_SPAN(EEPROM_IDENTITY) | PHY_SPAN(EEPROM_SFF_LIMITS) | PHY_SPAN(EEPROM_CMIS_OPTIONS) |     \
     PHY_SPAN(EEPROM_CMIS_LIMITS))

struct phy_eeprom {
    unsigned known; /* a bit for each span */
    uint8_t spans[EEPROM_SPANS][EEPROM_MOST_BYTES];
};

/* The spans that the module has, as far as those before them tell. */
unsigned phy_eeprom_wanted(const struct phy_eeprom *eeprom);

/* By the module's lanes. It stays unread if a span that is wanted is not known. */
void phy_eeprom_decode(const struct phy_eeprom *eeprom, struct phy_module *module);

#endif
