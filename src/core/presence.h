/* Follows subjects as their hardware appears, is renamed, is replaced, ends or is lost. The writer
 * only. */
#ifndef CORE_PRESENCE_H
#define CORE_PRESENCE_H

#include "core/subject.h"

/* Gives the row the subject of the hardware that the sample, with printable texts, is of. */
void presence_meet(struct table *table, struct row *row, const struct plugin_sample *sample);

/* Before table_sweep(): ends the subjects of the rows that were not seen, or finds them lost and
 * marks those rows as seen. */
void presence_sweep(struct table *table, uint64_t now);

/* Ends the subjects at this place that have not been seen since the last sweep. */
void presence_end_at(struct table *table, const char *place);

/* Clears the row's conditions for this reason, and drops its subject. */
void presence_end(struct table *table, struct row *row, const char *reason);

#endif
