/* The two ways in which a condition remembers: a count over recent time, and a fault's age. */
#include "plugins/hca/window.h"

double window_add(struct window *window, uint64_t length, uint64_t now, uint64_t count) {
    uint64_t slice = now / (length / WINDOW_SLICES);
    for (unsigned i = 0; i < WINDOW_SLICES && window->newest + i < slice; i++)
        window->slices[(slice - i) % WINDOW_SLICES] = 0;
    if (slice > window->newest)
        window->newest = slice;
    uint32_t *current = &window->slices[window->newest % WINDOW_SLICES];
    if (__builtin_add_overflow(*current, count, current))
        *current = UINT32_MAX;
    uint64_t sum = 0;
    for (unsigned i = 0; i < WINDOW_SLICES; i++)
        sum += window->slices[i];
    return (double)sum;
}

bool hold_update(struct hold *hold, uint64_t length, uint64_t now, bool faulty) {
    if (faulty && !hold->faulty)
        hold->since = now;
    hold->faulty = faulty;
    hold->was_well |= !faulty;
    return faulty && (!hold->was_well || now - hold->since >= length);
}
