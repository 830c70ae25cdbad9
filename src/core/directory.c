/* A table's rows at one time, sorted by key. */
#include "core/directory.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

static int compare_key(const struct row *row, const char *key, size_t length) {
    int order = memcmp(row->key, key, row->key_length < length ? row->key_length : length);
    return order ? order : (row->key_length > length) - (row->key_length < length);
}

static int compare_entries(const void *left, const void *right) {
    const struct row *other = ((const struct entry *)right)->row;
    return compare_key(((const struct entry *)left)->row, other->key, other->key_length);
}

struct directory *directory_new(struct row *const *rows, size_t count) {
    struct directory *directory = memory_new(1, sizeof *directory + count * sizeof(struct entry));
    directory->references = 1;
    for (size_t i = 0; i < count; i++) {
        struct row *row = rows[i];
        bool troubled = conditions_troubled(row->conditions);
        if (!row->frames && !troubled)
            continue;
        directory->entries[directory->count++] = (struct entry){row, row->texts, row->conditions};
        directory->troubled |= troubled;
        row_hold(row);
        row_hold_texts(row->texts);
        conditions_hold(row->conditions);
    }
    qsort(directory->entries, directory->count, sizeof(struct entry), compare_entries);
    return directory;
}

struct directory *directory_hold(struct directory *directory) {
    directory->references++;
    return directory;
}

void directory_release(struct directory *directory) {
    if (!directory || --directory->references > 0)
        return;
    for (size_t i = 0; i < directory->count; i++) {
        row_release_texts(directory->entries[i].texts);
        conditions_release(directory->entries[i].conditions);
        row_release(directory->entries[i].row);
    }
    free(directory);
}

size_t directory_seek(const struct directory *directory, const char *key, size_t length) {
    size_t low = 0;
    for (size_t high = directory->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_key(directory->entries[middle].row, key, length) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
