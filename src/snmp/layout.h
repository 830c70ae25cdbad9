/* Where a catalogue's tables and columns lie in the MIB. The agent and the MIB file both follow it.
 *
 *   ROOT.0.NOTIFICATION
 *   ROOT.1.PLUGIN.TABLE.1.COLUMN.INDEX   a table with keys
 *   ROOT.1.PLUGIN.TABLE.COLUMN.0         a table without: a group of scalars
 *   ROOT.2                               conformance */
#ifndef SNMP_LAYOUT_H
#define SNMP_LAYOUT_H

#include "core/catalogue.h"
#include "snmp/oid.h"

enum { LAYOUT_NOTIFICATIONS, LAYOUT_OBJECTS, LAYOUT_CONFORMANCE };
enum { LAYOUT_RAISED = 1, LAYOUT_CLEARED };

enum {
    LAYOUT_FIRST_INDEX_COLUMN = 1, /* not accessible */
    LAYOUT_FIRST_KEY_COLUMN = 11,
    LAYOUT_DISCONTINUITY_COLUMN = 19,
    /* Under the longest root, so that moving the root changes no index. */
    LAYOUT_MAX_INDEX_LENGTH = OID_MAX_LENGTH - OID_MAX_ROOT_LENGTH - 5,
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
struct layout_column {
    uint32_t number;
    const char *name; /* follows the table's */
    enum syntax syntax;
    const struct catalogue_output *output; /* NULL for a key and for the discontinuity time */
    size_t key;
};

struct layout_table {
    const struct catalogue *catalogue;
    const struct catalogue_table *table;
    size_t position;               /* among the plugin's tables */
    struct object_id id;           /* what its columns' numbers follow */
    struct layout_column *columns; /* by number */
    size_t column_count;
};

struct layout {
    const struct plugin *plugin;
    struct layout_table *tables; /* those that SNMP serves, by arc */
    size_t table_count;
};

struct layout layout_new(const struct catalogue *catalogue, const struct object_id *root);
void layout_free(struct layout *layout);

/* The table at this position among the plugin's, which must be one that SNMP serves. */
const struct layout_table *layout_find(const struct layout *layout, size_t position);

#endif
