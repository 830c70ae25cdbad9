/* A copy of the outer part of a thread's stack. Its stack pointer is not known, so the copy also
 * holds what calls that have returned left behind. */
#ifndef OPENMP_STACK_H
#define OPENMP_STACK_H

#include "plugins/openmp/maps.h"
#include "plugins/openmp/remote.h"

enum { STACK_COPY_LIMIT = 256 * 1024 };

/* All zero is empty. */
struct stack_copy {
    uint64_t *words; /* the outermost first */
    size_t depth;
};

/* Reads down from the end of the range for as far as it can, and leaves out what was never used. */
void stack_read(struct stack_copy *copy, struct remote *remote, struct range stack);

/* Whether it holds a return address in one of these functions, which the library at `base` exports.
 */
bool stack_shows_call(const struct stack_copy *copy, struct remote *remote, uint64_t base,
                      const char *const *names, size_t count);

void stack_free(struct stack_copy *copy);

#endif
