/* Where a catalogue's tables and columns lie in the MIB. The agent and the MIB file both follow it.
 *
 *   ROOT.0.NOTIFICATION
 *   ROOT.1.PLUGIN.TABLE.1.COLUMN.INDEX   a table with keys
 *   ROOT.1.PLUGIN.TABLE.COLUMN.0         a table without: a group of scalars
 *   ROOT.2                               conformance */
#ifndef SNMP_SUBTREE_H
#define SNMP_SUBTREE_H

#include "core/catalogue.h"
#include "snmp/oid.h"

enum { SUBTREE_NOTIFICATIONS, SUBTREE_OBJECTS, SUBTREE_CONFORMANCE };
enum { SUBTREE_RAISED = 1, SUBTREE_CLEARED };

enum {
    SUBTREE_FIRST_INDEX_COLUMN = 1, /* not accessible */
    SUBTREE_FIRST_KEY_COLUMN = 11,
    SUBTREE_DISCONTINUITY_COLUMN = 19,
    /* Under the longest root, so that moving the root changes no index. */
    SUBTREE_MAX_INDEX_LENGTH = OID_MAX_LENGTH - OID_MAX_ROOT_LENGTH - 5,
};

enum syntax {
    SYNTAX_COUNTER,
    SYNTAX_GAUGE,
    SYNTAX_INTEGER,
    SYNTAX_CONDITION,
    SYNTAX_TEXT,
    SYNTAX_NUMERIC_KEY,
    SYNTAX_TIME_STAMP, /* the row's discontinuity time */
};

/* A column that can be read. */
struct subtree_column {
    uint32_t number;
    const char *name; /* follows the table's */
    enum syntax syntax;
    const struct catalogue_output *output; /* NULL for a key and for the discontinuity time */
    size_t key;
};

struct subtree_table {
    const struct catalogue *catalogue;
    const struct catalogue_table *table;
    size_t position;                /* among the plugin's tables */
    struct object_id id;            /* what its columns' numbers follow */
    struct subtree_column *columns; /* by number */
    size_t column_count;
};

struct subtree {
    const struct plugin *plugin;
    struct subtree_table *tables; /* those that SNMP serves, by arc */
    size_t table_count;
};

struct subtree subtree_new(const struct catalogue *catalogue, const struct object_id *root);
void subtree_free(struct subtree *subtree);

/* The table at this position among the plugin's, which must be one that SNMP serves. */
const struct subtree_table *subtree_find(const struct subtree *subtree, size_t position);

#endif
