/* Allocation that ends the process when memory runs out. */
#include "common/memory.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int exit_status;

void memory_exit_with(int status) {
    exit_status = status;
}

void *memory_check(void *pointer) {
    if (!pointer) {
        fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
        if (exit_status)
            _Exit(exit_status);
        abort();
    }
    return pointer;
}

void *memory_new(size_t count, size_t size) {
    return memory_check(calloc(count ? count : 1, size ? size : 1));
}

void *memory_grow(void *array, size_t *capacity, size_t needed, size_t size) {
    if (array && needed <= *capacity)
        return array;
    *capacity = needed > *capacity * 2 ? needed : *capacity * 2;
    if (*capacity < 8)
        *capacity = 8;
    return memory_check(reallocarray(array, *capacity, size));
}

char *memory_text(const char *text) {
    return memory_check(strdup(text));
}

char *memory_format(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return memory_check(length < 0 ? NULL : text);
}
