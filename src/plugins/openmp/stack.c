/* A copy of the outer part of a thread's stack. */
#include "plugins/openmp/stack.h"

#include <stdlib.h>

#include "common/memory.h"
#include "plugins/openmp/image.h"
#include "plugins/openmp/machine.h"

enum { WORD = sizeof(uint64_t), PIECE_WORDS = 2048 };

void stack_read(struct stack_copy *copy, struct remote *remote, struct range stack) {
    size_t size = stack.end > stack.start ? stack.end - stack.start : 0;
    size_t limit = (size < STACK_COPY_LIMIT ? size : STACK_COPY_LIMIT) / WORD, capacity = 0;
    *copy = (struct stack_copy){0};
    for (size_t done = 0; done < limit; done += PIECE_WORDS) {
        uint64_t piece[PIECE_WORDS];
        size_t count = limit - done < PIECE_WORDS ? limit - done : PIECE_WORDS;
        if (!remote_read(remote, stack.end - (done + count) * WORD, piece, count * WORD))
            break;
        size_t unused = 0;
        while (unused < count && !piece[unused])
            unused++;
        if (unused == count)
            continue;
        copy->words = memory_grow(copy->words, &capacity, done + count, WORD);
        memset(copy->words + copy->depth, 0, (done - copy->depth) * WORD);
        for (copy->depth = done; count > unused;)
            copy->words[copy->depth++] = piece[--count];
    }
}

bool stack_shows_call(const struct stack_copy *copy, struct remote *remote, uint64_t base,
                      const char *const *names, size_t count) {
    struct image image;
    if (!base || image_open(&image, remote, base) != IMAGE_READ)
        return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t size = 0, start = image_symbol(&image, remote, names[i], &size);
        for (size_t depth = 0; depth < copy->depth; depth++)
            if (range_holds((struct range){start + 1, start + size},
                            copy->words[depth] & MACHINE_RETURN_ADDRESS))
                return true;
    }
    return false;
}

void stack_free(struct stack_copy *copy) {
    free(copy->words);
    *copy = (struct stack_copy){0};
}
