/* Raises and clears conditions. Only evidence clears one: through silence, one that is raised stays
 * so, unconfirmed, and one that was clear becomes unknown. The writer only. */
#ifndef CORE_JUDGE_H
#define CORE_JUDGE_H

#include "core/subject.h"

/* Judges a row that has a subject by a sample, and writes the verdicts into the sample's frame. */
void judge_sample(struct table *table, struct row *row, const struct plugin_sample *sample,
                  uint64_t *frame);

/* For each sweep that finds the row lost. */
void judge_lost(struct table *table, struct row *row, uint64_t now);

/* Its collector has ended a round, and the row is stale, or has had no sample since a start. It is
 * `too_soon` to blame the device while the collector has only just begun. */
void judge_stale(struct table *table, struct row *row, bool too_soon, uint64_t now);

/* Nothing is known of the row any more. */
void judge_silence(struct table *table, struct row *row);

/* Clears one that is raised, for a reason other than a sample. `index` is among the conditions. */
void judge_clear(struct table *table, struct row *row, size_t index, const char *reason);

#endif
