/* Reads the output of ibnetdiscover -p, which has a line for each port:
 *
 *     CA 120 1 0x003048ffffcb285d 4x DDR - SW 2 7 0x000b8cffff004939 ( 'devel08 HCA-1' - 'leaf' )
 *     SW   2 1 0x000b8cffff004939 4x SDR   'leaf'
 */
#include <string.h>

#include "topology/index.h"
#include "topology/rate.h"
#include "topology/readers.h"

struct port_list {
    struct source *source;
    struct topology *topology;
    struct index nodes;
};

static bool take_type(char **cursor, struct listed_port *end) {
    return (end->type = source_take_type(cursor)) && source_take_number(cursor, &end->lid);
}

static bool take_end(char **cursor, struct listed_port *end) {
    return take_type(cursor, end) && source_take_number(cursor, &end->number) &&
           source_take(cursor, "0x") && source_take_hex(cursor, &end->guid);
}

bool port_list_recognise(char *line) {
    struct listed_port end;
    return take_end(&line, &end);
}

/* An adapter's ports have consecutive GUIDs, which is all that shows them to be one adapter's. Two
 * adapters that were given one GUID differ in their LIDs. */
static struct topology_node *find_node(struct topology *topology, struct index *nodes,
                                       const struct listed_port *end) {
    static const char *const type_names[] = {"", "adapter", "switch", "router"};
    uint64_t key = end->type == TOPOLOGY_SWITCH ? end->guid : end->guid - end->number;
    const char *name = type_names[end->type];
    struct topology_node *node = index_get(nodes, key, name);
    const struct topology_port *port = model_port(node, end->number);
    if (port && end->type != TOPOLOGY_SWITCH && port->lid && port->lid != end->lid) {
        name = arena_format(topology->arena, "%u", end->lid);
        node = index_get(nodes, key, name);
    }
    if (!node) {
        node = model_add_node(topology, end->type);
        node->guid = end->guid;
        node->description = arena_text(topology->arena, end->description);
        index_add(nodes, key, name, node);
    }
    return node;
}

struct topology_node *port_list_place(struct source *source, struct topology *topology,
                                      struct index *nodes, const struct listed_port *end) {
    if (end->number < 1 || end->number > MODEL_MAX_PORT_NUMBER) {
        source_fail(source, "a port's number is 1 to %d, not %u", MODEL_MAX_PORT_NUMBER,
                    end->number);
        return NULL;
    }
    struct topology_node *node = find_node(topology, nodes, end);
    model_grow_ports(topology, node, end->number);
    model_set_address(&node->ports[end->number], (uint16_t)end->lid, end->guid);
    node->guid = end->guid < node->guid ? end->guid : node->guid;
    return node;
}

static struct topology_node *place_end(struct port_list *list, const struct listed_port *end) {
    return port_list_place(list->source, list->topology, &list->nodes, end);
}

static bool read_link(struct port_list *list, struct listed_port *local, char *rate_text,
                      char *rest, char *descriptions) {
    struct listed_port remote;
    char *between = strstr(descriptions, "' - '");
    if (!take_end(&rest, &remote) || !between)
        return source_fail(list->source, "expected the peer's type, LID, port and GUID, then "
                                         "( 'description' - 'description' )");
    *between = '\0';
    remote.description = between + strlen("' - '");
    struct topology_node *one = place_end(list, local);
    struct topology_node *other = place_end(list, &remote);
    if (!one || !other)
        return false;

    char *words[2];
    struct rate rate = {0};
    size_t count = source_split(rate_text, " \t", words, 2);
    for (size_t i = 0; i < count && i < 2; i++)
        rate_parse(words[i], strlen(words[i]), &rate);
    model_set_rate(&one->ports[local->number], rate);
    return source_connect(list->source, &one->ports[local->number], &other->ports[remote.number],
                          source_port_name);
}

static bool read_line(struct port_list *list, char *line) {
    struct listed_port local;
    char *probe = line;
    if (!take_type(&probe, &local))
        return true;
    char *opening = strchr(line, '\'');
    char *closing = strrchr(line, '\'');
    if (!take_end(&line, &local) || opening == closing)
        return source_fail(list->source, "expected a type, LID, port, GUID, width and speed, then "
                                         "a description in quotes; is the line cut short?");
    *opening = *closing = '\0';
    local.description = opening + 1;
    char *dash = strchr(line, '-');
    if (!dash)
        return place_end(list, &local);
    *dash = '\0';
    return read_link(list, &local, line, dash + 1, opening + 1);
}

bool port_list_read(struct source *source, struct topology *topology,
                    const struct topology_options *options __attribute__((unused))) {
    struct port_list list = {.source = source, .topology = topology};
    for (char *line; (line = source_next(source));)
        if (read_line(&list, line))
            source_check_size(source, topology);
    index_free(&list.nodes);
    return source_ok(source);
}
