/* A count over recent time. */
#include "core/window.h"

#include <math.h>
#include <string.h>

void window_expire(struct window *window, uint64_t length, int64_t now) {
    size_t old = 0;
    while (old < window->count && now - window->slices[old].opened >= (int64_t)length)
        old++;
    window->count -= old;
    memmove(window->slices, window->slices + old, window->count * sizeof *window->slices);
}

void window_add(struct window *window, uint64_t length, int64_t began, int64_t now, double count) {
    window_expire(window, length, now);
    size_t used = window->count;
    if (used == 0 || (used <= WINDOW_SLICES &&
                      now - window->slices[used - 1].opened >= (int64_t)(length / WINDOW_SLICES)))
        window->slices[window->count++] = (struct window_slice){.began = began, .opened = now};
    window->slices[window->count - 1].count += count;
}

double window_sum(const struct window *window) {
    double sum = 0;
    for (size_t i = 0; i < window->count; i++)
        sum += window->slices[i].count;
    return sum;
}

double window_fullest_slice(const struct window *window) {
    double fullest = 0;
    for (size_t i = 0; i < window->count; i++)
        fullest = fmax(fullest, window->slices[i].count);
    return fullest;
}
