/* Forgets what is held against hardware that was repaired, or is as it is meant to be. */
#include "core/forget.h"

#include "core/judge.h"
#include "core/not_back.h"
#include "core/presence.h"

#define REASON "an operator had it forgotten"

static void forget_condition(struct table *table, struct row *row, size_t index,
                             const char *reason) {
    const struct catalogue_table *catalogue = table->catalogue;
    size_t column = catalogue->conditions[index];
    bool raised = row->subject->conditions[index].raised;
    judge_clear(table, row, index, reason);
    struct subject_condition *state = &row->subject->conditions[index];
    bool is_well = state->hold.samples && !state->hold.value && state->was_clear;
    *state = (struct subject_condition){
        .hold = state->hold,
        .clear = state->clear,
        .was_clear = is_well,
        .ever_clear = is_well,
        .suspected = raised && (catalogue->declared->columns[column].options & PLUGIN_REQUIRED)};
    for (size_t i = 0; i < catalogue->declared->columns[column].rule_count; i++)
        rule_forget(row->subject, catalogue->places[column].rule + i, raised || state->hold.value);
    subject_republish(table, row->subject);
    subject_resave(table, row->subject, SUBJECT_SAVE_NOW);
}

static void forget_loss(struct table *table, struct row *row) {
    const struct catalogue_table *catalogue = table->catalogue;
    if (row->subject->presence == SUBJECT_LOST)
        presence_end(table, row, REASON);
    else
        forget_condition(table, row, catalogue->places[catalogue->raised_when_lost].condition,
                         REASON);
}

/* A PLUGIN_NOT_BACK condition, such as adapter_lost, is raised for rows of another table that have
 * not come back. To forget it, those rows must be forgotten. */
static void forget_awaited(const struct table *table, size_t column) {
    const struct catalogue_table *catalogue = table->catalogue;
    for (size_t i = 0; i < catalogue->declared->columns[column].rule_count; i++) {
        const struct catalogue_rule *rule = &catalogue->rules[catalogue->places[column].rule + i];
        struct table *other = &table->siblings[rule->table];
        for (size_t j = 0; rule->declared->kind == PLUGIN_NOT_BACK && j < other->row_count; j++)
            if (not_back_is_awaited(other->rows[j]))
                forget_loss(other, other->rows[j]);
    }
}

/* Forgets the condition in the other lanes of the same cable too (PLUGIN_PART_OF). Otherwise the
 * next lane would raise it as soon as this one is cleared. */
static void forget_in_siblings(struct table *table, const struct row *row, size_t index) {
    size_t column = table->catalogue->part_of;
    const char *whole = subject_text(row, column);
    for (size_t i = 0; whole && i < table->row_count; i++) {
        struct row *other = table->rows[i];
        const char *others = subject_text(other, column);
        if (other != row && others && strcmp(others, whole) == 0)
            forget_condition(table, other, index, REASON);
    }
}

static bool forget_in_row(struct table *table, struct row *row, const char *pattern) {
    const struct catalogue_table *catalogue = table->catalogue;
    bool matched = false;
    for (size_t i = 0; row->subject && i < catalogue->condition_count; i++) {
        size_t column = catalogue->conditions[i];
        char path[CONDITION_PATH_SIZE];
        condition_path(path, row, catalogue->declared->columns[column].name);
        if (!condition_matches(pattern, path))
            continue;
        if (!matched)
            subject_tell(table, row, EVENT_FORGOTTEN, *pattern == '*' ? CATALOGUE_NONE : column,
                         pattern);
        matched = true;
        forget_awaited(table, column);
        if (row->subject && row->subject->conditions[i].raised)
            forget_in_siblings(table, row, i);
        if (column == catalogue->raised_when_lost)
            forget_loss(table, row);
        else
            forget_condition(table, row, i, REASON);
    }
    return matched;
}

size_t forget_matching(struct table *table, const char *pattern) {
    size_t count = 0;
    for (size_t i = 0; i < table->row_count; i++)
        count += forget_in_row(table, table->rows[i], pattern);
    return count;
}

void forget_replaced(struct table *table, struct row *row) {
    const struct catalogue_table *catalogue = table->catalogue;
    for (size_t i = 0; i < catalogue->condition_count; i++)
        if (catalogue->declared->columns[catalogue->conditions[i]].options &
            PLUGIN_ENDS_WITH_SERIAL)
            forget_condition(table, row, i, "a part with another serial number has been put in");
}
