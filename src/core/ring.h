/* A lock-free ring of fixed-size frames, with one writer and any number of readers. */
#ifndef CORE_RING_H
#define CORE_RING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ring;

/* `depth` is 2 at least. */
struct ring *ring_new(size_t words, size_t depth);
void ring_free(struct ring *ring);
size_t ring_bytes(size_t words, size_t depth);

/* The writer's thread only. It never waits. */
void ring_push(struct ring *ring, const uint64_t *frame);

/* Any thread. Frames are numbered from 0; those from ring_oldest() up to ring_count() are held. */
uint64_t ring_count(const struct ring *ring);
uint64_t ring_oldest(const struct ring *ring);

/* Copies a whole frame, or fails if the writer has reused its slot. */
bool ring_read(const struct ring *ring, uint64_t number, uint64_t *frame);

/* Fails if the ring is empty, or if the writer overtook the reader many times running. */
bool ring_read_newest(const struct ring *ring, uint64_t *frame);

#endif
