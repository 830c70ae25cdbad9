/* Managers are found by PortInfo's IsSM, and asked by directed route: without a master there are no
 * LIDs, and with two the same LID may be given twice. */
#include "plugins/fabric/managers.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "mad/decode.h"
#include "plugins/fabric/catalogue.h"
#include "topology/directed_route.h"

struct manager {
    struct mad_query query;
    const char *system; /* NULL for one that discovery did not find */
    bool answered;
    struct mad_sm_info info;
};

static void take_answer(struct mad_query *query, enum mad_status status, const uint8_t *data) {
    struct manager *manager = (struct manager *)query;
    manager->answered = status == MAD_OK;
    if (manager->answered)
        manager->info = mad_decode_sm_info(data);
}

static void add(struct managers *managers, struct mad_address to, const char *system,
                uint64_t guid) {
    managers->items = memory_grow(managers->items, &managers->capacity, managers->count + 1,
                                  sizeof *managers->items);
    managers->items[managers->count++] = (struct manager){
        {.to = to, .attribute = MAD_SM_INFO, .done = take_answer}, system, .info.guid = guid};
}

/* Returns whether a port has the LID that the local port has for its master. */
static bool add_those_of(struct managers *managers, const struct topology *fabric,
                         const struct topology_node *node, const struct topology_port **tree) {
    bool has_lid = false;
    struct mad_address to;
    if (node->port_count && node->ports[0].is_sm &&
        directed_route_through(tree, tree[node->index], &to))
        add(managers, to, node->system, node->guid);
    for (unsigned number = 1; number <= node->port_count; number++) {
        const struct topology_port *port = &node->ports[number];
        bool local = node == fabric->origin && number == fabric->origin_port;
        if (port->is_sm && directed_route_through(tree, local ? NULL : port->peer, &to))
            add(managers, to, node->system, port->guid);
        has_lid |= port->lid == fabric->master_sm_lid;
    }
    return has_lid;
}

static size_t count_in(const struct managers *managers, enum mad_sm_state state) {
    size_t count = 0;
    for (size_t i = 0; i < managers->count; i++)
        count += managers->items[i].answered && managers->items[i].info.state == state;
    return count;
}

static void ask_from(struct managers *managers, size_t first, struct mad_transport *transport,
                     struct mad_port *via) {
    for (size_t i = first; i < managers->count; i++) {
        managers->items[i].query.via = via;
        mad_get(&managers->items[i].query);
    }
    mad_run(transport, UINT64_MAX);
}

bool managers_survey(struct managers *managers, const struct topology *fabric,
                     struct mad_transport *transport, struct mad_port *via) {
    const struct topology_port **tree = directed_route_tree(fabric);
    bool master_found = !fabric->master_sm_lid;
    managers->count = 0;
    for (size_t i = 0; i < fabric->node_count; i++)
        master_found |= add_those_of(managers, fabric, fabric->nodes[i], tree);
    free(tree);
    ask_from(managers, 0, transport, via);
    /* The master may be behind a switch that forwards packets but does not answer discovery. */
    if (!master_found && !count_in(managers, MAD_SM_MASTER)) {
        add(managers, (struct mad_address){.lid = fabric->master_sm_lid}, NULL, 0);
        ask_from(managers, managers->count - 1, transport, via);
        managers->count -= !managers->items[managers->count - 1].answered;
    }
    return count_in(managers, MAD_SM_MASTER);
}

static void submit_manager(const struct manager *manager, const char *guid,
                           const struct plugin_host *host, uint64_t interval) {
    char priority[4];
    snprintf(priority, sizeof priority, "%u", manager->info.priority);
    struct plugin_value values[MANAGER_COLUMNS] = {[MANAGER_SYSTEM] = plugin_text(manager->system)};
    if (manager->answered) {
        values[MANAGER_STATE] = plugin_text(mad_sm_state_name(manager->info.state));
        values[MANAGER_PRIORITY] = plugin_text(priority);
    }
    host->submit(&(struct plugin_sample){
        .table = TABLE_MANAGERS, .keys = {guid}, .values = values, .interval = interval});
}

static void put_in_words(struct managers *managers, const struct manager *manager,
                         const char *guid) {
    const char *system = manager->system ? manager->system : "an unreachable node";
    const char *state = manager->answered ? mad_sm_state_name(manager->info.state) : NULL;
    if (manager->answered && manager->info.state == MAD_SM_MASTER)
        buffer_format(&managers->masters, "%s%s (%s)", managers->masters.length ? " and " : "",
                      system, guid);
    else
        buffer_format(&managers->others, "%sthe manager on %s is %s",
                      managers->others.length ? "; " : "", system, state ? state : "silent");
}

void managers_submit(struct managers *managers, const struct plugin_host *host, uint64_t interval,
                     struct plugin_value *status) {
    bool all_answered = true;
    managers->masters.length = managers->others.length = 0;
    for (size_t i = 0; i < managers->count; i++) {
        char guid[19];
        snprintf(guid, sizeof guid, "0x%016" PRIx64, managers->items[i].info.guid);
        submit_manager(&managers->items[i], guid, host, interval);
        put_in_words(managers, &managers->items[i], guid);
        all_answered &= managers->items[i].answered;
    }
    host->sweep(TABLE_MANAGERS);
    size_t masters = count_in(managers, MAD_SM_MASTER);
    const char *others = managers->others.length ? buffer_text(&managers->others)
                         : masters               ? "no other port has a manager"
                                                 : "no port has a manager";
    status[STATUS_NO_SUBNET_MANAGER] = masters ? plugin_verdict(false) : plugin_evidence(others);
    if (masters > 1)
        status[STATUS_TWO_MASTERS] = plugin_evidence(buffer_text(&managers->masters));
    else if (all_answered)
        status[STATUS_TWO_MASTERS] = plugin_verdict(false);
    if (masters == 1)
        status[STATUS_MASTER] = plugin_text(buffer_text(&managers->masters));
    if (count_in(managers, MAD_SM_STANDBY))
        status[STATUS_NO_STANDBY] = plugin_verdict(false);
    else if (masters == 1)
        status[STATUS_NO_STANDBY] = plugin_evidence(others);
}

void managers_free(struct managers *managers) {
    free(managers->items);
    buffer_free(&managers->masters);
    buffer_free(&managers->others);
}
