/* Another process's memory. Every byte that comes from it is that process's to choose. */
#ifndef OPENMP_REMOTE_H
#define OPENMP_REMOTE_H

#include <string.h>

#include "plugins/openmp/procfs.h"

struct member;

struct remote {
    /* Copies `size` bytes from each address to consecutive places in `out`; all, or false. */
    bool (*gather)(struct remote *remote, const uint64_t *addresses, size_t count, size_t size,
                   void *out);
    /* What a thread sleeps on at this instant. */
    enum sleep (*sleep)(struct remote *remote, struct member *member);
    /* The same, more closely and at more cost, for a thread that seems to wait for a lock. */
    enum sleep (*examine)(struct remote *remote, struct member *member);
    size_t budget; /* addresses that may still be read, which bounds every walk */
};

static inline bool remote_gather(struct remote *remote, const uint64_t *addresses, size_t count,
                                 size_t size, void *out) {
    if (count > remote->budget)
        return false;
    remote->budget -= count;
    return count == 0 || remote->gather(remote, addresses, count, size, out);
}

static inline bool remote_read(struct remote *remote, uint64_t address, void *out, size_t size) {
    return remote_gather(remote, &address, 1, size, out);
}

/* Whether a word could be the address of something with this alignment. */
static inline bool remote_points(uint64_t word, uint64_t alignment) {
    return word > UINT16_MAX && word < UINT64_C(1) << 56 && word % alignment == 0;
}

/* The word at an address, or 0. */
static inline uint64_t remote_word(struct remote *remote, uint64_t address) {
    uint64_t word = 0;
    return remote_points(address, 8) && remote_read(remote, address, &word, 8) ? word : 0;
}

/* Fields of a block that was read. */

static inline uint64_t block_word(const void *block, size_t offset) {
    uint64_t word = 0;
    memcpy(&word, (const char *)block + offset, sizeof word);
    return word;
}

static inline uint32_t block_int(const void *block, size_t offset) {
    uint32_t number = 0;
    memcpy(&number, (const char *)block + offset, sizeof number);
    return number;
}

#endif
