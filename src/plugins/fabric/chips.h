/* What is remembered of each chip and port from one sweep to the next, by name. */
#ifndef FABRIC_CHIPS_H
#define FABRIC_CHIPS_H

#include "mad/decode.h"
#include "topology/topology.h"

/* A chip that was not found for so long is forgotten, and its totals with it. */
#define CHIPS_MEMORY (3600 * PLUGIN_SECOND)

struct chip_port {
    uint64_t link_downed; /* as last read */
    bool listed;          /* it has had a link, so it has a row */
    bool counted;         /* its errors have been read */
    uint8_t fec;          /* enum mad_fec, at this width and speed */
    uint8_t width, speed;
};

struct chip {
    const char *system, *board, *name;
    const struct topology_node *node; /* in the latest discovery; NULL if that lacks it */
    uint64_t guid, seen;
    struct mad_abilities abilities;
    bool silent; /* in the last sweep */
    unsigned port_count;
    struct chip_port *ports; /* by number, from 1 */
};

/* One of `count` hosts that share a sweep, numbered from 1. */
struct shard {
    unsigned number, count;
};

/* All zero is empty. */
struct chips {
    struct chip **items;
    size_t count, capacity;
    void *by_name;
};

/* Reads "2/3". */
bool shard_parse(const char *text, struct shard *shard);
bool shard_has(struct shard shard, uint64_t guid);

/* Points the chips at this shard's nodes of `fabric`, which must outlive their use. */
void chips_update(struct chips *chips, const struct topology *fabric, struct shard shard,
                  uint64_t now);
void chips_free(struct chips *chips);

#endif
