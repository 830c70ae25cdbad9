/* Finds hardware that worked before the last boot, and has not come back. */
#include "core/not_back.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/text.h"

bool not_back_is_awaited(const struct row *row) {
    return row->subject && row->table->raised_when_lost != CATALOGUE_NONE &&
           subject_text(row, row->table->place) && subject_loss_condition(row)->ever_clear &&
           !subject_loss_condition(row)->was_clear;
}

/* `now` is monotonic, and so the time since the boot. A driver may load late, and a link waits for
 * its subnet manager, so neither counts at once. */
static enum symptom symptom_of(const struct row *row, uint64_t grace, int64_t now) {
    const struct subject *subject = row->subject;
    if (!not_back_is_awaited(row))
        return subject && subject->earlier_boot ? SYMPTOM_ABSENT : SYMPTOM_NOT_APPLICABLE;
    if (subject->presence == SUBJECT_PRESENT)
        return now - subject->since >= 2 * (int64_t)grace ? SYMPTOM_PRESENT : SYMPTOM_TOO_SOON;
    return subject->presence == SUBJECT_LOST && now >= (int64_t)grace ? SYMPTOM_PRESENT
                                                                      : SYMPTOM_TOO_SOON;
}

void not_back_observe(const struct table *table, uint64_t grace, int64_t now,
                      struct observation *observation) {
    struct buffer words = {0};
    size_t missing = 0;
    observation->symptom = SYMPTOM_NOT_APPLICABLE;
    for (size_t i = 0; i < table->row_count; i++) {
        const struct row *row = table->rows[i];
        enum symptom symptom = symptom_of(row, grace, now);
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
