/* What a collector may ask of hca-exporter-eeprom: one of these spans of one interface's module.
 * Each message is one packet of a Unix socket. */
#ifndef EEPROM_PROTOCOL_H
#define EEPROM_PROTOCOL_H

#include <net/if.h>
#include <stdint.h>

enum eeprom_span {
    EEPROM_HEAD,
    EEPROM_IDENTITY,
    EEPROM_SFF_MONITORS,
    EEPROM_SFF_LIMITS,
    EEPROM_CMIS_MONITORS,
    EEPROM_CMIS_OPTIONS,
    EEPROM_CMIS_LIMITS,
    EEPROM_CMIS_LANES,
    EEPROM_SPANS
};

enum { EEPROM_MOST_BYTES = 128 };

/* None has a latched flag in it, which a read would clear. */
static const struct eeprom_place {
    uint8_t page, offset, length;
} EEPROM_PLACES[EEPROM_SPANS] = {
    [EEPROM_HEAD] = {0, 0, 3},           [EEPROM_IDENTITY] = {0, 128, 128},
    [EEPROM_SFF_MONITORS] = {0, 22, 36}, [EEPROM_SFF_LIMITS] = {3, 128, 72},
    [EEPROM_CMIS_MONITORS] = {0, 14, 4}, [EEPROM_CMIS_OPTIONS] = {1, 159, 2},
    [EEPROM_CMIS_LIMITS] = {2, 128, 72}, [EEPROM_CMIS_LANES] = {0x11, 154, 48},
};

struct eeprom_request {
    uint32_t id, span;
    char netdev[IF_NAMESIZE];
};

struct eeprom_reply {
    uint32_t id;
    int32_t error; /* an errno, or 0 */
    uint8_t bytes[EEPROM_MOST_BYTES];
};

#endif
