/* Keeps a subject's description (its `words`) and last known values, and tells of those that
 * change. */
#include "core/changes.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/text.h"
#include "core/forget.h"
#include "core/view.h"

/* The change in words. NULL for a counter's total that has fallen: it has started again, which is
 * no event. */
static char *describe(const struct plugin_column *column, const struct subject_value *before,
                      const struct subject_value *after) {
    if (column->type == PLUGIN_TEXT)
        return memory_format("%s: %s, was %s", column->name, after->text, before->text);
    if (column->type == PLUGIN_GAUGE)
        return memory_format("%s: %s, was %s", column->name,
                             text_state(column->states, after->number).text,
                             text_state(column->states, before->number).text);
    return after->number > before->number
               ? memory_format("%s: %s more", column->name,
                               text_number(after->number - before->number).text)
               : NULL;
}

static struct subject_value read_value(const struct row *row, const uint64_t *frame,
                                       size_t column) {
    if (row->table->declared->columns[column].type == PLUGIN_TEXT) {
        char *text = row->texts ? (char *)row->texts->columns[column] : NULL;
        return (struct subject_value){.known = text, .text = text};
    }
    struct cell cell = view_frame_cell(row->table, frame, column);
    return (struct subject_value){.known = cell.kind != CELL_ABSENT,
                                  .number =
                                      cell.kind == CELL_COUNT ? (double)cell.count : cell.number};
}

/* Whether each serial number in `list` is also in `other`. */
static bool is_among(const char *list, const char *other) {
    char *all = memory_format(", %s, ", other), *wanted = memory_format(", %s, ", list);
    bool found = true;
    for (const char *at = wanted, *next; found && (next = strstr(at + 2, ", ")); at = next)
        found = memmem(all, strlen(all), at, (size_t)(next + 2 - at));
    free(all);
    free(wanted);
    return found;
}

static void note_value(struct table *table, struct row *row, const uint64_t *frame, size_t column) {
    struct subject_value *kept = &row->subject->values[table->catalogue->places[column].kept];
    struct subject_value value = read_value(row, frame, column);
    if (!value.known || (kept->known && (value.text ? strcmp(value.text, kept->text) == 0
                                                    : value.number == kept->number)))
        return;
    const struct plugin_column *declared = &table->catalogue->declared->columns[column];
    char *change = kept->known && (declared->options & PLUGIN_JOURNALED)
                       ? describe(declared, kept, &value)
                       : NULL;
    if (change)
        subject_tell(table, row, EVENT_CHANGED, column, change);
    /* A bond has several, and gets its members one by one and in any order. */
    if (change && (declared->options & PLUGIN_SERIAL_NUMBER) && value.text &&
        !is_among(value.text, kept->text) && !is_among(kept->text, value.text))
        forget_replaced(table, row);
    free(change);
    free(kept->text);
    *kept = value;
    kept->text = value.text ? memory_text(value.text) : NULL;
    subject_resave(table, row->subject, SUBJECT_SAVE_NOW);
}

/* Whether the new words for a subject are only the old ones without their remark in brackets, which
 * names a link's far end. A collector that starts while the link is down cannot see that end, just
 * when the operator needs it, so the old words are kept. */
static bool says_no_more(const struct table *table, const char *words, const char *before) {
    size_t length = strlen(words);
    return strncmp(words, before, length) == 0 &&
           (!before[length] ||
            (table->catalogue->declared->loss && strncmp(before + length, " (", 2) == 0));
}

static void note_words(struct table *table, struct row *row) {
    struct subject *subject = row->subject;
    size_t column = table->catalogue->subject;
    const char *words = column != CATALOGUE_NONE && row->texts ? row->texts->columns[column] : NULL;
    if (!words || (subject->words && says_no_more(table, words, subject->words)))
        return;
    free(subject->words);
    subject->words = memory_text(words);
    subject_republish(table, subject);
    subject_resave(table, subject, SUBJECT_SAVE_SOMETIME);
}

void changes_note(struct table *table, struct row *row, const uint64_t *frame) {
    note_words(table, row);
    for (size_t i = 0; i < table->catalogue->kept_count; i++)
        note_value(table, row, frame, table->catalogue->kept[i]);
}
