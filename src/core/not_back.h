/* The rules that go through all the rows of another table. The writer only. */
#ifndef CORE_NOT_BACK_H
#define CORE_NOT_BACK_H

#include "core/rule.h"

/* Whether the row was well in an earlier boot, and has not been in this one. */
bool not_back_is_awaited(const struct row *row);

/* PLUGIN_NOT_BACK, over `table`. */
void not_back_observe(const struct table *table, uint64_t grace, int64_t now,
                      struct observation *observation);

#endif
