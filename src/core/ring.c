/* A lock-free ring of fixed-size frames, with one writer and any number of readers.
 *
 * A slot starts with a sequence word: 0 while it is being written, and N + 1 once it holds frame
 * N. A reader of frame N accepts its copy only if it saw N + 1 both before and after copying.
 *
 * No word is too old: the first check is an acquire load of a value that the writer released after
 * storing the frame, so each later load sees frame N or a newer one.
 *
 * No word is too new: the writer stores 0 before it touches the payload, and stores each payload
 * word with release. A reader whose acquire load sees such a word must therefore see that 0, or
 * something later, in its second check. N + 1 never comes back, because 64 bits do not wrap.
 *
 * Every shared word is atomic, so there is no data race, and ThreadSanitizer can say nothing about
 * tearing. tests/unit/test_ring.c looks for torn frames, and must find one without the recheck. */
#include "core/ring.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "common/memory.h"

enum { NEWEST_TRIES = 64 };

struct ring {
    uint32_t words, depth;
    _Atomic uint64_t count;
    _Atomic uint64_t slots[];
};

size_t ring_bytes(size_t words, size_t depth) {
    return sizeof(struct ring) + depth * (1 + words) * sizeof(uint64_t);
}

struct ring *ring_new(size_t words, size_t depth) {
    assert(depth >= 2 && depth <= UINT32_MAX);
    struct ring *ring = memory_new(1, ring_bytes(words, depth));
    ring->words = (uint32_t)words;
    ring->depth = (uint32_t)depth;
    return ring;
}

void ring_free(struct ring *ring) {
    free(ring);
}

static size_t slot_start(const struct ring *ring, uint64_t number) {
    return (size_t)(number % ring->depth) * (1 + ring->words);
}

void ring_push(struct ring *ring, const uint64_t *frame) {
    uint64_t number = atomic_load_explicit(&ring->count, memory_order_relaxed);
    _Atomic uint64_t *slot = &ring->slots[slot_start(ring, number)];
    atomic_store_explicit(slot, 0, memory_order_relaxed); /* being written */
    for (size_t i = 0; i < ring->words; i++)
        atomic_store_explicit(&slot[1 + i], frame[i], memory_order_release);
    atomic_store_explicit(slot, number + 1, memory_order_release);
    atomic_store_explicit(&ring->count, number + 1, memory_order_release);
}

uint64_t ring_count(const struct ring *ring) {
    return atomic_load_explicit(&ring->count, memory_order_acquire);
}

uint64_t ring_oldest(const struct ring *ring) {
    uint64_t count = ring_count(ring);
    return count > ring->depth ? count - ring->depth : 0;
}

bool ring_read(const struct ring *ring, uint64_t number, uint64_t *frame) {
    const _Atomic uint64_t *slot = &ring->slots[slot_start(ring, number)];
    if (atomic_load_explicit(slot, memory_order_acquire) != number + 1)
        return false;
    for (size_t i = 0, words = ring->words; i < words; i++)
        frame[i] = atomic_load_explicit(&slot[1 + i], memory_order_acquire);
    return atomic_load_explicit(slot, memory_order_relaxed) == number + 1; /* the recheck */
}

bool ring_read_newest(const struct ring *ring, uint64_t *frame) {
    for (int tries = 0; tries < NEWEST_TRIES; tries++) {
        uint64_t count = ring_count(ring);
        if (count > 0 && ring_read(ring, count - 1, frame))
            return true;
    }
    return false;
}
