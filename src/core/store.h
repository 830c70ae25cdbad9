/* All that one collector has reported. One thread writes; any thread takes snapshots. */
#ifndef CORE_STORE_H
#define CORE_STORE_H

#include "core/event.h"
#include "core/table.h"

struct store;

/* Every store that is served. The first is the exporter's own. Fixed once the servers run. */
struct stores {
    struct store **items;
    size_t count;
};

enum store_health { STORE_STARTING, STORE_UP, STORE_DOWN };

struct store *store_new(const struct catalogue *catalogue, struct retention *retention,
                        const struct judging *judging);
void store_free(struct store *store);

/* The writer. */

/* The collector's interval, which tables that are sampled on demand need. */
void store_set_interval(struct store *store, uint64_t interval);

/* The sample's table exists, and its times and interval are filled in. Fails if a numeric key is
 * not a number. */
bool store_submit(struct store *store, const struct plugin_sample *sample);
void store_keep(struct store *store, size_t table, const char *const *keys, size_t count);
void store_outdate(struct store *store, size_t table, const char *const *keys, size_t count,
                   uint64_t time);
void store_end(struct store *store, size_t table, const char *place);
void store_sweep(struct store *store, size_t table, uint64_t now);
/* The next row for plugin_host.recall(), or false. `cursor` starts at 0, and `values` has room for
 * the table's columns. The sample's times are valid, but mean nothing. */
bool store_recall(const struct store *store, size_t table, uint64_t *cursor,
                  struct plugin_sample *sample, struct plugin_value *values);

/* Its collector has ended a round. This publishes, as the next two do. */
void store_end_round(struct store *store, uint64_t now);
/* Its collector has ended or hung. */
void store_fall_silent(struct store *store);
/* Shows the rows that came and went and the conditions that changed, all together, and moves the
 * generation on. */
void store_publish(struct store *store);

/* The acknowledgements have changed. Publish afterwards. */
void store_review_acks(struct store *store);
struct table *store_table(struct store *store, size_t table);

/* Any thread. */

const struct catalogue *store_catalogue(const struct store *store);
enum store_health store_health(const struct store *store);
/* Whether every collector has reported once, or failed. */
bool store_all_ready(const struct stores *stores);

/* What was made from a store is current while this stands still and no row of it expires. */
uint64_t store_generation(const struct store *store);

/* The rows of all tables at one time. A directory's address changes only when its rows, their
 * texts or their conditions do, so whoever holds one may cache by it. Values are read from the
 * rows' rings. */
struct snapshot {
    enum store_health health;
    size_t count;
    struct directory *tables[PLUGIN_MAX_TABLES];
};

void store_snapshot(struct store *store, struct snapshot *snapshot);
void store_release(struct snapshot *snapshot);

#endif
