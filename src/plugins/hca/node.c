/* The verdict on the node: whether the ports that it should have are active. */
#include "plugins/hca/node.h"

#include <stdio.h>

/* A port that has stopped answering counts as what it last was. It has its own condition. */
static unsigned count_active(const struct inventory *inventory, size_t group) {
    unsigned active = 0;
    for (size_t i = 0; i < inventory->count; i++) {
        const struct device *device = inventory->devices[i];
        for (size_t port = 0; port < device->port_count; port++) {
            const struct port_record *record = &device->ports[port].record;
            active += record->judge.active && record->groups & 1U << group;
        }
    }
    return active;
}

/* Whether a device is merely slow with its first sample. */
static bool warming(const struct inventory *inventory) {
    for (size_t i = 0; i < inventory->count; i++)
        if (!inventory->devices[i]->has_rows && !inventory->devices[i]->overdue)
            return true;
    return false;
}

void node_report(const struct inventory *inventory, struct hold *missing, uint64_t now) {
    const struct settings *settings = inventory->settings;
    char subject[PLUGIN_MAX_TEXT + 1] = "this node";
    bool short_of_ports = false;
    if (!settings->groups.count)
        return;
    for (size_t i = 0; i < settings->groups.count; i++) {
        const struct group *group = &settings->groups.items[i];
        unsigned active = count_active(inventory, i);
        struct plugin_value row[GROUP_COLUMNS] = {plugin_number(group->count),
                                                  plugin_number(active)};
        settings->host->submit(
            &(struct plugin_sample){.table = TABLE_GROUP, .keys = {group->name}, .values = row});
        if (active < group->count && !short_of_ports)
            snprintf(subject, sizeof subject, "this node (%u of %u ports active in %.200s)", active,
                     group->count, group->name);
        short_of_ports |= active < group->count;
    }
    struct plugin_value row[NODE_COLUMNS] = {plugin_text(subject)};
    if (missing->was_well || missing->faulty || !short_of_ports || !warming(inventory))
        row[NODE_PORTS_MISSING] =
            plugin_verdict(hold_update(missing, settings->thresholds.hold, now, short_of_ports));
    settings->host->submit(&(struct plugin_sample){.table = TABLE_NODE, .values = row});
}
