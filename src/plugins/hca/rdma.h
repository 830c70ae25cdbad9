/* What the kernel's RDMA netlink interface tells any user. Each call returns 0 or an errno. */
#ifndef HCA_RDMA_H
#define HCA_RDMA_H

#include <net/if.h>
#include <stddef.h>

#include "plugins/hca/link.h"

int rdma_find_device(const char *name, uint32_t *device);

/* Sets all but the rate, with one request to the driver. */
int rdma_read_link(uint32_t device, unsigned port, struct link *link);

/* The name of its network interface, with one request to the driver; empty if it has none. */
int rdma_read_netdev(uint32_t device, unsigned port, char name[IF_NAMESIZE]);

/* All of a port's driver counters, with one request to the driver. */
int rdma_read_counters(uint32_t device, unsigned port,
                       void (*take)(void *data, const char *name, uint64_t raw), void *data);

/* This asks nothing of the driver. */
int rdma_count_queue_pairs(uint32_t device, uint64_t *count);

/* Each queue pair costs a request to the driver, so `limit` bounds them. One has a process, or a
 * kernel module's name, or neither if its process is in another namespace. */
int rdma_list_queue_pairs(uint32_t device, size_t limit,
                          void (*take)(void *data, uint32_t pid, const char *module), void *data);

#endif
