/* A Get is not always harmless: one bit of PPCNT's second word clears the port's counters, and one
 * of MTMP's third resets its peak. So a request is made from this table and an index, and no caller
 * can supply a byte of it. */
#include "mad/registers.h"

#include <infiniband/mad.h>

enum { ATTRIBUTE_GENERAL_INFO = 0x0017, ATTRIBUTE_REGISTER = 0x0051 };
enum { PPCNT = 0x5008, PDDR = 0x5031 };
enum { PNAT_IB_PORT = 1 << 6, IN_MICROWATTS = 1 << 5 };
enum index { NO_INDEX, ANY_PORT, LOCAL_PORT, TACHOMETER };

static const struct known_register {
    uint16_t id;
    enum index index;
    uint8_t group, page, options;
} REGISTERS[MAD_REGISTER_COUNT] = {
    [MAD_PPCNT_ERRORS] = {PPCNT, ANY_PORT, .group = 0x16},
    [MAD_PPCNT_RETRANSMISSIONS] = {PPCNT, ANY_PORT, .group = 0x22},
    [MAD_PPCNT_HISTOGRAM] = {PPCNT, ANY_PORT, .group = 0x23},
    [MAD_PPHCR] = {0x503e, .index = ANY_PORT},
    [MAD_PDDR_DIAGNOSIS] = {PDDR, ANY_PORT, .page = 1},
    [MAD_PDDR_MODULE] = {PDDR, ANY_PORT, .page = 3},
    [MAD_PDDR_MODULE_MICROWATTS] = {PDDR, ANY_PORT, .page = 3, .options = IN_MICROWATTS},
    [MAD_PDDR_LINK_DOWN] = {PDDR, ANY_PORT, .page = 6},
    [MAD_PMLP] = {0x5002, .index = LOCAL_PORT},
    [MAD_PLIB] = {0x500a, .index = LOCAL_PORT},
    [MAD_MTMP] = {.id = 0x900a},
    [MAD_MFCR] = {.id = 0x9001},
    [MAD_MFSM] = {0x9003, .index = TACHOMETER},
    [MAD_FORE] = {.id = 0x9007},
    [MAD_MGIR] = {.id = 0x9020},
};

enum { BYTE_TACHOMETER, BYTE_PORT, BYTE_PNAT, BYTE_GROUP, BYTE_OPTIONS, BYTE_PAGE = 7 };

static uint32_t attribute_of(enum mad_register name) {
    return name == MAD_GENERAL_INFO ? ATTRIBUTE_GENERAL_INFO : ATTRIBUTE_REGISTER;
}

void mad_register_build(uint8_t *packet, struct mad_register_request request) {
    const struct known_register *known = &REGISTERS[request.name];
    uint8_t *words = packet + MAD_REGISTER_OFFSET;
    mad_set_field(packet, 0, IB_MAD_ATTRID_F, attribute_of(request.name));
    mad_set_field(packet, 0, IB_MAD_ATTRMOD_F, known->id);
    if (known->index == TACHOMETER)
        words[BYTE_TACHOMETER] = request.index & 0x0f;
    else if (known->index != NO_INDEX)
        words[BYTE_PORT] = request.index;
    if (known->index == ANY_PORT && request.by_ib_port)
        words[BYTE_PNAT] = PNAT_IB_PORT;
    words[BYTE_GROUP] = known->group;
    words[BYTE_OPTIONS] = known->options;
    words[BYTE_PAGE] = known->page;
}

bool mad_register_matches(const uint8_t *packet, struct mad_register_request request) {
    const struct known_register *known = &REGISTERS[request.name];
    const uint8_t *words = packet + MAD_REGISTER_OFFSET;
    if (mad_get_field((void *)packet, 0, IB_MAD_ATTRID_F) != attribute_of(request.name) ||
        (mad_get_field((void *)packet, 0, IB_MAD_ATTRMOD_F) & UINT16_MAX) != known->id)
        return false;
    if (known->id != PPCNT && known->id != PDDR)
        return true;
    return words[BYTE_PORT] == request.index &&
           (known->id == PPCNT ? (words[BYTE_GROUP] & 0x3f) == known->group
                               : words[BYTE_PAGE] == known->page);
}
