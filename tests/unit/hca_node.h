/* Adapters in the rig's tree that are read by sysfs alone, for the tests of conditions. */
#ifndef UNIT_HCA_NODE_H
#define UNIT_HCA_NODE_H

#include "unit/hca_rig.h"

struct adapter {
    char name[16];
    unsigned slot, serial; /* its PCI address and its GUID are made of these */
    bool active;
    unsigned gigabits, symbol_errors, link_downed, receive_errors, retries;
};

/* Healthy, at 400 Gb/s, and called mlx5_SLOT. It is not in the tree yet. */
struct adapter adapter_new(unsigned slot);

/* Puts it into the tree, or brings its files up to date. */
void adapter_write(const struct adapter *adapter);
void adapter_set(const struct adapter *adapter, const char *file, const char *text);
void adapter_remove(const struct adapter *adapter);

/* Of its port; -1 if absent. */
int64_t adapter_value(const struct adapter *adapter, enum port_column column);
const struct condition *adapter_condition(const struct adapter *adapter, enum port_column column);

/* The rig's, with an empty tree. */
int node_setup(void **state);
/* The flags end with NULL. */
void node_start(char *const *flags);

#endif
