/* Acknowledgements: the faults that an operator knows of. The writer only. */
#ifndef CORE_ACKS_H
#define CORE_ACKS_H

#include "core/subject.h"

enum { ACKS_MOST = 256 };

/* Times are by the wall clock. Texts are printable. */
struct ack {
    char pattern[PLUGIN_MAX_TEXT + 1], why[PLUGIN_MAX_TEXT + 1];
    uint64_t made, until;
    enum plugin_severity severity; /* it covers no graver condition */
    uint32_t user;
};

/* All zero is empty. */
struct acks {
    struct ack *items; /* oldest first */
    size_t count, capacity;
    bool unsaved;
};

/* It takes the place of one with the same pattern. Fails if there are too many. */
bool acks_add(struct acks *acks, const struct ack *ack);
/* Fails if none has this very pattern. */
bool acks_remove(struct acks *acks, const char *pattern);
/* Returns whether any had expired. */
bool acks_expire(struct acks *acks, uint64_t wall);
void acks_free(struct acks *acks);

/* Works out which of the row's raised conditions are acknowledged, and tells of any change. */
void acks_apply(struct table *table, struct row *row);

#endif
