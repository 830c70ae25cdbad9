/* A copy of the outer part of a thread's stack. */
#include "plugins/openmp/stack.h"

#include <stdlib.h>

#include "common/memory.h"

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

void stack_free(struct stack_copy *copy) {
    free(copy->words);
    *copy = (struct stack_copy){0};
}
