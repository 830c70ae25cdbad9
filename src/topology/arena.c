/* Many small allocations that are freed together. */
#include "topology/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"

enum { FIRST_BLOCK = 512, LARGEST_BLOCK = 64 * 1024, TEXT_BYTES = 2048 };

struct block {
    struct block *older;
    size_t used, size;
    alignas(uint64_t) char bytes[];
};

struct arena {
    struct block *newest;
};

struct arena *arena_new(void) {
    return memory_new(1, sizeof(struct arena));
}

void arena_free(struct arena *arena) {
    while (arena->newest) {
        struct block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
    free(arena);
}

void *arena_allocate(struct arena *arena, size_t count, size_t size) {
    size_t bytes = (count * size + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1);
    struct block *block = arena->newest;
    if (!block || block->size - block->used < bytes) {
        size_t room = block && block->size < LARGEST_BLOCK ? 2 * block->size : LARGEST_BLOCK;
        room = block ? room : FIRST_BLOCK;
        room = bytes > room ? bytes : room;
        block = memory_new(1, sizeof *block + room);
        block->older = arena->newest;
        block->size = room;
        arena->newest = block;
    }
    block->used += bytes;
    return block->bytes + block->used - bytes;
}

const char *arena_text(struct arena *arena, const char *bytes) {
    char printable[TEXT_BYTES];
    size_t length = text_printable(printable, sizeof printable, bytes);
    return length ? memcpy(arena_allocate(arena, length + 1, 1), printable, length) : "";
}

const char *arena_format(struct arena *arena, const char *format, ...) {
    char bytes[TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(bytes, sizeof bytes, format, arguments);
    va_end(arguments);
    return arena_text(arena, bytes);
}
