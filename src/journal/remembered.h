/* Carries the stores' subjects and the acknowledgements to the database and back. The writer only.
 */
#ifndef JOURNAL_REMEMBERED_H
#define JOURNAL_REMEMBERED_H

#include "core/acks.h"
#include "core/store.h"
#include "journal/database.h"
#include "journal/subject_json.h"

/* All that is remembered. Set the first two; the rest starts as zero. */
struct remembered {
    const struct stores *stores;
    struct acks *acks;
    uint64_t routine_due; /* when changes that are not urgent are next saved */
    int64_t wall_offset;  /* from the monotonic clock, when all was last saved */
    bool unsaved;         /* set this to have all saved again */
};

/* Adds what is due to the batch, and takes it for saved. */
void remembered_save(struct remembered *remembered, const struct moment *moment,
                     struct batch *batch);

/* Into stores that have had no sample. `watched_until` has a time for each: subject_from_json(). */
void remembered_restore(const struct remembered *remembered, struct database *database,
                        const struct moment *moment, const uint64_t *watched_until);

json_t *ack_to_json(const struct ack *ack);

#endif
