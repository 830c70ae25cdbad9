/* Turns what is seen of one condition, time after time, into a verdict. Only evidence clears it. */
#ifndef OPENMP_VERDICT_H
#define OPENMP_VERDICT_H

#include "common/hold.h"

enum symptom {
    SYMPTOM_UNKNOWN, /* nothing can be told, or something else may have caused it */
    SYMPTOM_UNSEEN,  /* it does not show, but in this process it may not be able to */
    SYMPTOM_PENDING, /* neither yet: what is clear stays so, and nothing else becomes so */
    SYMPTOM_ABSENT,
    SYMPTOM_DISPROVED, /* beyond doubt, so that one observation is enough */
    SYMPTOM_PRESENT,
};

/* The daemon keeps a raised condition raised while its verdict is unknown. */
enum verdict { VERDICT_UNKNOWN, VERDICT_CLEAR, VERDICT_RAISED };

/* How long a symptom must have been present, or absent. */
struct delays {
    uint64_t raise_time, clear_time;
    uint32_t raise_samples, clear_samples;
};

/* All zero has seen nothing. */
struct condition_state {
    enum verdict verdict;
    enum verdict last_known;
    bool ever_raised; /* so the symptom can show in this process */
    bool faded; /* it has not shown for as long as would clear it, had an earlier collector raised
                   it */
    struct hold symptom, unseen;
};

void verdict_update(struct condition_state *state, enum symptom symptom, uint64_t now,
                    const struct delays *delays);

#endif
