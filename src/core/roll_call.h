/* The rules that go through all the rows of another table. The writer only. */
#ifndef CORE_ROLL_CALL_H
#define CORE_ROLL_CALL_H

#include "core/rule.h"

/* Whether the row was well in an earlier boot, and has not been in this one. */
bool roll_call_awaits(const struct row *row);

/* PLUGIN_NOT_BACK, over `table`. */
void roll_call_observe(const struct table *table, uint64_t grace, int64_t now,
                       struct observation *observation);

/* The shares of a PLUGIN_NOT_BACK condition, which the caller frees. */
char *roll_call_awaited(const struct table *table);

/* PLUGIN_SHARED_BY: gives a condition of the row its shares, which the caller frees, and as its
 * gravity how many are lacking in all. */
char *roll_call_shares(const struct table *table, const struct row *row,
                       const struct catalogue_rule *rule, double *gravity);

#endif
