/* Big-endian fields of a register or an EEPROM. */
#ifndef PHY_BYTES_H
#define PHY_BYTES_H

#include <stddef.h>
#include <stdint.h>

static inline uint64_t bytes_number(const uint8_t *at, size_t size) {
    uint64_t number = 0;
    while (size--)
        number = number << 8 | *at++;
    return number;
}

static inline uint16_t bytes_u16(const uint8_t *at) {
    return (uint16_t)bytes_number(at, 2);
}

static inline int16_t bytes_s16(const uint8_t *at) {
    return (int16_t)bytes_u16(at);
}

/* Copies a field of ASCII that spaces pad or a NUL ends, into `size` + 1 bytes. With any other byte
 * in it, it was misread, and the text is empty. */
static inline void bytes_text(char *text, const uint8_t *at, size_t size) {
    size_t length = 0, kept = 0;
    for (; size && *at == ' '; size--)
        at++;
    for (; length < size && at[length] >= ' ' && at[length] <= '~'; length++) {
        text[length] = (char)at[length];
        kept = at[length] == ' ' ? kept : length + 1;
    }
    text[length < size && at[length] ? 0 : kept] = '\0';
}

#endif
