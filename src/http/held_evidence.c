/* Holds each raised condition's evidence still for /metrics. */
#include "http/held_evidence.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

struct held_sentence {
    uint64_t key[4]; /* the table, the row, the column, and when it was raised */
    uint64_t taken;
    char *text;
};

static int compare(const void *one, const void *other) {
    const struct held_sentence *a = one, *b = other;
    return memcmp(a->key, b->key, sizeof a->key);
}

static void empty(struct held_sentences *sentences) {
    for (size_t i = 0; i < sentences->count; i++)
        free(sentences->items[i].text);
    free(sentences->items);
    *sentences = (struct held_sentences){0};
}

void held_evidence_begin(struct held_evidence *held, uint64_t now) {
    empty(&held->earlier);
    *held = (struct held_evidence){.earlier = held->current, .now = now};
    if (held->earlier.count)
        qsort(held->earlier.items, held->earlier.count, sizeof(struct held_sentence), compare);
}

const char *held_evidence_of(struct held_evidence *held, const struct row *row,
                             const struct condition *condition) {
    struct held_sentence sentence = {
        .key = {(uintptr_t)row->table, row->id, condition->column, condition->since}};
    const struct held_sentence *earlier =
        held->earlier.count
            ? bsearch(&sentence, held->earlier.items, held->earlier.count, sizeof sentence, compare)
            : NULL;
    bool keep = earlier && held->now - earlier->taken < HELD_EVIDENCE_TIME;
    sentence.taken = keep ? earlier->taken : held->now;
    sentence.text = memory_text(keep ? earlier->text : condition->evidence);

    struct held_sentences *current = &held->current;
    current->items =
        memory_grow(current->items, &current->capacity, current->count + 1, sizeof sentence);
    current->items[current->count++] = sentence;
    return sentence.text;
}

void held_evidence_free(struct held_evidence *held) {
    empty(&held->earlier);
    empty(&held->current);
}
