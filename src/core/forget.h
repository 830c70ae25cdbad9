/* Forgets what is held against hardware that was repaired, or is as it is meant to be. The writer
 * only. */
#ifndef CORE_FORGET_H
#define CORE_FORGET_H

#include "core/table.h"

/* For each condition whose path matches, raised or not: clears it, and drops its windows and best
 * values. A lost row goes altogether. Returns how many rows matched. */
size_t forget_matching(struct table *table, const char *pattern);

/* The same for the row's conditions that end with a serial number, which has changed. */
void forget_replaced(struct table *table, struct row *row);

#endif
