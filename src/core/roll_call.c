/* The rules that go through all the rows of another table. */
#include "core/roll_call.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/text.h"

enum { MOST_GROUPS = 32 };

static const struct subject_condition *loss_condition(const struct row *row) {
    const struct catalogue_table *table = row->table;
    return &row->subject->conditions[table->places[table->raised_when_lost].condition];
}

bool roll_call_awaits(const struct row *row) {
    return row->subject && row->table->raised_when_lost != CATALOGUE_NONE &&
           subject_text(row, row->table->place) && loss_condition(row)->ever_clear &&
           !loss_condition(row)->was_clear;
}

/* `now` is monotonic, and so the time since the boot. A driver may load late, and a link waits for
 * its subnet manager, so neither counts at once. */
static enum symptom call_row(const struct row *row, uint64_t grace, int64_t now) {
    const struct subject *subject = row->subject;
    if (!roll_call_awaits(row))
        return subject && subject->earlier_boot ? SYMPTOM_ABSENT : SYMPTOM_NOT_APPLICABLE;
    if (subject->presence == SUBJECT_PRESENT)
        return now - subject->since >= 2 * (int64_t)grace ? SYMPTOM_PRESENT : SYMPTOM_TOO_SOON;
    return subject->presence == SUBJECT_LOST && now >= (int64_t)grace ? SYMPTOM_PRESENT
                                                                      : SYMPTOM_TOO_SOON;
}

void roll_call_observe(const struct table *table, uint64_t grace, int64_t now,
                       struct observation *observation) {
    struct buffer words = {0};
    size_t missing = 0;
    observation->symptom = SYMPTOM_NOT_APPLICABLE;
    for (size_t i = 0; i < table->row_count; i++) {
        const struct row *row = table->rows[i];
        enum symptom symptom = call_row(row, grace, now);
        if (symptom > observation->symptom)
            observation->symptom = symptom;
        if (symptom != SYMPTOM_PRESENT)
            continue;
        buffer_format(&words, "%s%s%s", missing++ ? "; " : "", subject_words(row).text,
                      row->subject->presence == SUBJECT_LOST ? "" : ", which is not active");
    }
    if (!missing)
        return;
    char *sentence = memory_format("%zu of those active before the last boot %s not back: %s",
                                   missing, missing > 1 ? "are" : "is", buffer_text(&words));
    text_printable(observation->evidence, sizeof observation->evidence, sentence);
    observation->value = observation->gravity = (double)missing;
    free(sentence);
    buffer_free(&words);
}

static void add_share(struct buffer *paths, const struct row *row) {
    char path[CONDITION_PATH_SIZE];
    condition_path(path, row, row->table->declared->columns[row->table->raised_when_lost].name);
    buffer_format(paths, "\t%s", path);
}

char *roll_call_awaited(const struct table *table) {
    struct buffer shares = {0};
    for (size_t i = 0; i < table->row_count; i++) {
        if (!roll_call_awaits(table->rows[i]))
            continue;
        buffer_add(&shares, "1");
        add_share(&shares, table->rows[i]);
        buffer_add(&shares, "\n");
    }
    return buffer_text(&shares);
}

static bool could_be_to_blame(const struct row *row, const struct catalogue_rule *rule,
                              unsigned group) {
    if (!row->subject)
        return false;
    const struct subject_value *values = row->subject->values;
    const struct subject_value *groups = &values[row->table->places[rule->columns[0]].kept];
    const struct subject_value *counts = &values[row->table->places[rule->columns[1]].kept];
    bool is_member = groups->known && groups->number >= 0 && groups->number <= UINT32_MAX &&
                     ((uint32_t)groups->number >> group & 1);
    const struct hold *hold = &loss_condition(row)->hold;
    return is_member && (row->subject->presence != SUBJECT_PRESENT || !counts->known ||
                         counts->number == 0 || hold->value);
}

/* Adds a line for as many of `lacking` as the rows that were once well, or those that never were,
 * can explain. Returns how many are left. */
static long add_shares(struct buffer *shares, const struct table *members,
                       const struct catalogue_rule *rule, unsigned group, bool once_well,
                       long lacking) {
    struct buffer paths = {0};
    long count = 0;
    for (size_t i = 0; i < members->row_count; i++) {
        const struct row *row = members->rows[i];
        if (could_be_to_blame(row, rule, group) && loss_condition(row)->ever_clear == once_well) {
            add_share(&paths, row);
            count++;
        }
    }
    long share = once_well && count < lacking ? count : lacking;
    if (share > 0)
        buffer_format(shares, "%ld%s\n", share, buffer_text(&paths));
    buffer_free(&paths);
    return lacking - share;
}

/* A spare port that was never cabled does not explain the loss of one that was. */
char *roll_call_shares(const struct table *table, const struct row *row,
                       const struct catalogue_rule *rule, double *gravity) {
    const struct table *members = &table->siblings[rule->table];
    const char *at = row->texts ? row->texts->columns[rule->gate] : NULL;
    struct buffer shares = {0};
    *gravity = 0;
    for (unsigned group = 0; at && *at && group < MOST_GROUPS; group++) {
        char *end = NULL;
        long lacking = strtol(at, &end, 10);
        at = end;
        if (lacking <= 0)
            continue;
        *gravity += (double)lacking;
        add_shares(&shares, members, rule, group, false,
                   add_shares(&shares, members, rule, group, true, lacking));
    }
    return buffer_text(&shares);
}
