/* A hash table whose key is a number and a name. Letter case does not matter in the name. */
#ifndef TOPOLOGY_INDEX_H
#define TOPOLOGY_INDEX_H

#include <stddef.h>
#include <stdint.h>

/* All zero is empty. */
struct index {
    struct index_entry *entries;
    size_t count, capacity;
    struct index_slot *slots;
    size_t slot_count;
};

/* The number is a GUID, or the address of what the name belongs to, or 0. */
#define INDEX_WITHIN(pointer) ((uint64_t)(uintptr_t)(pointer))

void *index_get(const struct index *index, uint64_t number, const char *name);

/* Returns the key's earlier value, and keeps that; else stores `value` and returns NULL. The name
 * is not copied. */
void *index_add(struct index *index, uint64_t number, const char *name, void *value);

/* As index_add(), but a key that is given two values is left with none. */
void index_add_unique(struct index *index, uint64_t number, const char *name, void *value);

void index_free(struct index *index);

#endif
