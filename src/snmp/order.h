/* A table's rows with their SNMP indexes, in the order of those.
 *
 * An index is made of the row's keys alone. A number is one arc, and a text is its length and its
 * bytes. A text that reaches its share of the index is cut, and ends in '~' and a hash of the
 * whole. The row of a table without keys has the index 0. */
#ifndef SNMP_ORDER_H
#define SNMP_ORDER_H

#include "common/buffer.h"
#include "core/directory.h"
#include "snmp/oid.h"

struct ordered {
    const struct entry *entry;
    const uint8_t *index; /* packed so that memcmp() orders it; see order_append_index() */
    size_t size;
};

/* All zero is empty. */
struct order {
    struct directory *directory; /* held */
    struct ordered *rows;
    size_t count;
    struct buffer indexes;
};

/* The most bytes that a text key has in this table's indexes. */
size_t order_text_limit(const struct catalogue_table *table);

/* Sorts the directory's rows, unless it is the directory that was sorted last. */
void order_update(struct order *order, struct directory *directory);
void order_clear(struct order *order);

void order_append_index(const struct ordered *row, struct object_id *id);

/* The position of the first row whose index is after `index`, or with `inclusive` not before. */
size_t order_seek(const struct order *order, const uint32_t *index, size_t length, bool inclusive);

#endif
