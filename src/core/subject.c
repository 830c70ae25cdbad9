/* What is remembered of the port, job or finding behind a row. */
#include "core/subject.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/text.h"

static void *new_array(size_t count, size_t size) {
    return count ? memory_new(count, size) : NULL;
}

struct subject *subject_of(struct table *table, struct row *row) {
    if (row->subject)
        return row->subject;
    const struct catalogue_table *catalogue = table->catalogue;
    struct subject *subject = memory_new(1, sizeof *subject);
    subject->conditions = new_array(catalogue->condition_count, sizeof *subject->conditions);
    subject->rules = new_array(catalogue->rule_count, sizeof *subject->rules);
    subject->baselines = new_array(catalogue->baseline_count, sizeof *subject->baselines);
    subject->values = new_array(catalogue->kept_count, sizeof *subject->values);
    return row->subject = subject;
}

struct subject *subject_detach(struct table *table, struct row *row) {
    struct subject *subject = row->subject;
    if (subject && subject->stored) {
        buffer_append(&table->dropped, &row->key_length, sizeof row->key_length);
        buffer_append(&table->dropped, row->key, row->key_length);
        table->changes |= TABLE_SUBJECTS_CHANGED | TABLE_SUBJECTS_URGENT;
        subject->stored = false;
    }
    if (row->conditions)
        table->changes |= TABLE_RELISTED;
    conditions_release(row->conditions);
    row->conditions = NULL;
    row->subject = NULL;
    return subject;
}

void subject_attach(struct table *table, struct row *row, struct subject *subject) {
    row->subject = subject;
    subject_republish(table, subject);
    subject_resave(table, subject, SUBJECT_SAVE_NOW);
}

void subject_free(const struct catalogue_table *table, struct subject *subject) {
    if (!subject)
        return;
    for (size_t i = 0; i < table->condition_count; i++)
        condition_free(subject->conditions[i].raised);
    for (size_t i = 0; i < table->rule_count; i++)
        free(subject->rules[i].window);
    for (size_t i = 0; i < table->kept_count; i++)
        free(subject->values[i].text);
    for (size_t i = 0; subject->former && i < SUBJECT_FORMER_NAMES; i++)
        free(subject->former[i].name);
    free(subject->former);
    free(subject->conditions);
    free(subject->rules);
    free(subject->baselines);
    free(subject->values);
    free(subject->words);
    free(subject);
}

void subject_republish(struct table *table, struct subject *subject) {
    subject->unpublished = true;
    table->changes |= TABLE_JUDGED;
}

void subject_resave(struct table *table, struct subject *subject, enum subject_saving when) {
    if (when > subject->saving)
        subject->saving = when;
    table->changes |= TABLE_SUBJECTS_CHANGED;
    if (when == SUBJECT_SAVE_NOW)
        table->changes |= TABLE_SUBJECTS_URGENT;
}

bool subject_is_worth_saving(const struct catalogue_table *table, const struct subject *subject) {
    bool worth = table->rule_count || table->kept_count;
    for (size_t i = 0; i < table->condition_count; i++)
        worth |= subject->conditions[i].raised || subject->conditions[i].ever_clear;
    return worth;
}

const char *subject_text(const struct row *row, size_t column) {
    return column != CATALOGUE_NONE && row->subject
               ? row->subject->values[row->table->places[column].kept].text
               : NULL;
}

const struct subject_condition *subject_loss_condition(const struct row *row) {
    const struct catalogue_table *table = row->table;
    return &row->subject->conditions[table->places[table->raised_when_lost].condition];
}

size_t subject_name_length(const struct row *row) {
    const char *identity = subject_text(row, row->table->identity);
    const char *mark = identity && row->key_length ? strrchr(row->key, '@') : NULL;
    const char *suffix = mark ? mark + 1 : "";
    if (*suffix && strncmp(suffix, identity, strlen(suffix)) == 0)
        return (size_t)(mark - row->key);
    return row->key_length ? strlen(row->key) : 0;
}

void subject_add_former_name(struct subject *subject, const char *name, uint64_t wall) {
    if (!subject->former)
        subject->former = memory_new(SUBJECT_FORMER_NAMES, sizeof *subject->former);
    free(subject->former[SUBJECT_FORMER_NAMES - 1].name);
    memmove(subject->former + 1, subject->former,
            (SUBJECT_FORMER_NAMES - 1) * sizeof *subject->former);
    subject->former[0] = (struct subject_name){memory_text(name), wall};
}

const char *subject_name_at(const struct row *row, uint64_t wall) {
    const struct subject_name *former = row->subject->former;
    const char *name = row->key;
    for (size_t i = 0; former && i < SUBJECT_FORMER_NAMES && former[i].until > wall; i++)
        name = former[i].name;
    return name;
}

/* text_printable() cuts between characters. */
static struct subject_words cut_words(struct buffer *words) {
    struct subject_words room = {""};
    text_printable(room.text, sizeof room.text, buffer_text(words));
    buffer_free(words);
    return room;
}

struct subject_words subject_place_words(const struct row *row, const char *verb) {
    const char *place = subject_text(row, row->table->place);
    struct buffer words = {0};
    if (place)
        buffer_format(&words, "its %.*s %s", (int)strcspn(place, "/"), place, verb);
    else
        buffer_format(&words, "it %s", verb);
    return cut_words(&words);
}

static void add_keys(struct buffer *words, const struct row *row) {
    const char *keys[PLUGIN_MAX_KEYS];
    row_keys(row, keys);
    for (size_t i = 0; i < row->table->key_count; i++)
        if (*keys[i])
            buffer_format(words, "%s%s %s", words->length ? " " : "",
                          row->table->declared->keys[i].label, keys[i]);
}

struct subject_words subject_words(const struct row *row) {
    struct buffer words = {0};
    if (row->subject->words)
        buffer_add(&words, row->subject->words);
    else
        add_keys(&words, row);
    if (!words.length)
        buffer_add(&words, "this node");
    bool aside = row->key_length && row->key[subject_name_length(row)];
    if (row->subject->presence == SUBJECT_LOST)
        buffer_format(&words, " (%s%s%s)", subject_place_words(row, "has vanished").text,
                      aside ? "; it is listed as " : "", aside ? row->key : "");
    return cut_words(&words);
}

void subject_tell(const struct table *table, const struct row *row, enum event_kind kind,
                  size_t column, const char *evidence) {
    const struct plugin_column *columns = table->catalogue->declared->columns;
    struct subject_words words = subject_words(row);
    event_tell(table->judging, &(struct event){kind, table->plugin->name, row,
                                               column == CATALOGUE_NONE ? NULL : &columns[column],
                                               words.text, evidence});
}

void subject_publish(struct table *table, struct row *row) {
    const struct catalogue_table *catalogue = table->catalogue;
    struct subject *subject = row->subject;
    size_t raised = 0;
    for (size_t i = 0; i < catalogue->condition_count; i++)
        raised += subject->conditions[i].raised != NULL;
    struct conditions *conditions = conditions_new(raised);
    for (size_t i = 0; i < catalogue->condition_count; i++) {
        const struct subject_condition *condition = &subject->conditions[i];
        row_set_bit(conditions->clear, catalogue->conditions[i], condition->clear);
        row_set_bit(conditions->suspected, catalogue->conditions[i], condition->suspected);
        if (condition->raised)
            conditions_add(conditions, condition->raised);
    }
    if (conditions_troubled(conditions))
        conditions->subject = memory_text(subject_words(row).text);
    conditions_release(row->conditions);
    row->conditions = conditions;
    subject->unpublished = false;
    table->changes |= TABLE_RELISTED;
}
