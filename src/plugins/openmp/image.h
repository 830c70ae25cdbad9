/* A shared library as it lies in another process's memory. Its file is never opened. */
#ifndef OPENMP_IMAGE_H
#define OPENMP_IMAGE_H

#include "plugins/openmp/remote.h"

struct image {
    uint64_t base;
    uint64_t data, data_size; /* the writable segment that ends in zeroed variables */
    uint64_t symbols, strings, hash, gnu_hash, relocations, relocations_size;
};

enum image_result { IMAGE_READ, IMAGE_BAD, IMAGE_FOREIGN /* for another processor */ };

enum image_result image_open(struct image *image, struct remote *remote, uint64_t base);

/* The address of a symbol that the library defines and exports, or 0. */
uint64_t image_symbol(const struct image *image, struct remote *remote, const char *name,
                      uint64_t *size);

/* Where the library's thread-local variables lie, relative to a thread's control block. Returns
 * how many it found, up to `limit`. */
size_t image_thread_locals(const struct image *image, struct remote *remote, uint64_t *offsets,
                           size_t limit);

#endif
