/* What kind of PCI function is behind an RDMA device. `path` is the device's folder. None of this
 * calls a driver, so none of it can hang. */
#ifndef HCA_FUNCTION_H
#define HCA_FUNCTION_H

#include <stdbool.h>

enum { FUNCTION_ADDRESS_SIZE = 24 };

/* Where a driver departs from what the kernel's interfaces promise. */
struct quirks {
    bool own_rate;      /* on Ethernet it asks its firmware, and not ib_get_eth_speed() */
    bool constant_rate; /* its rate says nothing of the link */
    bool no_mads;       /* it calls its link layer InfiniBand, but is not */
};

bool function_is_address(const char *name);
/* An empty text if the device is not on the PCI bus. */
void function_address(const char *path, char address[FUNCTION_ADDRESS_SIZE]);
struct quirks function_quirks(const char *path);

/* One of this host's own SR-IOV virtual functions, or a subfunction. */
bool function_is_hosted(const char *path);
/* One of those, or a virtual function that a hypervisor has lent to this guest. */
bool function_is_virtual(const char *path);
/* Whether the device only manages another one, as the smi device of a multi-plane adapter does. */
bool function_has_other_owner(const char *path, const char *name);
/* Whether its function has such a device beside it. */
bool function_has_planes(const char *path);

#endif
