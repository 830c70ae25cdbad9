/* A growing run of bytes. */
#ifndef COMMON_BUFFER_H
#define COMMON_BUFFER_H

#include <stddef.h>
#include <string.h>

/* All zero is empty. */
struct buffer {
    char *data;
    size_t length, capacity;
};

/* Returns room for `size` more bytes, which the caller then adds to `length`. */
char *buffer_reserve(struct buffer *buffer, size_t size);

static inline void buffer_append(struct buffer *buffer, const void *bytes, size_t size) {
    if (!buffer->data || buffer->capacity - buffer->length < size)
        buffer_reserve(buffer, size);
    if (size)
        memcpy(buffer->data + buffer->length, bytes, size);
    buffer->length += size;
}

static inline void buffer_add(struct buffer *buffer, const char *text) {
    buffer_append(buffer, text, strlen(text));
}

void buffer_format(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The bytes as a C string, valid until the buffer changes. */
char *buffer_text(struct buffer *buffer);

void buffer_free(struct buffer *buffer);

#endif
