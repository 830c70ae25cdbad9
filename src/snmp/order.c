/* A table's rows with their SNMP indexes, in the order of those. */
#include "snmp/order.h"

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/text.h"
#include "snmp/subtree.h"

enum { HASH_DIGITS = 8 };

size_t order_text_limit(const struct catalogue_table *table) {
    size_t texts = 0;
    for (size_t i = 0; i < table->key_count; i++)
        texts += !table->declared->keys[i].numeric;
    return texts ? (SUBTREE_MAX_INDEX_LENGTH - table->key_count) / texts : 0;
}

/* A text of `limit` bytes or more is cut, and ends in a hash. Only such an index is `limit` long,
 * so no name that a job picks can pass for one. */
static void pack_text(struct buffer *out, const char *text, size_t limit, uint32_t salt) {
    size_t length = strlen(text);
    uint8_t size = (uint8_t)(length < limit ? length : limit);
    buffer_append(out, &size, 1);
    if (length < limit) {
        buffer_append(out, text, length);
        return;
    }
    size_t kept = limit - HASH_DIGITS - 1;
    while ((text[kept] & 0xC0) == 0x80) /* between characters */
        kept--;
    buffer_append(out, text, kept);
    for (; kept < limit - HASH_DIGITS; kept++)
        buffer_add(out, "~");
    buffer_format(out, "%0*x", HASH_DIGITS, text_hash(text, length) + salt);
}

static void pack_index(struct buffer *out, const struct row *row, uint32_t salt) {
    const struct catalogue_table *table = row->table;
    const char *keys[PLUGIN_MAX_KEYS];
    row_keys(row, keys);
    if (!table->key_count)
        pack_text(out, "", 1, 0);
    for (size_t i = 0; i < table->key_count; i++) {
        if (table->declared->keys[i].numeric)
            buffer_append(out, &(uint32_t){htobe32((uint32_t)strtoul(keys[i], NULL, 10))}, 4);
        else
            pack_text(out, keys[i], order_text_limit(table), salt);
    }
}

void order_append_index(const struct ordered *row, struct object_id *id) {
    const struct plugin_key *key = row->entry->row->table->declared->keys;
    for (const uint8_t *at = row->index; at < row->index + row->size; key++) {
        if (key->label && key->numeric) {
            uint32_t number = 0;
            memcpy(&number, at, sizeof number);
            oid_append(id, be32toh(number));
            at += sizeof number;
        } else {
            for (const uint8_t *end = at + 1 + *at; at < end; at++)
                oid_append(id, *at);
        }
    }
}

/* No index of a table is the start of another. */
static int compare_indexes(const struct ordered *left, const struct ordered *right) {
    return memcmp(left->index, right->index, left->size < right->size ? left->size : right->size);
}

static int compare_rows(const void *left, const void *right) {
    const struct ordered *mine = left;
    const struct ordered *theirs = right;
    int order = compare_indexes(mine, theirs);
    return order ? order : mine->entry->row->id < theirs->entry->row->id ? -1 : 1;
}

static void sort_rows(struct order *order, const uint32_t *salts) {
    const struct entry *entries = order->directory->entries;
    order->indexes.length = 0;
    for (size_t i = 0; i < order->count; i++) {
        size_t start = order->indexes.length;
        pack_index(&order->indexes, entries[i].row, salts[i]);
        order->rows[i] = (struct ordered){&entries[i], .size = order->indexes.length - start};
    }
    const uint8_t *index = (const uint8_t *)order->indexes.data;
    for (size_t i = 0; i < order->count; index += order->rows[i++].size)
        order->rows[i].index = index;
    qsort(order->rows, order->count, sizeof *order->rows, compare_rows);
}

/* Of rows whose hashes collide, the oldest keeps its index and the others take another. */
static bool salt_collisions(const struct order *order, uint32_t *salts) {
    bool found = false;
    for (size_t i = 1; i < order->count; i++) {
        const struct entry *entry = order->rows[i].entry;
        if (compare_indexes(&order->rows[i - 1], &order->rows[i]) == 0) {
            salts[entry - order->directory->entries] += (uint32_t)entry->row->id;
            found = true;
        }
    }
    return found;
}

void order_update(struct order *order, struct directory *directory) {
    if (order->directory == directory)
        return;
    order_clear(order);
    order->directory = directory_hold(directory);
    order->count = directory->count;
    order->rows = memory_new(order->count, sizeof *order->rows);
    uint32_t *salts = memory_new(order->count, sizeof *salts);
    do
        sort_rows(order, salts);
    while (salt_collisions(order, salts));
    free(salts);
}

void order_clear(struct order *order) {
    directory_release(order->directory);
    free(order->rows);
    buffer_free(&order->indexes);
    *order = (struct order){0};
}

size_t order_seek(const struct order *order, const uint32_t *index, size_t length, bool inclusive) {
    struct object_id candidate;
    size_t low = 0;
    for (size_t high = order->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        candidate.length = 0;
        order_append_index(&order->rows[middle], &candidate);
        int side = oid_compare(candidate.arcs, candidate.length, index, length);
        if (side < 0 || (side == 0 && !inclusive))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
