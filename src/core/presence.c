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

void presence_end(struct table *table, struct row *row, const char *reason) {
    for (size_t i = 0; i < table->catalogue->condition_count; i++)
        judge_clear(table, row, i, reason);
    subject_free(table->catalogue, subject_detach(table, row));
}

/* Its first key becomes NAME@IDENTITY. */
static void step_aside(struct table *table, struct row *row) {
    const char *keys[PLUGIN_MAX_KEYS];
    row_keys(row, keys);
    const char *identity = subject_text(row, table->catalogue->identity);
    struct row *aside = NULL;
    if (table->catalogue->key_count) {
        char *name = memory_format("%.100s@%.*s", keys[0], (int)strcspn(identity, "/"), identity);
        keys[0] = name;
        aside = table_row(table, keys);
        free(name);
    }
    if (aside && !aside->subject)
        subject_attach(table, aside, subject_detach(table, row));
    else
        presence_end(table, row, "other hardware has taken its place");
}

/* A row that was seen in this round has its own hardware, even if that claims the same identity.
 * A large table stays cheap: new hardware needs no search, and rows that are renamed together come
 * in their old order. */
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

static void follow_identity(struct table *table, struct row *row, const char *identity) {
    const char *known = subject_text(row, table->catalogue->identity);
    if (!identity || same(known, identity))
        return;
    struct row *former = find_elsewhere(table, identity);
    if (known)
        step_aside(table, row);
    if (!former)
        return;
    if (row->subject)
        presence_end(table, row, "it has answered, as hardware that had another name");
    char evidence[PLUGIN_MAX_TEXT + 1];
    snprintf(evidence, sizeof evidence, "its name was %.*s", (int)strcspn(former->key, "@"),
             former->key);
    subject_attach(table, row, subject_detach(table, former));
    free(row->subject->words);
    row->subject->words = NULL;
    bool was_lost = row->subject->presence == SUBJECT_LOST;
    row->subject->presence = SUBJECT_REMEMBERED; /* so that its words do not say that it is gone */
    subject_tell(table, row, EVENT_CHANGED, CATALOGUE_NONE, evidence);
    if (was_lost)
        row->subject->presence = SUBJECT_LOST;
}

void presence_meet(struct table *table, struct row *row, const struct plugin_sample *sample) {
    const char *identity = submitted_text(sample, table->catalogue->identity);
    follow_identity(table, row, identity);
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
 * image: none of its hardware is here, and either other hardware is, or the host's name differs. */
static bool is_inherited(struct table *table) {
    bool restored = false, other = false;
    for (size_t i = 0; i < table->row_count && !table->reviewed; i++) {
        const struct row *row = table->rows[i];
        const struct subject *subject = row->subject;
        if (!subject || !subject_text(row, table->catalogue->identity))
            continue;
        if (subject->restored && (subject->met || row->seen)) {
            table->reviewed = subject->met;
            return false;
        }
        restored |= subject->restored;
        other |=
            subject->restored ? subject->foreign : subject_text(row, row->table->place) != NULL;
    }
    table->reviewed |= other || !restored;
    return restored && other;
}

static bool is_replaced(const struct table *table, const struct row *row) {
    const char *place = subject_text(row, table->catalogue->place);
    for (size_t i = 0; i < table->row_count; i++) {
        const struct row *other = table->rows[i];
        if (other != row && other->seen && other->subject &&
            other->subject->presence == SUBJECT_PRESENT &&
            same(subject_text(other, table->catalogue->place), place))
            return true;
    }
    return false;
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
    if (limits_exclude(&table->limits, row->key))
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
