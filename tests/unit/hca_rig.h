/* The whole hca plugin on a simulated clock, with one port, over fakes of what no rig here has:
 * an adapter's agents, RDMA netlink and ethtool. The linker's --wrap puts them in place. */
#ifndef UNIT_HCA_RIG_H
#define UNIT_HCA_RIG_H

#include "common/counter.h"
#include "plugins/hca/catalogue.h"
#include "unit/mad_fake.h"

struct rig_interface {
    const char *name;
    uint64_t corrected, uncorrectable, paused; /* priority 3, received */
    unsigned queues;                           /* their statistics come first */
    bool broken;
};

/* Change any field between ticks. */
extern struct rig {
    uint64_t now;
    struct mad_fake *fabric;
    struct mad_fake_node *adapter, *peer;
    uint8_t state;            /* as netlink gives it */
    uint64_t out_of_sequence; /* likewise */
    bool netlink_broken, optional_counter;
    unsigned queue_pairs; /* each of a process of its own, from pid 100 */
    struct rig_interface interfaces[2];

    unsigned netlink_requests, file_reads, allocations, log_lines;
    char last_log[512];
} rig;

int rig_setup(void **state);
int rig_teardown(void **state);

/* A path under the tree, in which "PORT" stands for the folder of mlx5_0's port. */
void rig_write(const char *path, const char *text);
/* The flags end with NULL. */
void rig_start(char *const *flags);
void rig_tick(unsigned seconds);

/* `keys` are joined by spaces. A counter gives its total. Absent is -1, or NULL. */
int64_t rig_value(enum table table, const char *keys, unsigned column);
const char *rig_text(enum table table, const char *keys, unsigned column);
size_t rig_rows(enum table table);

#endif
