/* The two ways in which a condition remembers: a count over recent time, and a fault's age. */
#ifndef HCA_WINDOW_H
#define HCA_WINDOW_H

#include <stdbool.h>
#include <stdint.h>

#define WINDOW_SLICES 30

/* All zero is empty. */
struct window {
    uint64_t newest; /* the number of the current slice of time */
    uint32_t slices[WINDOW_SLICES];
};

/* Adds `count`, and returns the sum over the last `length`. What was added leaves the sum up to a
 * slice early, and never late. */
double window_add(struct window *window, uint64_t length, uint64_t now, uint64_t count);

/* All zero has never been well. */
struct hold {
    bool was_well, faulty;
    uint64_t since;
};

/* Whether the fault has lasted for `length`, or has been there from the first. */
bool hold_update(struct hold *hold, uint64_t length, uint64_t now, bool faulty);

#endif
