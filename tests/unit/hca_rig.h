/* The whole hca plugin and the simulated server, with one port, over fakes of what no rig here has:
 * an adapter's agents, RDMA netlink, devlink, DCB and ethtool. The linker's --wrap puts them in
 * place. */
#ifndef UNIT_HCA_RIG_H
#define UNIT_HCA_RIG_H

#include "plugins/hca/catalogue.h"
#include "unit/mad_fake.h"
#include "unit/server.h"

struct rig_interface {
    const char *name;
    uint64_t corrected, uncorrectable, paused; /* received, at priority 3 without `pfc` */
    unsigned queues;                           /* their statistics come first */
    bool broken;
    uint64_t crc_errors, link_downs;
    uint8_t pfc; /* 0 refuses DCB; the pauses are those of its lowest priority */
    bool dscp;
    bool has_phy; /* it has the two statistics below */
    uint64_t corrected_bits, symbol_errors;
};

/* Change any field between ticks. */
extern struct rig {
    struct mad_fake *fabric;
    struct mad_fake_node *adapter, *peer;
    uint8_t state;            /* as netlink gives it */
    uint64_t out_of_sequence; /* likewise */
    bool netlink_broken, optional_counter;
    unsigned queue_pairs; /* each of a process of its own, from pid 100 */
    struct rig_interface interfaces[2];
    bool has_health; /* every function has the reporter fw_fatal */
    uint8_t health_state;
    uint64_t health_errors;

    bool unwatched; /* otherwise a reader waits at every tick */

    _Atomic unsigned netlink_requests, file_reads, allocations, log_lines; /* readers count too */
    char last_log[512];
} rig;

int rig_setup(void **state);
int rig_teardown(void **state);

/* A path under the tree, in which "PORT" stands for the folder of mlx5_0's port. */
void rig_write(const char *path, const char *text);
/* These two do nothing if it is so already. */
void rig_link(const char *path, const char *target);
void rig_remove(const char *path);

/* The flags end with NULL. */
void rig_start(char *const *flags);
void rig_tick(unsigned seconds);
/* A reader comes this long after the last tick, and has a round if the values are not fresh. */
void rig_read(unsigned milliseconds);

/* The second takes a first sample. */
void rig_end_collector(void);
void rig_start_collector(void);
/* Both of those, around a restart of the server. */
void rig_restart(enum server_ending ending, unsigned seconds);
void rig_reboot(unsigned uptime_seconds);

#endif
