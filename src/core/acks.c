/* Acknowledgements: the faults that an operator knows of. */
#include "core/acks.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/text.h"

static void remove_at(struct acks *acks, size_t index) {
    memmove(&acks->items[index], &acks->items[index + 1],
            (--acks->count - index) * sizeof *acks->items);
    acks->unsaved = true;
}

bool acks_remove(struct acks *acks, const char *pattern) {
    for (size_t i = 0; i < acks->count; i++) {
        if (strcmp(acks->items[i].pattern, pattern) == 0) {
            remove_at(acks, i);
            return true;
        }
    }
    return false;
}

bool acks_add(struct acks *acks, const struct ack *ack) {
    acks_remove(acks, ack->pattern);
    if (acks->count == ACKS_MOST)
        return false;
    acks->items = memory_grow(acks->items, &acks->capacity, acks->count + 1, sizeof *acks->items);
    acks->items[acks->count++] = *ack;
    acks->unsaved = true;
    return true;
}

bool acks_expire(struct acks *acks, uint64_t wall) {
    size_t before = acks->count;
    for (size_t i = before; i-- > 0;)
        if (wall >= acks->items[i].until)
            remove_at(acks, i);
    return acks->count < before;
}

void acks_free(struct acks *acks) {
    free(acks->items);
    *acks = (struct acks){0};
}

struct search {
    const struct acks *acks;
    enum plugin_severity severity;
    const struct ack **found; /* is set to the newest that covers a path */
};

static bool covers(const char *path, const void *context) {
    const struct search *search = context;
    for (size_t i = search->acks->count; i-- > 0;) {
        const struct ack *ack = &search->acks->items[i];
        if (search->severity <= ack->severity && condition_matches(ack->pattern, path)) {
            *search->found = ack;
            return true;
        }
    }
    return false;
}

/* Returns whether it is no worse than when the acknowledgement first covered it. */
static bool stays_within(struct condition *condition, const struct ack *ack) {
    if (condition->ack.made != ack->made) {
        condition->ack.made = ack->made;
        condition->ack.gravity = condition->gravity;
        condition->ack.outgrown = false;
    }
    condition->ack.outgrown |= condition->gravity > condition->ack.gravity * condition->tolerance;
    return !condition->ack.outgrown;
}

static const struct ack *find_ack(const struct table *table, const struct row *row,
                                  struct condition *condition) {
    const struct plugin_column *column = &table->catalogue->declared->columns[condition->column];
    const struct ack *ack = NULL;
    struct search search = {table->judging->acks, column->severity, &ack};
    if (!search.acks || !search.acks->count)
        return NULL;
    char path[CONDITION_PATH_SIZE];
    condition_path(path, row, column->name);
    if (covers(path, &search) && stays_within(condition, ack))
        return ack;
    return condition_shares_match(condition, false, covers, &search) ? ack : NULL;
}

static void apply(struct table *table, struct row *row, struct condition *condition) {
    uint64_t made = condition->ack.made;
    const struct ack *ack = find_ack(table, row, condition);
    if (condition->acknowledged == (ack != NULL) && made == condition->ack.made)
        return;
    free(condition->why);
    condition->why = ack ? memory_text(ack->why) : NULL;
    condition->acknowledged = ack;
    subject_resave(table, row->subject, SUBJECT_SAVE_NOW);
    uint64_t wall = table->judging->wall();
    char *evidence =
        ack ? memory_format("for %s, by user %u: %s",
                            text_duration(ack->until > wall ? ack->until - wall : 0).text,
                            ack->user, ack->why)
            : memory_format("it is no longer acknowledged%s",
                            condition->ack.outgrown ? ", as it has got worse" : "");
    subject_tell(table, row, ack ? EVENT_ACKNOWLEDGED : EVENT_CHANGED, condition->column, evidence);
    free(evidence);
}

void acks_apply(struct table *table, struct row *row) {
    for (size_t i = 0; i < table->catalogue->condition_count; i++)
        if (row->subject->conditions[i].raised)
            apply(table, row, row->subject->conditions[i].raised);
}
