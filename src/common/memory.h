/* Allocation that ends the process when memory runs out: the supervisor starts another. */
#ifndef COMMON_MEMORY_H
#define COMMON_MEMORY_H

#include <stddef.h>

#define MEMORY_NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

/* For a command whose status scripts read: it then ends with this one, and not by abort(). */
void memory_exit_with(int status);

/* Zeroed. */
MEMORY_NEVER_NULL void *memory_new(size_t count, size_t size);

/* Returns `array` with room for `needed` elements, updating `capacity`. New room is not zeroed. */
MEMORY_NEVER_NULL void *memory_grow(void *array, size_t *capacity, size_t needed, size_t size);

MEMORY_NEVER_NULL char *memory_text(const char *text);
MEMORY_NEVER_NULL char *memory_format(const char *format, ...)
    __attribute__((format(printf, 1, 2)));

/* For what a library allocated. */
MEMORY_NEVER_NULL void *memory_check(void *pointer);

#endif
