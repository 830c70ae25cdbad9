/* Adapters in the rig's tree that are read by sysfs alone. */
#include "unit/hca_node.h"

#include <stdio.h>

#include "unit/unit.h"

struct adapter adapter_new(unsigned slot) {
    struct adapter adapter = {.slot = slot, .serial = slot + 1, .active = true, .gigabits = 400};
    snprintf(adapter.name, sizeof adapter.name, "mlx5_%u", slot);
    return adapter;
}

void adapter_set(const struct adapter *adapter, const char *file, const char *text) {
    char path[256];
    snprintf(path, sizeof path, "class/infiniband/%s/%s", adapter->name, file);
    rig_write(path, text);
}

static void set_number(const struct adapter *adapter, const char *file, const char *before,
                       unsigned number, const char *after) {
    char text[64];
    snprintf(text, sizeof text, "%s%u%s", before, number, after);
    adapter_set(adapter, file, text);
}

void adapter_write(const struct adapter *adapter) {
    set_number(adapter, "node_guid", "b83f:d203:00a0:", 1000 + adapter->serial, "");
    adapter_set(adapter, "ports/1/link_layer", "InfiniBand");
    adapter_set(adapter, "ports/1/state", adapter->active ? "4: ACTIVE" : "1: DOWN");
    set_number(adapter, "ports/1/rate", "", adapter->active ? adapter->gigabits : 10,
               " Gb/sec (4X NDR)");
    set_number(adapter, "ports/1/counters/symbol_error", "", adapter->symbol_errors, "");
    set_number(adapter, "ports/1/counters/link_downed", "", adapter->link_downed, "");
    set_number(adapter, "ports/1/counters/port_rcv_errors", "", adapter->receive_errors, "");
    set_number(adapter, "ports/1/hw_counters/sq_num_tree", "", adapter->retries, "");
    char path[64], target[64];
    snprintf(path, sizeof path, "class/infiniband/%s/device", adapter->name);
    snprintf(target, sizeof target, "../../../0000:%02x:00.0", adapter->slot);
    rig_link(path, target);
}

void adapter_remove(const struct adapter *adapter) {
    char path[64];
    snprintf(path, sizeof path, "class/infiniband/%s", adapter->name);
    rig_remove(path);
}

struct keys {
    char text[32];
};

static struct keys keys_of(const struct adapter *adapter) {
    struct keys keys;
    snprintf(keys.text, sizeof keys.text, "%s 1", adapter->name);
    return keys;
}

int64_t adapter_value(const struct adapter *adapter, enum port_column column) {
    return server_value(TABLE_PORT, keys_of(adapter).text, column);
}

const struct condition *adapter_condition(const struct adapter *adapter, enum port_column column) {
    return server_condition(TABLE_PORT, keys_of(adapter).text, column);
}

int node_setup(void **state) {
    rig_setup(state);
    rig_remove("class/infiniband/mlx5_0");
    return 0;
}

void node_start(char *const *flags) {
    char *words[16] = {"--no-collector.hca.mad", "--no-collector.hca.netlink"};
    for (size_t i = 0; flags[i]; i++) {
        assert_true(2 + i + 1 < PLUGIN_COUNT(words));
        words[2 + i] = flags[i];
    }
    rig_start(words);
}
