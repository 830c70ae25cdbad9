/* Reads iblinkinfo's output, in sections or, with --line, without:
 *
 *     Switch: 0x0002c90300000700 leaf1:
 *        7  1[  ] ==( 4X  25.78125 Gbps Active/  LinkUp)==>  17  1[  ] "node1 mlx5_0" ( )
 *     0x0002c90300000700 "leaf1"  7  1[  ] ==( ... )==>  0x0002c90300001101  17  1[  ] "node1 ..."
 *
 * A section names a peer only by its LID and description, so joining waits for the end. */
#include <stdlib.h>
#include <string.h>

#include "topology/description.h"
#include "topology/index.h"
#include "topology/rate.h"
#include "topology/readers.h"

enum { MAX_ADAPTER_PORTS = 2 * TOPOLOGY_PLANES };

struct end {
    enum topology_node_type type; /* 0 if the file does not say */
    uint64_t guid;                /* the port's, or 0 */
    unsigned lid, number;
    const char *description;
    struct topology_node *node;
};

struct link {
    struct end near, far; /* the second's number is 0 without a peer */
    struct rate rate;
    unsigned line;
    bool up;
};

struct link_info {
    struct source *source;
    struct topology *topology;
    struct end section;
    struct link *links;
    size_t count, capacity;
    bool lists_adapters;
    struct index by_guid;    /* see port_list_place() */
    struct index by_address; /* the nodes by LID and description, where those are unique */
    struct index addresses;  /* all of those, unique or not */
    struct index switches;   /* by GUID, of what does not say its type */
};

bool link_info_recognise(char *line) {
    const char *arrow = strstr(line, "==(");
    return arrow && memchr(line, '[', (size_t)(arrow - line)) && strstr(arrow, ")==>");
}

static const char *keep(struct link_info *info, char *description) {
    return arena_text(info->topology->arena, source_trim(description));
}

/* "Switch: 0x0002c90300000700 leaf1:" or "CA: node1 mlx5_0:". Old versions lack the first colon. */
static void read_section(struct link_info *info, char *line) {
    struct end section = {.type = TOPOLOGY_SWITCH};
    char *last = strrchr(line = source_trim(line), ':');
    if (!last || last[1])
        return;
    if (source_take(&line, "Switch")) {
        source_take(&line, ":");
        if (!source_take(&line, "0x") || !source_take_hex(&line, &section.guid))
            return;
    } else if (!(section.type = source_take_type(&line)) || !source_take(&line, ":")) {
        return;
    }
    *last = '\0';
    section.description = keep(info, line > last ? last : line);
    info->section = section;
    info->lists_adapters |= section.type != TOPOLOGY_SWITCH;
}

static void take_guid(char **cursor, struct end *end) {
    if (source_take(cursor, "0x"))
        source_take_hex(cursor, &end->guid);
}

/* Up to the last quote, since a description may hold some. */
static bool take_description(struct link_info *info, char **cursor, struct end *end) {
    char *closing = source_take(cursor, "\"") ? strrchr(*cursor, '"') : NULL;
    if (!closing)
        return false;
    *closing = '\0';
    end->description = keep(info, *cursor);
    *cursor = closing + 1;
    return true;
}

/* 17 1[  ], with a front panel's number perhaps in the brackets. */
static bool take_address(char **cursor, struct end *end) {
    unsigned external;
    if (!source_take_number(cursor, &end->lid) || !source_take_number(cursor, &end->number) ||
        !source_take(cursor, "["))
        return false;
    source_take_number(cursor, &external);
    return source_take(cursor, "]") && end->number >= 1 && end->number <= MODEL_MAX_PORT_NUMBER;
}

/* "4X 25.78125 Gbps Active/ LinkUp" or "4X 10.0 Gbps (FDR10) Active/ LinkUp". */
static struct rate read_rate(char *text) {
    struct rate rate = {0};
    bool fdr10 = strcasestr(text, "(FDR10)");
    char *words[2];
    if (source_split(text, " \t", words, 2) >= 2 && rate_parse(words[0], strlen(words[0]), &rate))
        rate.speed = fdr10 ? LINK_SPEED_FDR10 : rate_signalling(words[1]);
    return rate;
}

static bool parse_link(struct link_info *info, char *line, struct link *link) {
    char *state = strstr(line, "==(");
    char *rest = strstr(state, ")==>");
    if (!rest)
        return false;
    *state++ = *rest = '\0';
    rest += strlen(")==>");
    link->up = strcasestr(state, "LinkUp");
    link->rate = read_rate(state + strlen("=("));
    take_guid(&line, &link->near);
    if (take_description(info, &line, &link->near))
        link->near.type = 0;
    if (!take_address(&line, &link->near))
        return false;
    if (source_take(&rest, "[") || source_take(&rest, "\"Port not available"))
        return true;
    take_guid(&rest, &link->far);
    return take_address(&rest, &link->far) && take_description(info, &rest, &link->far);
}

static bool read_line(struct link_info *info, char *line) {
    if (!strstr(line, "==(") && !strstr(line, ")==>")) {
        read_section(info, line);
        return true;
    }
    struct link link = {.near = info->section, .line = info->source->line};
    if (!strstr(line, "==(") || !parse_link(info, line, &link))
        return source_fail(info->source,
                           "expected LID PORT[ ] ==( STATE )==> LID PORT[ ] \"NAME\"; "
                           "is the line wrapped or cut short?");
    if (!link.near.description || !link.near.guid)
        return source_fail(info->source, "a port with no Switch line above it, and no GUID");
    if (info->count == MODEL_MAX_PORTS)
        return source_fail(info->source, "more than the limit of %d ports", MODEL_MAX_PORTS);
    info->links = memory_grow(info->links, &info->capacity, info->count + 1, sizeof link);
    info->links[info->count++] = link;
    return true;
}

static bool reads_as_switch(const struct end *end) {
    return end->number > MAX_ADAPTER_PORTS || description_is_switch(end->description);
}

/* All of a switch's ports have one GUID. */
static void find_switches(struct link_info *info) {
    struct index seen = {0};
    for (size_t i = 0; i < info->count; i++) {
        struct end *end = &info->links[i].near;
        const struct end *earlier = index_add(&seen, end->guid, "", end);
        if (reads_as_switch(end) || (earlier && earlier->number != end->number &&
                                     !description_is_adapter(end->description)))
            index_add(&info->switches, end->guid, "", end);
    }
    index_free(&seen);
}

static bool place(struct link_info *info, struct end *end) {
    if (!end->type)
        end->type = index_get(&info->switches, end->guid, "") ? TOPOLOGY_SWITCH : TOPOLOGY_ADAPTER;
    struct listed_port port = {end->type, end->lid, end->number, end->guid, end->description};
    end->node = port_list_place(info->source, info->topology, &info->by_guid, &port);
    if (!end->node)
        return false;
    index_add_unique(&info->by_address, end->lid, end->description, end->node);
    index_add(&info->addresses, end->lid, end->description, end->node);
    return source_check_size(info->source, info->topology);
}

/* With --switches-only a host has neither a section nor a GUID. Its ports differ in their LIDs. */
static struct topology_node *unlisted_adapter(struct link_info *info, const struct end *end) {
    struct description parts;
    description_parse(&parts, end->description, false, 0);
    const uint64_t any_lid = UINT64_MAX;
    struct topology_node *node =
        parts.named ? index_get(&info->by_address, any_lid, end->description) : NULL;
    const struct topology_port *port = model_port(node, end->number);
    if (!node || (port && port->peer && (!end->lid || port->lid != end->lid))) {
        node = model_add_node(info->topology, TOPOLOGY_ADAPTER);
        node->description = end->description;
        index_add(&info->by_address, any_lid, end->description, node);
    }
    model_grow_ports(info->topology, node, end->number);
    node->ports[end->number].lid = (uint16_t)end->lid;
    return node;
}

static bool find_peer(struct link_info *info, struct end *far) {
    bool listed = index_get(&info->addresses, far->lid, far->description);
    if (!listed && (info->lists_adapters || reads_as_switch(far)))
        return source_fail(info->source,
                           "\"%s\" has no lines of its own; is the file cut short, or of only a "
                           "part of the fabric?",
                           far->description);
    if (far->guid)
        return place(info, far);
    far->node = listed ? index_get(&info->by_address, far->lid, far->description)
                       : unlisted_adapter(info, far);
    if (!far->node)
        return source_fail(
            info->source,
            "several nodes are \"%s\" with LID %u: save iblinkinfo --line, which has "
            "their GUIDs",
            far->description, far->lid);
    model_grow_ports(info->topology, far->node, far->number);
    return source_check_size(info->source, info->topology);
}

static bool join(struct link_info *info, struct link *link) {
    if (link->far.number && !find_peer(info, &link->far))
        return false;
    struct topology_port *port = &link->near.node->ports[link->near.number];
    if (!link->far.number) {
        port->mute = link->up && !port->peer;
        return true;
    }
    struct topology_port *peer = &link->far.node->ports[link->far.number];
    port->mute = peer->mute = false;
    model_set_rate(port, link->rate);
    return source_connect(info->source, port, peer, source_port_name);
}

bool link_info_read(struct source *source, struct topology *topology,
                    const struct topology_options *options __attribute__((unused))) {
    struct link_info info = {.source = source, .topology = topology};
    for (char *line; (line = source_next(source));)
        read_line(&info, line);
    find_switches(&info);
    for (size_t i = 0; i < info.count && source_ok(source); i++) {
        source->line = info.links[i].line;
        place(&info, &info.links[i].near);
    }
    for (size_t i = 0; i < info.count && source_ok(source); i++) {
        source->line = info.links[i].line;
        join(&info, &info.links[i]);
    }
    free(info.links);
    index_free(&info.by_guid);
    index_free(&info.by_address);
    index_free(&info.addresses);
    index_free(&info.switches);
    return source_ok(source);
}
