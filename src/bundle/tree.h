/* Copies what sysfs has about RDMA devices, with its folders and links as they are. */
#ifndef BUNDLE_TREE_H
#define BUNDLE_TREE_H

#include "bundle/worker.h"

#define TREE_LIST "sources"

/* Adds a folder in TREE_LIST for each device, and the modules' versions. */
worker_job tree_list_devices;
/* The network functions on the PCI bus, which may have lost their RDMA devices. */
worker_job tree_copy_bus;
/* For the device named: its PCI function, the hops from there to the root, and its interfaces. */
worker_job tree_copy_function;
/* The device's own folder, and the interfaces and bonds behind its ports. */
worker_job tree_copy_device;

/* Whether the folder of a port is that of an Ethernet port without a carrier. With most drivers,
 * each query of such a port writes "speed is unknown" to the kernel's log. */
bool tree_lacks_carrier(struct worker *worker, const char *port);
/* Whether it is that of a representor, which repeats its uplink's counters. */
bool tree_is_representor(struct worker *worker, const char *port);

#endif
