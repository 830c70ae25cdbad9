/* Acknowledgements: the faults that an operator knows of. */
#include "core/acks.h"

#include <math.h>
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
    const struct table *table;
    enum plugin_severity severity;
    const struct ack **found; /* is set to the newest that covers what is asked about */
};

/* Matches each pattern against the name that the hardware had when the acknowledgement was made, so
 * that it follows an adapter that has been renamed since. */
static bool covers(const struct search *search, const struct row *row, size_t column) {
    const struct acks *acks = search->table->judging->acks;
    for (size_t i = acks->count; i-- > 0;) {
        const struct ack *ack = &acks->items[i];
        char path[CONDITION_PATH_SIZE];
        condition_path_as(path, row, row->table->declared->columns[column].name,
                          subject_name_at(row, ack->made));
        if (search->severity <= ack->severity && condition_matches(ack->pattern, path)) {
            *search->found = ack;
            return true;
        }
    }
    return false;
}

static bool covers_share(const char *path, const void *context) {
    const struct search *search = context;
    for (size_t i = 0; i < search->table->plugin->table_count; i++) {
        const struct table *members = &search->table->siblings[i];
        size_t column = members->catalogue->raised_when_lost;
        for (size_t j = 0; column != CATALOGUE_NONE && j < members->row_count; j++) {
            const struct row *row = members->rows[j];
            char own[CONDITION_PATH_SIZE];
            condition_path(own, row, row->table->declared->columns[column].name);
            if (row->subject && strcmp(own, path) == 0)
                return covers(search, row, column);
        }
    }
    return false;
}

/* Returns whether the condition is no worse than when the acknowledgement first covered it. A count
 * of errors may still have been building up then, so what is known includes its `growth`. */
static bool stays_within(struct condition *condition, const struct ack *ack, uint64_t wall) {
    if (condition->ack.made != ack->made) {
        condition->ack.made = ack->made;
        condition->ack.since = wall;
        condition->ack.gravity = condition->gravity;
        condition->ack.growth = condition->growth;
        condition->ack.outgrown = false;
    }
    double seconds = fabs((double)wall - (double)condition->ack.since) / (double)PLUGIN_SECOND;
    double known =
        condition->ack.gravity + condition->ack.growth * fmin(seconds, condition->growth_seconds);
    condition->ack.outgrown |= condition->gravity > known * condition->tolerance;
    return !condition->ack.outgrown;
}

static const struct ack *find_ack(const struct table *table, const struct row *row,
                                  struct condition *condition) {
    const struct ack *ack = NULL;
    struct search search = {table, row->table->declared->columns[condition->column].severity, &ack};
    if (!table->judging->acks || !table->judging->acks->count)
        return NULL;
    if (covers(&search, row, condition->column) &&
        stays_within(condition, ack, table->judging->wall()))
        return ack;
    return condition_shares_match(condition, false, covers_share, &search) ? ack : NULL;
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
