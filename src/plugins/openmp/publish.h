/* Turns the rows into samples for the daemon. */
#ifndef OPENMP_PUBLISH_H
#define OPENMP_PUBLISH_H

#include "plugins/openmp/rows.h"

/* `interval` is the longest that the next call may take to come. */
void publish_all(struct rows *rows, const struct search_result *left_out, uint64_t now,
                 uint64_t interval);

#endif
