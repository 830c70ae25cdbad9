/* Decides when a device's ports need a full read. At other ticks they get a quick read, which takes
 * their state and their traffic, and looks for new errors. For the collector's thread. */
#ifndef HCA_IDLE_H
#define HCA_IDLE_H

#include "plugins/hca/settings.h"

struct device;

/* One call of collect() that reads devices. */
struct round {
    uint64_t now;
    bool is_tick, is_awaited; /* by a reader; one at least is true */
    bool reads_all;           /* the wall clock says so */
};

/* All zero is a device that has yet to be read. */
struct idle {
    uint64_t read_at;        /* when the round began that last read all of it */
    uint64_t answered_at;    /* to that, or to a quick read */
    uint64_t busy_until;     /* all of it is read at each tick before then */
    bool is_due_next_tick;   /* whatever `busy_until` is */
    bool outdated;           /* the server has been told not to trust its rows for long */
    uint64_t packets;        /* as of `read_at` */
    uint64_t latest_packets; /* as of `answered_at` */
    uint64_t ports_digest, board_digest, links_digest;
};

bool idle_is_due(const struct idle *idle, const struct settings *settings,
                 const struct round *round);
/* Has all of the device read at each tick, until a fault that begins now would have been raised. */
void idle_watch(struct idle *idle, const struct settings *settings, uint64_t now);

/* Call each after that source's sample has been reported. */
void idle_note_ports(struct device *device);
void idle_note_board(struct device *device);
void idle_note_links(struct device *device);

#endif
