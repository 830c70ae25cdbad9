/* Follows subjects as their hardware appears, is renamed, is replaced, ends or is lost.
 *
 * Names are not to be trusted: when one adapter is missing at boot, each one after it gets the name
 * of the one before. So a subject goes by its identity, and one whose keys other hardware has taken
 * moves to a row of its own until the sweep shows what became of it. */
#include "core/presence.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "core/judge.h"

static const char *submitted_text(const struct plugin_sample *sample, size_t column) {
    return column != CATALOGUE_NONE && sample->values[column].kind == PLUGIN_VALUE_TEXT
               ? sample->values[column].text
               : NULL;
}

static bool same(const char *one, const char *other) {
    return one && other && strcmp(one, other) == 0;
}

/* Its first key, without what stepping aside has added. */
static void copy_name(char name[PLUGIN_MAX_TEXT + 1], const struct row *row) {
    snprintf(name, PLUGIN_MAX_TEXT + 1, "%.*s", (int)subject_name_length(row), row->key);
}

void presence_end(struct table *table, struct row *row, const char *reason) {
    for (size_t i = 0; i < table->catalogue->condition_count; i++)
        judge_clear(table, row, i, reason);
    subject_free(table->catalogue, subject_detach(table, row));
}

/* Moves the subject to another row. Totals stay with their row, so the subject's baselines and last
 * counter values would mean nothing there, and are dropped. */
static void move(struct table *table, struct row *from, struct row *to) {
    const struct catalogue_table *catalogue = table->catalogue;
    if (!from->key[subject_name_length(from)])
        subject_add_former_name(from->subject, from->key, table->judging->wall());
    subject_attach(table, to, subject_detach(table, from));
    for (size_t i = 0; i < catalogue->rule_count; i++)
        to->subject->rules[i].based = 0;
    for (size_t i = 0; i < catalogue->kept_count; i++)
        if (catalogue->declared->columns[catalogue->kept[i]].type == PLUGIN_COUNTER)
            to->subject->values[i].known = false;
}

/* Other hardware has taken the row's name, so its subject moves to a row whose first key is
 * NAME@IDENTITY. */
static void step_aside(struct table *table, struct row *row) {
    const char *keys[PLUGIN_MAX_KEYS];
    row_keys(row, keys);
    const char *identity = subject_text(row, table->catalogue->identity);
    char *name = memory_format("%.100s@%.*s", keys[0], (int)strcspn(identity, "/"), identity);
    keys[0] = name;
    struct row *aside = table_row(table, keys);
    free(name);
    if (aside && !aside->subject)
        move(table, row, aside);
    else
        presence_end(table, row, "other hardware has taken its place");
}

/* The row whose subject has this identity, or NULL. A row that was seen in this round is passed
 * over: it has its own hardware, even if that claims the same identity. Two things keep a large
 * table cheap. The set of hashes tells new hardware without a search, and a search starts where the
 * last ended, since rows that are renamed together come in their old order. */
static struct row *find_elsewhere(struct table *table, const char *identity) {
    if (!table->identities.tree)
        for (size_t i = 0; i < table->row_count; i++)
            hashes_add(&table->identities,
                       subject_text(table->rows[i], table->catalogue->identity));
    if (hashes_add(&table->identities, identity))
        return NULL;
    for (size_t i = 0; i < table->row_count; i++) {
        size_t index = (table->last_found + i) % table->row_count;
        struct row *row = table->rows[index];
        if (!row->seen && same(subject_text(row, table->catalogue->identity), identity)) {
            table->last_found = index;
            return row;
        }
    }
    return NULL;
}

static void take_over(struct table *table, struct row *row, struct row *former) {
    if (row->subject)
        presence_end(table, row, "it has answered, as hardware that had another name");
    char name[PLUGIN_MAX_TEXT + 1], path[CONDITION_PATH_SIZE], evidence[PLUGIN_MAX_TEXT + 1];
    copy_name(name, former);
    condition_path_as(path, former, "", name);
    snprintf(evidence, sizeof evidence, "its name was %.200s", path + (*path == '/'));
    move(table, former, row);
    free(row->subject->words);
    row->subject->words = NULL;
    bool was_lost = row->subject->presence == SUBJECT_LOST;
    row->subject->presence = SUBJECT_REMEMBERED; /* so that its words do not say that it is gone */
    subject_tell(table, row, EVENT_CHANGED, CATALOGUE_NONE, evidence);
    if (was_lost)
        row->subject->presence = SUBJECT_LOST;
}

static struct row *find_at(const struct table *table, const char *place) {
    for (size_t i = 0; place && i < table->row_count; i++)
        if (!table->rows[i]->seen &&
            same(subject_text(table->rows[i], table->catalogue->place), place))
            return table->rows[i];
    return NULL;
}

/* Hardware that cannot say what it is yet is taken for what was last in its place. */
static void follow_identity(struct table *table, struct row *row, const char *identity,
                            const char *place) {
    const char *known = subject_text(row, table->catalogue->identity);
    if (!table->catalogue->key_count || (identity ? same(known, identity) : row->subject != NULL))
        return;
    struct row *former = identity ? find_elsewhere(table, identity) : find_at(table, place);
    if (known)
        step_aside(table, row);
    if (former)
        take_over(table, row, former);
}

void presence_meet(struct table *table, struct row *row, const struct plugin_sample *sample) {
    const char *identity = submitted_text(sample, table->catalogue->identity);
    follow_identity(table, row, identity, submitted_text(sample, table->catalogue->place));
    struct subject *subject = subject_of(table, row);
    subject->met |= identity != NULL;
    if (subject->presence == SUBJECT_PRESENT)
        return;
    bool was_lost = subject->presence == SUBJECT_LOST;
    subject->presence = SUBJECT_PRESENT;
    subject->since = (int64_t)sample->began;
    subject_republish(table, subject);
    if (!was_lost)
        return;
    subject_resave(table, subject, SUBJECT_SAVE_NOW);
    subject_tell(table, row, EVENT_CHANGED, CATALOGUE_NONE,
                 subject_place_words(row, "is back").text);
}

/* Whether what was restored is another machine's, as in a state directory that came with a node's
 * image: none of its hardware is here, and the host's name differs or as much other hardware is. */
static bool is_inherited(struct table *table) {
    size_t missing = 0, others = 0;
    bool foreign = false;
    for (size_t i = 0; i < table->row_count && !table->reviewed; i++) {
        const struct row *row = table->rows[i];
        const struct subject *subject = row->subject;
        if (!subject || !subject_text(row, table->catalogue->identity))
            continue;
        if (subject->restored && (subject->met || row->seen)) {
            table->reviewed = subject->met;
            return false;
        }
        foreign |= subject->foreign;
        if (subject_text(row, table->catalogue->place))
            ++*(subject->restored ? &missing : &others);
    }
    bool inherited = missing && (foreign || others >= missing);
    table->reviewed |= inherited || !missing;
    return inherited;
}

/* Whether `other` has the keys that `row` had before it stepped aside. */
static bool has_keys_of(const struct row *other, const struct row *row) {
    size_t name = subject_name_length(row), first = strlen(row->key);
    return other->key_length + first - name == row->key_length &&
           memcmp(other->key, row->key, name) == 0 &&
           memcmp(other->key + name, row->key + first, row->key_length - first) == 0;
}

/* Whether new hardware has the row's place or name. Known hardware does not count: when one adapter
 * is missing, another may get its name, and its PCI address too. */
static bool is_replaced(const struct table *table, const struct row *row) {
    const char *place = subject_text(row, table->catalogue->place);
    for (size_t i = 0; table->catalogue->key_count && i < table->row_count; i++) {
        const struct row *other = table->rows[i];
        const struct subject *subject = other->subject;
        if (other == row || !other->seen || !subject || subject->presence != SUBJECT_PRESENT ||
            subject->restored || subject->former)
            continue;
        const char *others = subject_text(other, table->catalogue->place);
        if (others && (same(others, place) || has_keys_of(other, row)))
            return true;
    }
    return false;
}

static bool is_left_out(const struct table *table, const struct row *row) {
    char name[PLUGIN_MAX_TEXT + 1];
    copy_name(name, row);
    return limits_exclude(&table->limits, name);
}

/* A port that was never cabled is not missed. */
static bool is_missed(const struct row *row) {
    for (size_t i = 0; i < row->table->condition_count; i++)
        if (row->subject->conditions[i].raised || row->subject->conditions[i].ever_clear)
            return true;
    return false;
}

/* NULL if a row that was not seen is lost. Otherwise, why it has ended. */
static const char *reason_to_end(const struct table *table, const struct row *row, uint64_t now) {
    const struct subject *subject = row->subject;
    if (!table->catalogue->declared->loss || !subject_text(row, table->catalogue->place) ||
        !is_missed(row))
        return "it has ended";
    if (is_left_out(table, row))
        return "the flags leave it out";
    if (is_replaced(table, row))
        return "other hardware has taken its place";
    if (subject->presence == SUBJECT_LOST && table->limits.forget_after != PLUGIN_FOREVER &&
        (int64_t)now - subject->since >= (int64_t)table->limits.forget_after)
        return "it has been gone for as long as the flags allow";
    return NULL;
}

static void lose(struct table *table, struct row *row, uint64_t now) {
    struct subject *subject = row->subject;
    if (subject->presence != SUBJECT_LOST) {
        subject_tell(table, row, EVENT_CHANGED, CATALOGUE_NONE,
                     subject_place_words(row, "has vanished").text);
        subject->presence = SUBJECT_LOST;
        subject->since = (int64_t)now;
        subject_republish(table, subject);
        subject_resave(table, subject, SUBJECT_SAVE_NOW);
    }
    row->expires = 0;
    row->seen = true;
    judge_lost(table, row, now);
}

void presence_sweep(struct table *table, uint64_t now) {
    bool inherited = table->catalogue->identity != CATALOGUE_NONE && is_inherited(table);
    for (size_t i = 0; i < table->row_count; i++) {
        struct row *row = table->rows[i];
        if (row->seen || !row->subject)
            continue;
        const char *reason = inherited && row->subject->restored
                                 ? "it was another machine's hardware"
                                 : reason_to_end(table, row, now);
        if (reason)
            presence_end(table, row, reason);
        else
            lose(table, row, now);
    }
}

void presence_end_at(struct table *table, const char *place) {
    size_t length = strcspn(place, "/");
    for (size_t i = 0; i < table->row_count; i++) {
        struct row *row = table->rows[i];
        const char *own = subject_text(row, table->catalogue->place);
        if (!row->seen && own && strcspn(own, "/") == length && strncmp(own, place, length) == 0)
            presence_end(table, row, "it was taken out of use, and has not failed");
    }
}
