/* Reads UFM's list of cables, as it is or as a spreadsheet saved it:
 *
 *     #StartDevice,StartPort,EndDevice,EndPort,LinkType
 *     LEAF7,Port 21,CORE1,Blade 06_Port 2/20,Data
 *     NODE3,NODE3 mlx5_0,LEAF7,Port 1,Data
 */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "topology/description.h"
#include "topology/index.h"
#include "topology/readers.h"

enum { START_DEVICE, START_PORT, END_DEVICE, END_PORT, COLUMNS };
enum { MAX_CELLS = 64, MAX_ADAPTER_PORTS = 2 };

static const char *const column_names[COLUMNS] = {"StartDevice", "StartPort", "EndDevice",
                                                  "EndPort"};

struct layout {
    char separator;
    size_t cells[COLUMNS];
    const char *absent; /* a column that the header lacks */
};

struct cable_list {
    struct source *source;
    struct topology *topology;
    struct index systems; /* by name: the first node */
    struct index nodes;   /* by that node, then board and chip */
};

struct end {
    struct topology_node *node;
    unsigned number; /* 0 for an adapter: the list does not say */
    const char *connector;
};

/* Unquotes a cell in place, and moves the cursor past its separator, or to NULL after the last. */
static char *take_cell(char **cursor, char separator) {
    char *cell = *cursor + strspn(*cursor, " ");
    char *in = cell;
    char *out = cell;
    for (bool quoted = false; *in && (quoted || *in != separator); in++) {
        if (*in == '"' && quoted && in[1] == '"')
            *out++ = *in++;
        else if (*in == '"' && (quoted || in == cell))
            quoted = !quoted;
        else
            *out++ = *in;
    }
    *cursor = *in ? in + 1 : NULL;
    *out = '\0';
    return source_trim(cell);
}

static size_t split_cells(char *line, char separator, char *cells[MAX_CELLS]) {
    size_t count = 0;
    while (line && count < MAX_CELLS)
        cells[count++] = take_cell(&line, separator);
    return count;
}

/* Whether a heading is `name`, apart from letter case, blanks and punctuation. */
static bool is_heading(const char *cell, const char *name) {
    for (; *cell; cell++)
        if (isalnum((unsigned char)*cell) &&
            (!*name || tolower((unsigned char)*cell) != tolower((unsigned char)*name++)))
            return false;
    return !*name;
}

static size_t find_columns(const char *line, struct layout *layout) {
    char copy[SOURCE_MAX_LINE + 1];
    char *cells[MAX_CELLS];
    size_t count = split_cells(memcpy(copy, line, strlen(line) + 1), layout->separator, cells);
    size_t found = 0;
    for (size_t column = 0; column < COLUMNS; column++) {
        size_t at = 0;
        while (at < count && !is_heading(cells[at], column_names[column]))
            at++;
        layout->cells[column] = at;
        if (at < count)
            found++;
        else
            layout->absent = column_names[column];
    }
    return found;
}

/* Two of the headings make a header, so that one that lacks the others can be told so. */
static bool read_header(const char *line, struct layout *layout) {
    if (!strcasestr(line, "start") && !strcasestr(line, "device"))
        return false;
    for (const char *separator = ",;\t|"; *separator; separator++) {
        struct layout candidate = {.separator = *separator};
        if (find_columns(line, &candidate) >= 2) {
            *layout = candidate;
            return true;
        }
    }
    return false;
}

bool cable_list_recognise(char *line) {
    struct layout layout;
    return read_header(line, &layout);
}

static struct topology_node *find_node(struct cable_list *list, enum topology_node_type type,
                                       const char *device, const char *board, const char *chip) {
    struct arena *arena = list->topology->arena;
    device = arena_text(arena, device);
    const char *name = arena_format(arena, "%s/%s", board, chip);
    const struct topology_node *first = index_get(&list->systems, 0, device);
    if (first && (first->type != type || !*first->board != !*board)) {
        source_fail(list->source, "%s has another kind of port on an earlier line", device);
        return NULL;
    }
    struct topology_node *node = index_get(&list->nodes, INDEX_WITHIN(first), name);
    if (!node) {
        node = model_add_node(list->topology, type);
        node->system = first ? first->system : device;
        node->board = arena_text(arena, board);
        node->chip = arena_text(arena, chip);
        node->named = true;
        index_add(&list->systems, 0, device, node);
        index_add(&list->nodes, INDEX_WITHIN(first ? first : node), name, node);
    }
    return node;
}

/* The adapter's name in "NODE3 mlx5_0" or "mlx5_0"; NULL if this is no adapter's description. */
static const char *adapter_in(const char *device, const char *text) {
    size_t length = strlen(device);
    if (strncasecmp(text, device, length) == 0 && (text[length] == ' ' || !text[length]))
        return text + length + strspn(text + length, " ");
    const char *last = strrchr(text, ' ') ? strrchr(text, ' ') + 1 : text;
    if (source_starts_with(last, ADAPTER_PREFIXES))
        return last;
    struct description parts;
    description_parse(&parts, text, false, 0);
    return parts.named ? NULL : text;
}

/* Port 21, or Blade 06_Port 2/20: leaf board 6, its chip 2, that chip's port 20. */
static bool read_switch_end(struct cable_list *list, const char *device, char *text,
                            struct end *end) {
    unsigned blade = 0;
    unsigned chip = 0;
    bool bladed = source_take(&text, "Blade");
    if (bladed && !(source_take_number(&text, &blade) && source_take(&text, "_")))
        return false;
    source_take(&text, "Port");
    if (bladed && !(source_take_number(&text, &chip) && source_take(&text, "/")))
        return false;
    if (!source_take_number(&text, &end->number) || *text || end->number < 1 ||
        end->number > MODEL_MAX_PORT_NUMBER)
        return false;
    struct arena *arena = list->topology->arena;
    end->connector = bladed ? arena_format(arena, "Blade %02u_Port %u/%u", blade, chip, end->number)
                            : arena_format(arena, "Port %u", end->number);
    end->node =
        find_node(list, TOPOLOGY_SWITCH, device, bladed ? arena_format(arena, "L%02u", blade) : "",
                  bladed ? arena_format(arena, "U%u", chip) : "");
    return true;
}

static bool read_end(struct cable_list *list, const char *device, char *text, struct end *end) {
    if (strlen(device) > SOURCE_MAX_NAME)
        return source_fail(list->source, "a name is longer than %d bytes", SOURCE_MAX_NAME);
    if (!read_switch_end(list, device, text, end)) {
        const char *adapter = adapter_in(device, text);
        if (!adapter)
            return source_fail(list->source,
                               "'%s' is not a port: expected one such as 'Port 21', "
                               "'Blade 06_Port 2/20' or '%s mlx5_0'",
                               text, device);
        *end = (struct end){.node = find_node(list, TOPOLOGY_ADAPTER, device, "", adapter)};
    }
    if (!end->node)
        return false;
    model_grow_ports(list->topology, end->node, end->number);
    if (end->number)
        end->node->ports[end->number].connector = end->connector;
    return true;
}

/* An adapter's cables take its ports in the order of the list. A cable may be listed twice. */
static unsigned adapter_port(struct cable_list *list, struct topology_node *adapter,
                             const struct end *other) {
    for (unsigned number = 1; number <= adapter->port_count; number++) {
        const struct topology_port *peer = adapter->ports[number].peer;
        if (peer && peer->node == other->node && (!other->number || peer->number == other->number))
            return number;
    }
    if (adapter->port_count < MAX_ADAPTER_PORTS)
        model_grow_ports(list->topology, adapter, adapter->port_count + 1);
    return adapter->port_count;
}

static bool read_row(struct cable_list *list, char *line, const struct layout *layout) {
    char *cells[MAX_CELLS];
    char *row[COLUMNS];
    size_t count = split_cells(line, layout->separator, cells);
    size_t filled = 0;
    for (size_t i = 0; i < count; i++)
        filled += *cells[i] != '\0';
    if (filled == 0 || *cells[0] == '#')
        return true;
    for (size_t column = 0; column < COLUMNS; column++) {
        if (layout->cells[column] >= count || !*cells[layout->cells[column]])
            return source_fail(list->source, "the row has no %s", column_names[column]);
        row[column] = cells[layout->cells[column]];
    }
    struct end start;
    struct end end;
    if (!read_end(list, row[START_DEVICE], row[START_PORT], &start) ||
        !read_end(list, row[END_DEVICE], row[END_PORT], &end))
        return false;
    start.number = start.number ? start.number : adapter_port(list, start.node, &end);
    end.number = end.number ? end.number : adapter_port(list, end.node, &start);
    return source_connect(list->source, &start.node->ports[start.number],
                          &end.node->ports[end.number], model_port_name);
}

bool cable_list_read(struct source *source, struct topology *topology,
                     const struct topology_options *options __attribute__((unused))) {
    struct cable_list list = {.source = source, .topology = topology};
    struct layout layout = {0};
    for (char *line; (line = source_next(source));) {
        if (!read_header(line, &layout) && layout.separator && read_row(&list, line, &layout))
            source_check_size(source, topology);
        if (layout.absent)
            source_fail(source, "the header has no column %s", layout.absent);
    }
    index_free(&list.systems);
    index_free(&list.nodes);
    return source_ok(source);
}
