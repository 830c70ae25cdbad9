/* The layout of a row's sample in its ring: two times, four marks for each column, and then the
 * words that the catalogue places. A total is an integer; anything else is a double. */
#ifndef CORE_FRAME_H
#define CORE_FRAME_H

#include <string.h>

#include "plugin.h"

enum { FRAME_BEGAN, FRAME_ENDED, FRAME_MARKS };

#define FRAME_MARK_WORDS(columns) (((columns) + 15) / 16)
#define FRAME_MAX_WORDS                                                                            \
    (FRAME_MARKS + FRAME_MARK_WORDS(PLUGIN_MAX_COLUMNS) + 2 * PLUGIN_MAX_COLUMNS)

enum frame_mark {
    FRAME_KNOWN = 1,
    FRAME_STUCK = 2,
    /* The total may have missed events since the frame before, so no rate spans the two. */
    FRAME_GAP = 4,
    /* The same, since the last frame that went into the ring from which rates are taken. */
    FRAME_GAP_IN_STEP = 8,
};

static inline unsigned frame_marks(const uint64_t *frame, size_t column) {
    return (unsigned)(frame[FRAME_MARKS + column / 16] >> (column % 16 * 4)) & 15U;
}

static inline void frame_add_marks(uint64_t *frame, size_t column, unsigned marks) {
    frame[FRAME_MARKS + column / 16] |= (uint64_t)marks << (column % 16 * 4);
}

static inline double frame_number(uint64_t word) {
    double number;
    memcpy(&number, &word, sizeof number);
    return number;
}

static inline uint64_t frame_word(double number) {
    uint64_t word;
    memcpy(&word, &number, sizeof word);
    return word;
}

/* Divides by the time from the earlier read's start to the later read's end. Each counter was
 * latched somewhere inside its read, so a stalled read can lower a rate but never inflate it.
 * Negative if there is no rate. */
static inline double frame_rate(uint64_t earlier_total, uint64_t earlier_began,
                                uint64_t later_total, uint64_t later_ended) {
    if (later_ended <= earlier_began || later_total < earlier_total)
        return -1;
    return (double)(later_total - earlier_total) /
           ((double)(later_ended - earlier_began) / (double)PLUGIN_SECOND);
}

#endif
