/* Reads ibnetdiscover's output, plain or grouped, which is also ibsim's net file:
 *
 *     Switch 36 "S-f4521403001165a0"  # "MF0;ib5:SX6036/U1" enhanced port 0 lid 128 lmc 0
 *     [1] "H-24be05ffff980030"[1](24be05ffff980031)  # "stage114 mlx4_0" lid 105 4xQDR
 *
 * It is often saved from a terminal, so blanks may be lost and foreign lines are passed over. */
#include <stdlib.h>
#include <string.h>

#include "topology/index.h"
#include "topology/rate.h"
#include "topology/readers.h"

static const struct {
    const char *word;
    enum topology_node_type type;
} node_words[] = {
    {"Switch", TOPOLOGY_SWITCH},
    {"Ca", TOPOLOGY_ADAPTER},
    {"Hca", TOPOLOGY_ADAPTER},
    {"Rt", TOPOLOGY_ROUTER},
};

/* A node is often mentioned as a peer before its own section. */
struct mention {
    struct topology_node *node;
    struct mention *earlier;
    const char *id;
    unsigned line;
    unsigned declared_ports; /* 0 until its section */
};

/* A query that got no answer: the ports that it left by, hop after hop. */
struct lost_query {
    struct lost_query *earlier;
    unsigned hop_count;
    uint8_t hops[64];
};

struct dump {
    struct source *source;
    struct topology *topology;
    struct arena *scratch;
    struct index mentions; /* by id */
    struct mention *latest, *section;
    struct lost_query *lost;
    uint64_t origin_guid;
    struct {
        uint64_t guid, system_guid, device_id;
        const char *board, *chip;
    } coming; /* from the lines above a section */
};

static bool take_node_word(char **cursor, enum topology_node_type *type, unsigned *port_count) {
    for (size_t i = 0; i < sizeof node_words / sizeof *node_words; i++) {
        char *at = *cursor;
        if (source_take(&at, node_words[i].word) && source_take_number(&at, port_count)) {
            *type = node_words[i].type;
            *cursor = at;
            return true;
        }
    }
    return false;
}

bool dump_recognise(char *line) {
    enum topology_node_type type;
    unsigned port_count;
    return source_take(&line, "vendid=") ||
           (take_node_word(&line, &type, &port_count) && source_take(&line, "\""));
}

/* Takes a node's quoted id. */
static struct mention *take_mention(struct dump *dump, char **cursor) {
    char *end = source_take(cursor, "\"") ? strchr(*cursor, '"') : NULL;
    if (!end || end == *cursor)
        return NULL;
    *end = '\0';
    struct mention *mention = index_get(&dump->mentions, 0, *cursor);
    if (!mention) {
        size_t size = (size_t)(end - *cursor) + 1;
        mention = arena_allocate(dump->scratch, 1, sizeof *mention);
        mention->id = memcpy(arena_allocate(dump->scratch, size, 1), *cursor, size);
        mention->node = model_add_node(dump->topology, TOPOLOGY_ADAPTER);
        mention->line = dump->source->line;
        mention->earlier = dump->latest;
        index_add(&dump->mentions, 0, mention->id, dump->latest = mention);
    }
    *cursor = end + 1;
    return mention;
}

/* S-f4521403001165a0. An ibsim file may have any name instead. */
static uint64_t guid_in_id(const char *id) {
    char *end = NULL;
    uint64_t guid = strlen(id) == 18 && id[1] == '-' ? strtoull(id + 2, &end, 16) : 0;
    return end && !*end ? guid : 0;
}

static uint16_t lid_in(char *text) {
    char *at = strstr(text, "lid ");
    unsigned lid = 0;
    return at && source_take(&at, "lid") && source_take_number(&at, &lid) ? (uint16_t)lid : 0;
}

static bool read_description(struct dump *dump, struct topology_node *node, char *comment) {
    char *opening = strchr(comment, '"');
    char *closing = strrchr(comment, '"');
    if (!opening) {
        node->description = guid_in_id(dump->section->id)
                                ? ""
                                : arena_text(dump->topology->arena, dump->section->id);
        return true;
    }
    if (opening == closing)
        return source_fail(dump->source, "the description has no closing quote; if a terminal "
                                         "wrapped or cut the line, save the output again");
    *closing = '\0';
    node->description = arena_text(dump->topology->arena, opening + 1);
    uint16_t lid = lid_in(closing + 1);
    for (unsigned number = 1; number <= node->port_count; number++)
        node->ports[number].lid = lid;
    return true;
}

static bool read_node(struct dump *dump, char *line, enum topology_node_type type, unsigned ports) {
    struct mention *mention = dump->section = take_mention(dump, &line);
    if (!mention)
        return source_fail(dump->source, "expected the node's id in quotes after its port count");
    struct topology_node *node = mention->node;
    if (ports < 1 || ports > MODEL_MAX_PORT_NUMBER)
        return source_fail(dump->source, "a node has 1 to %d ports, not %u", MODEL_MAX_PORT_NUMBER,
                           ports);
    if (node->port_count > ports)
        return source_fail(dump->source, "%s has %u ports, but an earlier line uses its port %u",
                           mention->id, ports, node->port_count);
    mention->declared_ports = ports;
    model_grow_ports(dump->topology, node, ports);
    node->type = type;
    node->guid = guid_in_id(mention->id) ? guid_in_id(mention->id) : dump->coming.guid;
    node->system_guid = dump->coming.system_guid;
    node->device_id = (uint16_t)dump->coming.device_id;
    if (dump->coming.board) {
        node->board = dump->coming.board;
        node->chip = dump->coming.chip;
    }
    memset(&dump->coming, 0, sizeof dump->coming);
    return read_description(dump, node, line);
}

struct end {
    struct mention *mention;
    unsigned number, external; /* the second is the front panel's, from -g */
    uint64_t guid;
};

/* [1], then perhaps [ext 7] and (24be05ffff980031). */
static bool take_end(char **cursor, struct end *end) {
    if (!source_take(cursor, "[") || !source_take_number(cursor, &end->number) ||
        !source_take(cursor, "]"))
        return false;
    if (source_take(cursor, "[ext") &&
        !(source_take_number(cursor, &end->external) && source_take(cursor, "]")))
        return false;
    return !source_take(cursor, "(") ||
           (source_take_hex(cursor, &end->guid) && source_take(cursor, ")"));
}

static bool place_end(struct dump *dump, const struct end *end) {
    struct topology_node *node = end->mention->node;
    unsigned declared = end->mention->declared_ports;
    if (end->number < 1 || end->number > (declared ? declared : MODEL_MAX_PORT_NUMBER))
        return source_fail(dump->source, "%s has no port %u", end->mention->id, end->number);
    model_grow_ports(dump->topology, node, end->number);
    struct topology_port *port = &node->ports[end->number];
    if (end->guid)
        port->guid = end->guid;
    if (end->external && *node->board)
        port->connector = arena_format(dump->topology->arena, "%s/P%u", node->board, end->external);
    return true;
}

/* lid 27 lmc 0 "the peer's description" lid 174 4xQDR */
static void read_link_comment(struct topology_port *port, char *comment) {
    char *closing = strrchr(comment, '"');
    char *tail = closing ? closing + 1 : comment;
    if (!model_is_switch(port->node) && source_take(&comment, "# lid"))
        port->lid = lid_in(comment - strlen("lid"));
    struct rate rate = {0};
    while (*(tail += strspn(tail, " \t#"))) {
        size_t length = strcspn(tail, " \t");
        if (*tail >= '1' && *tail <= '9')
            rate_parse(tail, length, &rate);
        tail += length;
    }
    model_set_rate(port, rate);
}

static bool read_link(struct dump *dump, char *line) {
    struct end local = {.mention = dump->section};
    struct end remote = {0};
    if (!take_end(&line, &local) || !(remote.mention = take_mention(dump, &line)) ||
        !take_end(&line, &remote))
        return source_fail(dump->source, "expected a link, such as [1] \"S-0002c90200000100\"[3]");
    if (!local.mention)
        return source_fail(dump->source, "a link with no Switch or Ca line above it");
    if (!place_end(dump, &local) || !place_end(dump, &remote))
        return false;
    struct topology_port *port = &local.mention->node->ports[local.number];
    read_link_comment(port, line);
    return source_connect(dump->source, port, &remote.mention->node->ports[remote.number],
                          source_port_name);
}

/* With -g, the switchguid line of a Voltaire director ends: # ISR9288 Spine 1 Chip 2 */
static void read_slot(struct dump *dump, char *comment) {
    static const char *const slots[] = {"Spine", "Line", "SRBD"};
    for (size_t i = 0; i < sizeof slots / sizeof *slots; i++) {
        char *at = strstr(comment, slots[i]);
        unsigned slot;
        unsigned chip;
        if (at && source_take(&at, slots[i]) && source_take_number(&at, &slot) &&
            source_take(&at, "Chip") && source_take_number(&at, &chip)) {
            dump->coming.board = arena_format(dump->topology->arena, "%s%u", slots[i], slot);
            dump->coming.chip = arena_format(dump->topology->arena, "U%u", chip);
        }
    }
}

/* umad (DR path slid 0; dlid 0; 0,1,1,31 Attr 0x11:0) bad status 110: NodeInfo timed out. */
static void read_lost_query(struct dump *dump, char *line) {
    char *at = strstr(line, "dlid 0; 0,");
    if (!at || !strstr(at, "Attr 0x11:0) bad status"))
        return;
    struct lost_query *query = arena_allocate(dump->scratch, 1, sizeof *query);
    at += strlen("dlid 0; 0");
    for (unsigned hop; query->hop_count < sizeof query->hops && source_take(&at, ",") &&
                       source_take_number(&at, &hop);)
        query->hops[query->hop_count++] = (uint8_t)hop;
    query->earlier = dump->lost;
    dump->lost = query;
}

/* Even a damaged one; but a shell's prompt and a log's time may start with a bracket too. */
static bool is_link(char *line) {
    unsigned number;
    return source_take(&line, "[") &&
           (strstr(line, "\"[") || (source_take_number(&line, &number) && source_take(&line, "]")));
}

static bool read_line(struct dump *dump, char *line) {
    enum topology_node_type type;
    unsigned number;
    if (is_link(line))
        return read_link(dump, line);
    if (take_node_word(&line, &type, &number) && (strchr(line, '"') || dump->section))
        return read_node(dump, line, type, number);
    if (source_take(&line, "vendid=")) {
        dump->section = NULL;
    } else if (source_take(&line, "devid=")) {
        source_take_hex(&line, &dump->coming.device_id);
    } else if (source_take(&line, "sysimgguid=")) {
        source_take_hex(&line, &dump->coming.system_guid);
    } else if (source_take(&line, "switchguid=") || source_take(&line, "caguid=") ||
               source_take(&line, "rtguid=")) {
        dump->section = NULL;
        source_take_hex(&line, &dump->coming.guid);
        read_slot(dump, line);
    } else if (source_take(&line, "# Initiated from node")) {
        source_take_hex(&line, &dump->origin_guid);
    } else {
        read_lost_query(dump, line);
    }
    return true;
}

static void mark_mute_port(const struct topology_node *node, const struct lost_query *query) {
    struct topology_port *port = NULL;
    for (unsigned hop = 0; hop < query->hop_count; hop++) {
        port = model_port(node, query->hops[hop]);
        node = port && port->peer ? port->peer->node : NULL;
    }
    if (port && !port->peer)
        port->mute = true;
}

static bool finish(struct dump *dump) {
    const struct mention *undeclared = NULL;
    for (const struct mention *mention = dump->latest; mention; mention = mention->earlier) {
        if (!mention->declared_ports)
            undeclared = mention;
        if (dump->origin_guid && mention->node->guid == dump->origin_guid)
            dump->topology->origin = mention->node;
    }
    if (undeclared) {
        dump->source->line = undeclared->line;
        return source_fail(dump->source, "%s has no section of its own; is the file cut short?",
                           undeclared->id);
    }
    for (const struct lost_query *query = dump->lost; query; query = query->earlier)
        mark_mute_port(dump->topology->origin, query);
    return true;
}

bool dump_read(struct source *source, struct topology *topology,
               const struct topology_options *options __attribute__((unused))) {
    struct dump dump = {.source = source, .topology = topology, .scratch = arena_new()};
    for (char *line; (line = source_next(source));)
        if (read_line(&dump, line))
            source_check_size(source, topology);
    bool ok = source_ok(source) && finish(&dump);
    index_free(&dump.mentions);
    arena_free(dump.scratch);
    return ok;
}
