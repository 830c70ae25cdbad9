/* A hash table whose key is a number and a name. Letter case does not matter in the name. */
#include "topology/index.h"

#include <stdlib.h>
#include <strings.h>

#include "common/memory.h"

struct index_entry {
    uint64_t number;
    const char *name;
    void *value;
};

/* Searches jump about among these, so they are small enough to stay in the processor's cache. */
struct index_slot {
    uint32_t hash;
    uint32_t position; /* of the entry, from 1; 0 in a free slot */
};

static uint32_t hash_key(uint64_t number, const char *name) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15U;
    uint64_t hash = number * golden_ratio;
    for (; *name; name++)
        hash = (hash ^ ((uint8_t)*name | ('a' - 'A'))) * 1099511628211U;
    return (uint32_t)((hash ^ hash >> 32) * golden_ratio >> 32);
}

/* The key's slot, or the free one where it would go. A NULL name is a key known to be new. */
static struct index_slot *find(const struct index *index, uint32_t hash, uint64_t number,
                               const char *name) {
    for (size_t at = hash;; at++) {
        struct index_slot *slot = &index->slots[at & (index->slot_count - 1)];
        if (!slot->position)
            return slot;
        const struct index_entry *entry = &index->entries[slot->position - 1];
        if (name && slot->hash == hash && entry->number == number &&
            strcasecmp(entry->name, name) == 0)
            return slot;
    }
}

static void grow(struct index *index) {
    struct index old = *index;
    index->slot_count = old.slot_count ? old.slot_count * 2 : 16;
    index->slots = memory_new(index->slot_count, sizeof *index->slots);
    for (size_t i = 0; i < old.slot_count; i++)
        if (old.slots[i].position)
            *find(index, old.slots[i].hash, 0, NULL) = old.slots[i];
    free(old.slots);
}

/* Returns the entry if the key was there before. */
static struct index_entry *insert(struct index *index, uint64_t number, const char *name,
                                  void *value) {
    if (index->count >= index->slot_count / 4 * 3)
        grow(index);
    uint32_t hash = hash_key(number, name);
    struct index_slot *slot = find(index, hash, number, name);
    if (slot->position)
        return &index->entries[slot->position - 1];
    index->entries =
        memory_grow(index->entries, &index->capacity, index->count + 1, sizeof *index->entries);
    index->entries[index->count++] = (struct index_entry){number, name, value};
    *slot = (struct index_slot){hash, (uint32_t)index->count};
    return NULL;
}

void *index_get(const struct index *index, uint64_t number, const char *name) {
    uint32_t position =
        index->count ? find(index, hash_key(number, name), number, name)->position : 0;
    return position ? index->entries[position - 1].value : NULL;
}

void *index_add(struct index *index, uint64_t number, const char *name, void *value) {
    const struct index_entry *earlier = insert(index, number, name, value);
    return earlier ? earlier->value : NULL;
}

void index_add_unique(struct index *index, uint64_t number, const char *name, void *value) {
    struct index_entry *earlier = insert(index, number, name, value);
    if (earlier && earlier->value != value)
        earlier->value = NULL;
}

void index_free(struct index *index) {
    free(index->entries);
    free(index->slots);
    *index = (struct index){0};
}
