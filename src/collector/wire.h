/* Reads fields from bytes that another process wrote, on the same machine, without trusting them.
 */
#ifndef COLLECTOR_WIRE_H
#define COLLECTOR_WIRE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* After an overrun `failed` is set, and reads give zeros and empty strings. */
struct wire {
    const char *at, *end;
    bool failed;
};

static inline void wire_fail(struct wire *wire) {
    wire->failed = true;
    wire->at = wire->end;
}

static inline void wire_read(struct wire *wire, void *field, size_t size) {
    if ((size_t)(wire->end - wire->at) < size) {
        memset(field, 0, size);
        wire_fail(wire);
        return;
    }
    memcpy(field, wire->at, size);
    wire->at += size;
}

static inline uint8_t wire_byte(struct wire *wire) {
    uint8_t byte;
    wire_read(wire, &byte, sizeof byte);
    return byte;
}

static inline uint64_t wire_word(struct wire *wire) {
    uint64_t word;
    wire_read(wire, &word, sizeof word);
    return word;
}

/* Points into the bytes. */
static inline const char *wire_text(struct wire *wire) {
    const char *text = wire->at;
    const char *nul = memchr(text, '\0', (size_t)(wire->end - text));
    if (!nul) {
        wire_fail(wire);
        return "";
    }
    wire->at = nul + 1;
    return text;
}

#endif
