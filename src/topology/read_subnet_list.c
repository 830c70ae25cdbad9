/* Reads opensm's subnet.lst and ibdiagnet's .lst, which have a line for each link. Its numbers are
 * hexadecimal:
 *
 *     { SW Ports:24 SystemGUID:... NodeGUID:... PortGUID:... VenID:... DevID:... Rev:... {leaf}
 *       LID:0003 PN:0B } { CA-SM Ports:01 ... {node1 mlx5_0} LID:000D PN:01 } PHY=4x LOG=ACT SPD=25
 */
#include <limits.h>
#include <string.h>

#include "topology/index.h"
#include "topology/rate.h"
#include "topology/readers.h"

struct end {
    enum topology_node_type type;
    uint64_t port_count, system_guid, guid, port_guid, device_id, lid, number;
    const char *description;
};

struct subnet_list {
    struct source *source;
    struct topology *topology;
    struct index nodes;      /* by GUID */
    struct index first_ends; /* by node and port number: those that a line starts with */
};

static bool take_field(char **cursor, const char *name, uint64_t *value) {
    return source_take(cursor, name) && source_take_hex(cursor, value);
}

static bool take_type(char **cursor, struct end *end) {
    if (!source_take(cursor, "{") || !(end->type = source_take_type(cursor)))
        return false;
    source_take(cursor, "-SM");
    return true;
}

bool subnet_list_recognise(char *line) {
    struct end end;
    return take_type(&line, &end) && source_take(&line, "Ports:");
}

static bool take_end(char **cursor, struct end *end) {
    uint64_t unused;
    if (!take_type(cursor, end) || !take_field(cursor, "Ports:", &end->port_count) ||
        !take_field(cursor, "SystemGUID:", &end->system_guid) ||
        !take_field(cursor, "NodeGUID:", &end->guid) ||
        !take_field(cursor, "PortGUID:", &end->port_guid) ||
        !take_field(cursor, "VenID:", &unused) || !take_field(cursor, "DevID:", &end->device_id) ||
        !take_field(cursor, "Rev:", &unused) || !source_take(cursor, "{"))
        return false;
    /* A description may hold braces too. */
    char *closing = *cursor;
    char *rest = NULL;
    while ((closing = strchr(closing, '}')) && (rest = closing + 1, !source_take(&rest, "LID:")))
        closing++;
    if (!closing)
        return false;
    *closing = '\0';
    end->description = *cursor;
    *cursor = rest;
    /* The second end's is printed with four zeros after it. */
    if (end->device_id > UINT16_MAX)
        end->device_id >>= 16;
    return source_take_hex(cursor, &end->lid) && take_field(cursor, "PN:", &end->number) &&
           source_take(cursor, "}");
}

static struct topology_node *place_end(struct subnet_list *list, const struct end *end) {
    struct source *source = list->source;
    struct topology *topology = list->topology;
    struct index *nodes = &list->nodes;
    if (end->port_count > MODEL_MAX_PORT_NUMBER || !end->number || end->number > end->port_count) {
        source_fail(source,
                    "PN:%02llX is no port of a node with Ports:%02llX; the limit is %d ports",
                    (unsigned long long)end->number, (unsigned long long)end->port_count,
                    MODEL_MAX_PORT_NUMBER);
        return NULL;
    }
    struct topology_node *node = index_get(nodes, end->guid, "");
    if (!node) {
        node = model_add_node(topology, end->type);
        node->guid = end->guid;
        node->system_guid = end->system_guid;
        node->device_id = (uint16_t)end->device_id;
        node->description = arena_text(topology->arena, end->description);
        index_add(nodes, end->guid, "", node);
    }
    model_grow_ports(topology, node, (unsigned)end->port_count);
    model_set_address(&node->ports[end->number], (uint16_t)end->lid, end->port_guid);
    return node;
}

/* PHY=4x LOG=ACT SPD=25. The speed is a lane's gigabits, or FDR10. */
static struct rate read_rate(struct arena *arena, char *text) {
    struct rate rate = {0};
    char *words[3];
    size_t count = source_split(text, " \t", words, 3);
    for (size_t i = 0; i < count && i < 3; i++) {
        char *value = words[i];
        if (!source_take(&value, "PHY=") && !source_take(&value, "SPD="))
            continue;
        const char *nominal = arena_format(arena, "%sG", value);
        if (!rate_parse(value, strlen(value), &rate))
            rate_parse(nominal, strlen(nominal), &rate);
    }
    return rate;
}

static uint64_t end_key(const struct topology_port *port) {
    return (uint64_t)port->node->index << CHAR_BIT | port->number;
}

static bool read_link(struct subnet_list *list, char *line) {
    struct end ends[2];
    if (!take_end(&line, &ends[0]) || !take_end(&line, &ends[1]))
        return source_fail(list->source,
                           "expected two ends such as { SW Ports:24 SystemGUID:... "
                           "{name} LID:0003 PN:01 }; is the line wrapped or cut short?");
    struct topology_node *one = place_end(list, &ends[0]);
    struct topology_node *other = place_end(list, &ends[1]);
    if (!one || !other)
        return false;
    struct topology_port *port = &one->ports[ends[0].number];
    model_set_rate(port, read_rate(list->topology->arena, line));
    index_add(&list->first_ends, end_key(port), "", one);
    return source_connect(list->source, port, &other->ports[ends[1].number], source_port_name);
}

/* opensm lists each link from both ends, and ibdiagnet from one. A mix is a part of opensm's. */
static void check_whole(const struct subnet_list *list) {
    const struct topology_port *unlisted = NULL;
    size_t ends = 0;
    for (size_t i = 0; i < list->topology->node_count; i++) {
        const struct topology_node *node = list->topology->nodes[i];
        for (unsigned number = 1; number <= node->port_count; number++) {
            const struct topology_port *port = &node->ports[number];
            ends += port->peer != NULL;
            if (port->peer && !index_get(&list->first_ends, end_key(port), ""))
                unlisted = port;
        }
    }
    if (unlisted && list->first_ends.count > ends / 2)
        source_fail(list->source, "%s has no line of its own; is the file cut short?",
                    source_port_name(list->topology->arena, unlisted));
}

bool subnet_list_read(struct source *source, struct topology *topology,
                      const struct topology_options *options __attribute__((unused))) {
    struct subnet_list list = {.source = source, .topology = topology};
    for (char *line; (line = source_next(source));)
        if (line[strspn(line, " \t")] == '{' && read_link(&list, line))
            source_check_size(source, topology);
    check_whole(&list);
    index_free(&list.nodes);
    index_free(&list.first_ends);
    return source_ok(source);
}
