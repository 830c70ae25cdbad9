/* What a vendor MAD may be, written out apart from the code that makes one. */
#ifndef UNIT_HARMLESS_H
#define UNIT_HARMLESS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* NULL if the packet is harmless; else what is wrong with it. */
static inline const char *harmless_fault(const uint8_t *packet) {
    static const struct {
        uint16_t attribute, id;
        uint8_t fixed[8],
            free[8]; /* of the register's first bytes: what must be set, and what may be */
    } ALLOWED[] = {
        {0x17, 0, {0}, {0}},
        {0x51, 0x5008, {0, 0, 0, 0x16}, {0, 0xff, 0x40}},
        {0x51, 0x5008, {0, 0, 0, 0x22}, {0, 0xff, 0x40}},
        {0x51, 0x5008, {0, 0, 0, 0x23}, {0, 0xff, 0x40}},
        {0x51, 0x503e, {0}, {0, 0xff, 0x40}},
        {0x51, 0x5031, {[7] = 1}, {0, 0xff, 0x40}},
        {0x51, 0x5031, {[7] = 3}, {0, 0xff, 0x40, 0, 0x20}},
        {0x51, 0x5031, {[7] = 6}, {0, 0xff, 0x40}},
        {0x51, 0x5002, {0}, {0, 0xff}},
        {0x51, 0x500a, {0}, {0, 0xff}},
        {0x51, 0x9003, {0}, {0x0f}},
        {0x51, 0x9001, {0}, {0}},
        {0x51, 0x9007, {0}, {0}},
        {0x51, 0x900a, {0}, {0}},
        {0x51, 0x9020, {0}, {0}},
    };
    if (packet[3] != 1)
        return "it is no Get";
    for (size_t i = 0; i < sizeof ALLOWED / sizeof *ALLOWED; i++) {
        uint8_t expected[256] = {1,
                                 0x0a,
                                 1,
                                 1,
                                 [17] = (uint8_t)ALLOWED[i].attribute,
                                 [22] = (uint8_t)(ALLOWED[i].id >> 8),
                                 (uint8_t)ALLOWED[i].id};
        memcpy(expected + 8, packet + 8, 8); /* the transaction */
        for (size_t byte = 0; byte < 8; byte++)
            expected[36 + byte] =
                ALLOWED[i].fixed[byte] | (packet[36 + byte] & ALLOWED[i].free[byte]);
        if (memcmp(packet, expected, sizeof expected) == 0)
            return NULL;
    }
    return "it is not on the list, or has a bit set beside its index";
}

#endif
