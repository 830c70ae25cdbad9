/* Holds each raised condition's evidence still for /metrics. The sentence has counts that move with
 * every sample, and as a label each wording is a new series in Prometheus. One thread only. */
#ifndef HTTP_HELD_EVIDENCE_H
#define HTTP_HELD_EVIDENCE_H

#include "core/condition.h"

#define HELD_EVIDENCE_TIME (PLUGIN_SECOND * 15 * 60)

struct held_sentences {
    struct held_sentence *items;
    size_t count, capacity;
};

/* All zero is empty. */
struct held_evidence {
    struct held_sentences earlier, current; /* of the last pass, sorted; and of this one */
    uint64_t now;
};

/* Starts a pass over the conditions. One that a whole pass does not ask for is forgotten. */
void held_evidence_begin(struct held_evidence *held, uint64_t now);

/* Valid until the next pass. */
const char *held_evidence_of(struct held_evidence *held, const struct row *row,
                             const struct condition *condition);

void held_evidence_free(struct held_evidence *held);

#endif
