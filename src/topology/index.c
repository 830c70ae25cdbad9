/* A hash table whose key is a number and a name. Letter case does not matter in the name. */
#include "topology/index.h"

#include <stdlib.h>
#include <strings.h>

#include "common/memory.h"

struct index_entry {
    uint64_t number;
    const char *name; /* NULL in a free entry */
    void *value;
    uint64_t hash;
};

static uint64_t hash_key(uint64_t number, const char *name) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15U;
    uint64_t hash = number * golden_ratio;
    for (; *name; name++)
        hash = (hash ^ ((uint8_t)*name | ('a' - 'A'))) * 1099511628211U;
    hash = (hash ^ hash >> 32) * golden_ratio;
    return hash ^ hash >> 32;
}

/* The key's entry, or the free one where it would go. */
static struct index_entry *find(const struct index *index, const struct index_entry *key) {
    for (uint64_t at = key->hash;; at++) {
        struct index_entry *entry = &index->entries[at & (index->capacity - 1)];
        if (!entry->name || (entry->hash == key->hash && entry->number == key->number &&
                             strcasecmp(entry->name, key->name) == 0))
            return entry;
    }
}

static void grow(struct index *index) {
    struct index old = *index;
    index->capacity = old.capacity ? old.capacity * 2 : 16;
    index->entries = memory_new(index->capacity, sizeof *index->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].name)
            *find(index, &old.entries[i]) = old.entries[i];
    free(old.entries);
}

/* Returns the entry if the key was there before. */
static struct index_entry *insert(struct index *index, uint64_t number, const char *name,
                                  void *value) {
    if (index->count >= index->capacity / 4 * 3)
        grow(index);
    struct index_entry key = {number, name, value, hash_key(number, name)};
    struct index_entry *entry = find(index, &key);
    if (entry->name)
        return entry;
    *entry = key;
    index->count++;
    return NULL;
}

void *index_get(const struct index *index, uint64_t number, const char *name) {
    struct index_entry key = {number, name, NULL, hash_key(number, name)};
    return index->count ? find(index, &key)->value : NULL;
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
    *index = (struct index){0};
}
