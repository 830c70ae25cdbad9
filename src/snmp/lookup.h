/* Answers GET and GETNEXT from the stores. It knows nothing of net-snmp. One thread at a time. */
#ifndef SNMP_LOOKUP_H
#define SNMP_LOOKUP_H

#include "core/store.h"
#include "snmp/order.h"
#include "snmp/subtree.h"

/* One column of one row. */
struct instance {
    struct object_id id;
    enum syntax syntax;
    union {
        uint64_t count;   /* a counter; a time stamp, as a monotonic time */
        int64_t number;   /* within its syntax's range */
        const char *text; /* valid until the next lookup */
    };
};

struct lookup;

struct lookup *lookup_new(const struct stores *stores, const struct object_id *root);
void lookup_free(struct lookup *lookup);

enum lookup_result { LOOKUP_FOUND, LOOKUP_NO_INSTANCE, LOOKUP_NO_OBJECT };

enum lookup_result lookup_get(struct lookup *lookup, const struct object_id *id, uint64_t now,
                              struct instance *found);

/* Finds the first value after `id`, or with `inclusive` not before it. Fails past the last. */
bool lookup_next(struct lookup *lookup, const struct object_id *id, bool inclusive, uint64_t now,
                 struct instance *found);

/* Fails if the value is absent. */
bool lookup_read(const struct subtree_table *table, const struct subtree_column *column,
                 const struct ordered *row, uint64_t now, struct instance *found);

#endif
