/* Reads the module of a network interface, through hca-exporter-eeprom. Any thread may call. */
#ifndef HCA_EEPROM_H
#define HCA_EEPROM_H

#include "phy/eeprom.h"

/* Reads what is wanted and not `known` yet. */
void eeprom_read(const struct plugin_host *host, const char *netdev, struct phy_eeprom *eeprom);

#endif
