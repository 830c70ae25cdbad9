/* Reads three of the tables in ibdiagnet's db_csv, whose columns vary between versions:
 *
 *     START_LINKS
 *     NodeGuid1,PortNum1,NodeGuid2,PortNum2
 *     0x0002c90300000100,1,0x0002c90300000200,7
 *     END_LINKS
 */
#include <inttypes.h>
#include <string.h>

#include "topology/csv.h"
#include "topology/index.h"
#include "topology/rate.h"
#include "topology/readers.h"

enum { MAX_COLUMNS = 7 };
enum { NODE_GUID, NODE_DESCRIPTION, NODE_PORTS, NODE_TYPE, NODE_SYSTEM_GUID, NODE_DEVICE };
enum { PORT_NODE, PORT_NUMBER, PORT_GUID, PORT_LID, PORT_WIDTH, PORT_SPEED, PORT_PHYSICAL_STATE };
enum { LINK_NODE, LINK_PORT, LINK_PEER_NODE, LINK_PEER_PORT };

struct database {
    struct source *source;
    struct topology *topology;
    struct index nodes;        /* by GUID */
    const struct table *table; /* the one being read */
    size_t cells[MAX_COLUMNS];
    struct csv_row row;
};

struct table {
    const char *name;
    bool (*read_row)(struct database *database);
    size_t required; /* the first so many of the columns */
    const char *columns[MAX_COLUMNS];
};

/* By the bit that is set in LinkSpeedActv, whose four bytes are PortInfo's three fields and the
 * vendor's. */
static const uint8_t speeds[] = {
    LINK_SPEED_SDR, LINK_SPEED_DDR, LINK_SPEED_QDR,          [8] = LINK_SPEED_FDR, LINK_SPEED_EDR,
    LINK_SPEED_HDR, LINK_SPEED_NDR, [16] = LINK_SPEED_FDR10, [24] = LINK_SPEED_XDR};

static uint8_t decode_speed(unsigned bits) {
    for (size_t bit = 0; bit < sizeof speeds; bit++)
        if (bits == 1U << bit)
            return speeds[bit];
    return 0;
}

static char *cell(const struct database *database, size_t column) {
    return (char *)csv_cell(&database->row, database->cells[column]);
}

/* 0 if it is N/A, or the column is absent. */
static unsigned number_in(const struct database *database, size_t column) {
    char *at = cell(database, column);
    unsigned number = 0;
    return source_take_number(&at, &number) && !*at ? number : 0;
}

static uint64_t guid_in(const struct database *database, size_t column) {
    char *at = cell(database, column);
    uint64_t guid = 0;
    return source_take(&at, "0x") && source_take_hex(&at, &guid) && !*at ? guid : 0;
}

static bool fail_cell(struct database *database, size_t column, const char *expected) {
    return source_fail(database->source, "%s is '%s': expected %s",
                       database->table->columns[column], cell(database, column), expected);
}

static bool read_node(struct database *database) {
    uint64_t guid = guid_in(database, NODE_GUID);
    unsigned type = number_in(database, NODE_TYPE);
    unsigned ports = number_in(database, NODE_PORTS);
    if (!guid)
        return fail_cell(database, NODE_GUID, "a GUID such as 0x0002c90300000100");
    if (type < TOPOLOGY_ADAPTER || type > TOPOLOGY_ROUTER)
        return fail_cell(database, NODE_TYPE, "1, 2 or 3");
    if (ports < 1 || ports > MODEL_MAX_PORT_NUMBER)
        return fail_cell(database, NODE_PORTS, "1 to 254");
    if (index_get(&database->nodes, guid, ""))
        return true;
    struct topology_node *node = model_add_node(database->topology, (enum topology_node_type)type);
    node->guid = guid;
    node->system_guid = guid_in(database, NODE_SYSTEM_GUID);
    node->device_id = (uint16_t)number_in(database, NODE_DEVICE);
    node->description = arena_text(database->topology->arena, cell(database, NODE_DESCRIPTION));
    model_grow_ports(database->topology, node, ports);
    index_add(&database->nodes, guid, "", node);
    return true;
}

/* The column after `column` has the port's number. */
static struct topology_port *find_port(struct database *database, size_t column) {
    const struct topology_node *node = index_get(&database->nodes, guid_in(database, column), "");
    struct topology_port *port = model_port(node, number_in(database, column + 1));
    if (!node)
        fail_cell(database, column, "a GUID that is in the table NODES above");
    else if (!port)
        fail_cell(database, column + 1, "one of that node's ports");
    return port;
}

static bool read_port(struct database *database) {
    struct topology_node *node = index_get(&database->nodes, guid_in(database, PORT_NODE), "");
    uint16_t lid = (uint16_t)number_in(database, PORT_LID);
    /* A switch's LID is its port 0's. */
    if (node && strcmp(cell(database, PORT_NUMBER), "0") == 0) {
        model_set_address(&node->ports[1], lid, 0);
        return true;
    }
    struct topology_port *port = find_port(database, PORT_NODE);
    if (!port)
        return false;
    if (!model_is_switch(port->node))
        model_set_address(port, lid, guid_in(database, PORT_GUID));
    port->width = link_lanes_of_mask(number_in(database, PORT_WIDTH));
    port->speed = decode_speed(number_in(database, PORT_SPEED));
    port->mute = model_is_switch(port->node) && !port->peer &&
                 number_in(database, PORT_PHYSICAL_STATE) == TOPOLOGY_PHYSICAL_LINK_UP;
    return true;
}

static bool read_link(struct database *database) {
    struct topology_port *one = find_port(database, LINK_NODE);
    struct topology_port *other = find_port(database, LINK_PEER_NODE);
    if (!one || !other)
        return false;
    one->mute = other->mute = false;
    return source_connect(database->source, one, other, source_port_name);
}

static const struct table tables[] = {
    {"NODES",
     read_node,
     4,
     {"NodeGUID", "NodeDesc", "NumPorts", "NodeType", "SystemImageGUID", "DeviceID"}},
    {"PORTS",
     read_port,
     2,
     {"NodeGuid", "PortNum", "PortGuid", "LID", "LinkWidthActv", "LinkSpeedActv", "PortPhyState"}},
    {"LINKS", read_link, 4, {"NodeGuid1", "PortNum1", "NodeGuid2", "PortNum2"}},
};
enum { NODES, PORTS, LINKS, TABLES };

/* START_NODES, perhaps as a spreadsheet's row. */
static bool is_marker(char *line, const char *prefix, const char *name) {
    source_take(&line, "\"");
    return source_take(&line, prefix) && source_take(&line, name) &&
           !line[strspn(line, "\" " CSV_SEPARATORS)];
}

bool db_csv_recognise(char *line) {
    return is_marker(line, "START_", tables[NODES].name);
}

/* Returns the separator. */
static char read_header(struct database *database, const char *line) {
    const struct table *table = database->table;
    const char *separator = strpbrk(line, CSV_SEPARATORS);
    char found = *(separator ? separator : ",");
    csv_split(&database->row, line, found);
    for (size_t column = 0; column < MAX_COLUMNS && table->columns[column]; column++) {
        database->cells[column] = csv_find(&database->row, table->columns[column], 0);
        if (column < table->required && database->cells[column] == CSV_MAX_CELLS)
            source_fail(database->source, "the table %s has no column %s", table->name,
                        table->columns[column]);
    }
    return found;
}

static void read_table(struct database *database, const struct table *table) {
    struct source *source = database->source;
    database->table = table;
    char separator = '\0';
    for (char *line; (line = source_next(source));) {
        if (is_marker(line, "END_", table->name))
            return;
        if (*line == '#' || is_marker(line, "", ""))
            continue;
        if (!separator)
            separator = read_header(database, line);
        else if (csv_read(&database->row, source, line, separator) && table->read_row(database))
            source_check_size(source, database->topology);
    }
    source_fail(source, "there is no END_%s; is the file cut short?", table->name);
}

bool db_csv_read(struct source *source, struct topology *topology,
                 const struct topology_options *options __attribute__((unused))) {
    struct database database = {.source = source, .topology = topology};
    bool done[TABLES] = {false};
    /* What follows these is most of the file, and has very long lines. */
    for (char *line; !(done[PORTS] && done[LINKS]) && (line = source_next(source));) {
        size_t at = 0;
        while (at < TABLES && !is_marker(line, "START_", tables[at].name))
            at++;
        if (at < TABLES) {
            read_table(&database, &tables[at]);
            done[at] = true;
        }
    }
    index_free(&database.nodes);
    if (!done[LINKS])
        source_fail(source, "there is no table LINKS; is the file cut short?");
    return source_ok(source);
}
