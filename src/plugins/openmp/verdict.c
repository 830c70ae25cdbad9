/* Turns what is seen of one condition, time after time, into a verdict. Only evidence clears it. */
#include "plugins/openmp/verdict.h"

void verdict_update(struct condition_state *state, enum symptom symptom, uint64_t now,
                    const struct delays *delays) {
    hold_observe(&state->unseen, symptom == SYMPTOM_UNSEEN || symptom == SYMPTOM_ABSENT, now);
    state->faded |=
        hold_lasted(&state->unseen, true, now, delays->clear_time, delays->clear_samples);
    if (symptom == SYMPTOM_UNKNOWN || symptom == SYMPTOM_PENDING ||
        (symptom == SYMPTOM_UNSEEN && !state->ever_raised)) {
        state->symptom = (struct hold){0};
        if (symptom != SYMPTOM_PENDING || state->verdict != VERDICT_CLEAR)
            state->verdict = VERDICT_UNKNOWN;
        return;
    }
    struct hold *hold = &state->symptom;
    hold_observe(hold, symptom == SYMPTOM_PRESENT, now);
    bool resumed = symptom == SYMPTOM_PRESENT && state->last_known == VERDICT_RAISED;
    if (resumed || hold_lasted(hold, true, now, delays->raise_time, delays->raise_samples))
        state->last_known = state->verdict = VERDICT_RAISED;
    else if (symptom == SYMPTOM_DISPROVED ||
             hold_lasted(hold, false, now, delays->clear_time, delays->clear_samples))
        state->last_known = state->verdict = VERDICT_CLEAR;
    state->ever_raised |= state->verdict == VERDICT_RAISED;
}
