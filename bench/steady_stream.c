/* steady_stream FILE WORDS-A-SECOND: keeps a counter file at the count of a steady stream. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"

int main(int count, char **words) {
    int file = count == 3 ? open(words[1], O_WRONLY) : -1;
    if (file < 0)
        return EXIT_FAILURE;
    double per_nanosecond = strtod(words[2], NULL) / 1e9;
    /* It spins, since a count that is late by a sleep's overshoot would make a false peak. */
    for (uint64_t began = clock_now();;) {
        char text[32];
        uint64_t value = (uint64_t)((double)(clock_now() - began) * per_nanosecond);
        int length = snprintf(text, sizeof text, "%" PRIu64 "\n", value + UINT64_C(100000000000000));
        if (pwrite(file, text, (size_t)length, 0) != length)
            return EXIT_FAILURE;
    }
}
