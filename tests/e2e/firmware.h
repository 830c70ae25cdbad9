/* A stand-in for NVIDIA's firmware, which vendor_mads.c and pci_adapter.c both put behind their way
 * in. A register is a file in $FIRMWARE/NODE, or else in $FIRMWARE/any, called ID.PAGE.INDEX or
 * else ID.PAGE. A file of one byte is the status of a refusal. */
#ifndef E2E_FIRMWARE_H
#define E2E_FIRMWARE_H

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FIRMWARE_NO_REGISTER = 0x14,
    FIRMWARE_PPCNT = 0x5008,
    FIRMWARE_PDDR = 0x5031,
    FIRMWARE_MFSM = 0x9003
};

static inline ssize_t firmware_load(unsigned node, const char *name, uint8_t *bytes, size_t size) {
    char own[16], path[512];
    snprintf(own, sizeof own, "%u", node);
    for (const char *const *folder = (const char *const[]){own, "any", NULL}; *folder; folder++) {
        snprintf(path, sizeof path, "%s/%s/%s", getenv("FIRMWARE"), *folder, name);
        int file = openat(AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
        if (file < 0)
            continue;
        ssize_t length = read(file, bytes, size);
        close(file);
        return length;
    }
    return -1;
}

/* `bytes` has the request, and gets the register. Returns a MAD's status. */
static inline uint8_t firmware_read(unsigned node, unsigned id, uint8_t *bytes, size_t size) {
    uint8_t asked[8];
    memcpy(asked, bytes, sizeof asked);
    unsigned page = id == FIRMWARE_PPCNT  ? asked[3] & 0x3fU
                    : id == FIRMWARE_PDDR ? asked[7] + (asked[4] & 0x20 ? 0x80U : 0)
                                          : 0;
    char name[32];
    memset(bytes, 0, size);
    snprintf(name, sizeof name, "%04x.%02x.%u", id, page, asked[id != FIRMWARE_MFSM]);
    ssize_t length = firmware_load(node, name, bytes, size);
    name[strlen("5008.16")] = '\0';
    length = length < 0 ? firmware_load(node, name, bytes, size) : length;
    if (length <= 1)
        return length == 1 ? bytes[0] : FIRMWARE_NO_REGISTER;
    if (id == FIRMWARE_PPCNT || id == FIRMWARE_PDDR)
        memcpy(bytes, asked, sizeof asked);
    return 0;
}

#endif
