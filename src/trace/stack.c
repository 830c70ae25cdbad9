/* Replays a thread's Enter and Leave events, and charges its time to regions. */
#include "trace/stack.h"

#include <stdlib.h>

#include "common/memory.h"

struct stack_frame {
    uint32_t region;
    uint64_t entered, outside_mpi; /* the thread's clocks at the Enter */
};

void stack_init(struct stack *stack, size_t regions) {
    *stack = (struct stack){.tallies = memory_new(regions, sizeof *stack->tallies),
                            .called = memory_new(regions, sizeof *stack->called)};
}

void stack_free(struct stack *stack) {
    free(stack->tallies);
    free(stack->called);
    free(stack->frames);
}

enum stack_fault stack_advance(struct stack *stack, uint64_t time) {
    struct stack_thread *thread = &stack->thread;
    if (!thread->started) {
        thread->started = true;
        thread->first = thread->last = time;
    }
    if (time < thread->last)
        return STACK_TIME_REVERSED;
    uint64_t passed = time - thread->last;
    thread->last = time;
    if (stack->depth)
        stack->tallies[stack->frames[stack->depth - 1].region].exclusive += passed;
    if (!thread->paused)
        *(stack->mpi_depth ? &thread->in_mpi : &thread->outside_mpi) += passed;
    return STACK_SOUND;
}

enum stack_fault stack_enter(struct stack *stack, uint64_t time, uint32_t region) {
    if (stack_advance(stack, time) != STACK_SOUND)
        return STACK_TIME_REVERSED;
    if (stack->depth == STACK_MAX_DEPTH)
        return STACK_TOO_DEEP;
    if (stack->depth == stack->capacity)
        stack->frames =
            memory_grow(stack->frames, &stack->capacity, stack->depth + 1, sizeof *stack->frames);
    stack->frames[stack->depth++] = (struct stack_frame){region, time, stack->thread.outside_mpi};
    struct stack_tally *tally = &stack->tallies[region];
    if (tally->calls++ == 0)
        stack->called[stack->called_count++] = region;
    tally->open++;
    stack->mpi_depth += tally->mpi;
    return STACK_SOUND;
}

static uint32_t pop(struct stack *stack) {
    const struct stack_frame *frame = &stack->frames[--stack->depth];
    struct stack_tally *tally = &stack->tallies[frame->region];
    stack->mpi_depth -= tally->mpi;
    if (--tally->open == 0) {
        tally->inclusive += stack->thread.last - frame->entered;
        tally->outside_mpi += stack->thread.outside_mpi - frame->outside_mpi;
    }
    return frame->region;
}

static void note_repair(struct stack *stack, enum stack_repair repair, uint32_t region) {
    if (stack->thread.repairs[repair].count++ == 0)
        stack->thread.repairs[repair].region = region;
}

enum stack_fault stack_leave(struct stack *stack, uint64_t time, uint32_t region) {
    if (stack_advance(stack, time) != STACK_SOUND)
        return STACK_TIME_REVERSED;
    if (stack->tallies[region].open == 0)
        note_repair(stack, STACK_LEAVE_IGNORED, region);
    else
        for (uint32_t closed = pop(stack); closed != region; closed = pop(stack))
            note_repair(stack, STACK_CLOSED_WITH_CALLER, closed);
    return STACK_SOUND;
}

enum stack_fault stack_pause(struct stack *stack, uint64_t time, bool paused) {
    enum stack_fault fault = stack_advance(stack, time);
    stack->thread.paused = paused;
    return fault;
}

struct stack_thread stack_finish(struct stack *stack) {
    while (stack->depth)
        note_repair(stack, STACK_CLOSED_AT_END, pop(stack));
    struct stack_thread thread = stack->thread;
    stack->thread = (struct stack_thread){0};
    return thread;
}

void stack_clear(struct stack *stack) {
    while (stack->called_count) {
        struct stack_tally *tally = &stack->tallies[stack->called[--stack->called_count]];
        *tally = (struct stack_tally){.mpi = tally->mpi};
    }
}
