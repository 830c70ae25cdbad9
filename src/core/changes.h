/* Keeps a subject's words and last known values, and tells of those that change. The writer only.
 */
#ifndef CORE_CHANGES_H
#define CORE_CHANGES_H

#include "core/subject.h"

/* The row has a subject, and its texts are those of the sample that made `frame`. */
void changes_note(struct table *table, struct row *row, const uint64_t *frame);

#endif
