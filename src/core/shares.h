/* A condition of the whole node, such as ports_missing, is made of the faults of single rows, and
 * is acknowledged or ignored when enough of those are. Its shares list them: see struct condition.
 * The writer only. */
#ifndef CORE_SHARES_H
#define CORE_SHARES_H

#include "core/rule.h"

/* For a PLUGIN_NOT_BACK condition over `table`. The caller frees the text. */
char *shares_of_not_back(const struct table *table);

/* For a PLUGIN_SHARED_BY condition of the row. The caller frees the text. Sets `gravity` to how
 * many rows are lacking in all groups together. */
char *shares_of_groups(const struct table *table, const struct row *row,
                       const struct catalogue_rule *rule, double *gravity);

#endif
