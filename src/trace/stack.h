/* Replays a thread's Enter and Leave events, and charges its time to regions. */
#ifndef TRACE_STACK_H
#define TRACE_STACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { STACK_MAX_DEPTH = 100000 };

/* What is done about events that do not nest. */
enum stack_repair {
    STACK_CLOSED_WITH_CALLER,
    STACK_LEAVE_IGNORED,
    STACK_CLOSED_AT_END,
    STACK_REPAIRS
};

enum stack_fault { STACK_SOUND, STACK_TIME_REVERSED, STACK_TOO_DEEP };

/* Times are in the archive's ticks. A region that calls itself counts each tick once. */
struct stack_tally {
    uint64_t calls, inclusive, exclusive;
    uint64_t outside_mpi; /* the part of `inclusive` */
    uint32_t open;        /* how many of its calls are on the stack */
    bool mpi;             /* set by the caller */
};

/* Time during which the measurement was switched off is neither in MPI nor outside it. */
struct stack_thread {
    uint64_t first, last, in_mpi, outside_mpi;
    bool started, paused;
    struct {
        uint64_t count;
        uint32_t region; /* the first one */
    } repairs[STACK_REPAIRS];
};

struct stack {
    struct stack_tally *tallies; /* by region; they add up over threads until stack_clear() */
    uint32_t *called;            /* the regions whose tallies are not zero */
    size_t called_count;

    struct stack_thread thread;
    struct stack_frame *frames;
    size_t depth, capacity, mpi_depth;
};

void stack_init(struct stack *stack, size_t regions);
void stack_free(struct stack *stack);

/* For any other event that shows the thread to be alive. */
enum stack_fault stack_advance(struct stack *stack, uint64_t time);
enum stack_fault stack_enter(struct stack *stack, uint64_t time, uint32_t region);
enum stack_fault stack_leave(struct stack *stack, uint64_t time, uint32_t region);
enum stack_fault stack_pause(struct stack *stack, uint64_t time, bool paused);

/* Closes what is still open, and makes ready for the next thread. */
struct stack_thread stack_finish(struct stack *stack);
void stack_clear(struct stack *stack);

#endif
