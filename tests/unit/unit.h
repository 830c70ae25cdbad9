/* What every unit test includes: cmocka, and a seeded generator for property tests. */
#ifndef UNIT_UNIT_H
#define UNIT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

/* A linear congruential generator's high halves, two to a word. */
static inline uint64_t unit_random(uint64_t *seed) {
    uint64_t word = 0;
    for (int half = 0; half < 2; half++) {
        *seed = *seed * 6364136223846793005U + 1442695040888963407U;
        word = word << 32 | *seed >> 32;
    }
    return word;
}

#endif
