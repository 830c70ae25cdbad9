/* The node's row: whether the ports that it should have are active. */
#include "plugins/hca/node.h"

#include <stdio.h>

/* A port that has stopped answering counts as what it last was. It has its own condition. */
static unsigned count_active(const struct inventory *inventory, size_t group) {
    unsigned active = 0;
    for (size_t i = 0; i < inventory->count; i++) {
        const struct device *device = inventory->devices[i];
        for (size_t port = 0; port < device->port_count; port++) {
            const struct port_record *record = &device->ports[port].record;
            active += record->active && record->groups & 1U << group;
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

static void report_group(const struct settings *settings, const struct group *group,
                         unsigned active) {
    struct plugin_value row[GROUP_COLUMNS] = {plugin_number(group->count), plugin_number(active)};
    settings->host->submit(
        &(struct plugin_sample){.table = TABLE_GROUP, .keys = {group->name}, .values = row});
}

void node_report(struct node *node, const struct inventory *inventory) {
    const struct settings *settings = inventory->settings;
    char subject[PLUGIN_MAX_TEXT + 1] = "this node";
    struct buffer *evidence = &node->evidence;
    evidence->length = node->shortfalls.length = 0;
    for (size_t i = 0; i < settings->groups.count; i++) {
        const struct group *group = &settings->groups.items[i];
        unsigned active = count_active(inventory, i);
        report_group(settings, group, active);
        buffer_format(&node->shortfalls, "%u ", active < group->count ? group->count - active : 0);
        if (active >= group->count)
            continue;
        if (!evidence->length)
            snprintf(subject, sizeof subject, "this node (%u of %u ports active in %.200s)", active,
                     group->count, group->name);
        buffer_format(evidence, "%s%u of %u ports are active in %s", evidence->length ? "; " : "",
                      active, group->count, group->name);
    }
    struct plugin_value row[NODE_COLUMNS] = {[NODE_SUBJECT] = plugin_text(subject),
                                             [NODE_SHORTFALLS] =
                                                 plugin_text(buffer_text(&node->shortfalls))};
    if (inventory->left_out)
        row[NODE_DEVICES_LEFT_OUT] = plugin_number((double)inventory->left_out);
    node->counted |= !evidence->length || !warming(inventory);
    if (!settings->groups.count)
        row[NODE_PORTS_MISSING] = plugin_not_applicable();
    else if (node->counted)
        row[NODE_PORTS_MISSING] =
            evidence->length ? plugin_evidence(buffer_text(evidence)) : plugin_verdict(false);
    settings->host->submit(&(struct plugin_sample){.table = TABLE_NODE, .values = row});
}

void node_free(struct node *node) {
    buffer_free(&node->evidence);
    buffer_free(&node->shortfalls);
}
