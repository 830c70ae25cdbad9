/* Many small allocations that are freed together. */
#ifndef TOPOLOGY_ARENA_H
#define TOPOLOGY_ARENA_H

#include "common/memory.h"

struct arena;

MEMORY_NEVER_NULL struct arena *arena_new(void);
void arena_free(struct arena *arena);

/* Zeroed. */
MEMORY_NEVER_NULL void *arena_allocate(struct arena *arena, size_t count, size_t size);

/* Both make their text printable, and cut it at a few kilobytes. */
MEMORY_NEVER_NULL const char *arena_text(struct arena *arena, const char *bytes);
MEMORY_NEVER_NULL const char *arena_format(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
