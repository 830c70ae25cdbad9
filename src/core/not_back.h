/* The rule PLUGIN_NOT_BACK: hardware that worked before the last boot has not come back. The writer
 * only. */
#ifndef CORE_NOT_BACK_H
#define CORE_NOT_BACK_H

#include "core/rule.h"

/* Whether the row was well in an earlier boot, and has not been in this one. */
bool not_back_is_awaited(const struct row *row);

/* Goes through all the rows of `table`. `grace` is the rule's window. */
void not_back_observe(const struct table *table, uint64_t grace, int64_t now,
                      struct observation *observation);

#endif
