/* A count over recent time. Times are signed, since one from an earlier boot is before zero. */
#ifndef CORE_WINDOW_H
#define CORE_WINDOW_H

#include <stddef.h>
#include <stdint.h>

#define WINDOW_SLICES 30

struct window_slice {
    int64_t began; /* the sample before the one that opened it */
    int64_t opened;
    double count;
};

/* All zero is empty. */
struct window {
    size_t count;
    struct window_slice slices[WINDOW_SLICES + 1]; /* oldest first */
};

/* Drops what is older than `length`. A count leaves up to a slice early, and never late. */
void window_expire(struct window *window, uint64_t length, int64_t now);

/* Adds what was counted since `began`. */
void window_add(struct window *window, uint64_t length, int64_t began, int64_t now, double count);

double window_sum(const struct window *window);
double window_fullest_slice(const struct window *window);

#endif
