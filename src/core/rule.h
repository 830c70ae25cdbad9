/* Looks for a condition's symptom by one of its rules. The writer only. */
#ifndef CORE_RULE_H
#define CORE_RULE_H

#include "core/subject.h"

/* Where a condition's rules disagree, the value that comes last here decides. */
enum symptom {
    SYMPTOM_UNSEEN,         /* nothing that it reads is there, or ever was */
    SYMPTOM_NOT_APPLICABLE, /* the row cannot have it */
    SYMPTOM_ABSENT,
    SYMPTOM_DORMANT, /* it cannot show now, as a slow link's cannot while the link is down */
    SYMPTOM_BLIND,   /* something that it reads is stuck, or has gone */
    SYMPTOM_TOO_SOON,
    SYMPTOM_PRESENT,
};

struct observation {
    enum symptom symptom;
    /* Set if the symptom is present, or absent from a condition that is raised. */
    char evidence[PLUGIN_MAX_TEXT + 1];
    double value, limit, gravity, tolerance, growth, growth_seconds; /* as in struct condition */
};

/* Starts an observation that has no evidence. */
void rule_begin(struct observation *observation, enum symptom symptom);

/* What a row is judged on. */
struct rule_input {
    struct table *table;
    struct row *row;
    const uint64_t *frame; /* its newest, not yet in its ring; NULL if the row is lost */
    int64_t now;
    uint64_t interval;
};

/* `index` is among the table's rules. `raised` is whether its condition is. */
void rule_observe(const struct rule_input *input, size_t index, bool raised,
                  struct observation *observation);

/* Drops the rule's window and best value, so that it starts from what it sees next. */
void rule_forget(struct subject *subject, size_t index, bool raised);

#endif
