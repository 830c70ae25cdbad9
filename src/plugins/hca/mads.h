/* A local InfiniBand port, read by MADs. Any thread may call; they take turns.
 *
 * Each read fails at once while MADs cannot be used, and the caller then turns to another source.
 * What failed is tried again ever less often. */
#ifndef HCA_MADS_H
#define HCA_MADS_H

#include "mad/read.h"
#include "plugins/hca/counter_file.h"
#include "plugins/hca/link.h"
#include "plugins/hca/settings.h"

struct mads;

/* It opens nothing yet. `device` must outlive it. */
struct mads *mads_new(const struct settings *settings, const char *device, unsigned port);
void mads_free(struct mads *mads);

/* Opens the port if need be. Until this is called, the reads below fail. */
bool mads_read_link(struct mads *mads, struct link *link, uint64_t now);
/* Counters are asked for by LID, which works only while the link is active. A limited member
 * of its partition may not ask at all: each query would count as a P_Key violation. */
void mads_set_link(struct mads *mads, const struct link *link, bool limited_member);

/* `values` is indexed by enum mad_counter, and is left alone on failure. */
bool mads_read_counters(struct mads *mads, unsigned groups, struct plugin_value *values,
                        struct attempt *attempt);
/* Does nothing unless the link came up or the peer is due to be asked again. */
void mads_read_peer(struct mads *mads, struct peer *peer, uint64_t own_guid, uint64_t now);

/* From the adapter's NodeInfo; 0 if that cannot be had. */
uint32_t mads_read_vendor(struct mads *mads);
/* Sends a query for a register to the port's own LID, and returns once it has been called back. */
void mads_ask_register(struct mads *mads, struct mad_query *query);

#endif
