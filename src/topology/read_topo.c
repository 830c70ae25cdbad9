/* Reads IBDM's .topo, which lists each system's cables by their front-panel names:
 *
 *     MTS14400 mySwitch CFG: leaf12=R
 *        L1/P1 -4x-2.5G-> MT23108 H-1 P1
 *
 * A system may be mentioned before its section configures it, so building waits for the end. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "topology/ibnl.h"
#include "topology/panel.h"
#include "topology/rate.h"
#include "topology/readers.h"

enum { MAX_ADAPTER_PORTS = 2, MAX_MODIFIERS = 256 };

struct system {
    const char *name, *type;
    unsigned line; /* of its section, else of its first mention */
    struct ibnl_modifier *modifiers;
    struct ibnl_file *definition; /* NULL for a type that has none */
    bool built;
};

struct cable {
    struct cable *next;
    unsigned line;
    struct rate rate;
    struct system *systems[2];
    const char *ports[2];
};

struct topo {
    struct source *source;
    struct topology *topology;
    struct ibnl_library library;
    struct ibnl_site site;
    struct arena *scratch;
    struct index systems; /* by name */
    struct index chips;   /* of the systems without a definition, by system and name */
    struct system *section;
    unsigned title_line; /* of the last line that was taken for a title */
    struct cable *cables, **next_cable;
    size_t cable_count;
};

bool topo_recognise(char *line) {
    struct rate rate;
    source_cut_comment(line);
    char *rest = rate_split_arrow(line, &rate);
    char *words[2];
    size_t before = rest ? source_split(line, " \t", words, 2) : 0;
    return (before == 1 || (before == 2 && words[1][0] == '-')) &&
           source_split(rest, " \t", NULL, 0) >= 2;
}

static struct system *find_system(struct topo *topo, const char *type, const char *name) {
    if (strlen(name) > SOURCE_MAX_NAME || strlen(type) > SOURCE_MAX_NAME) {
        source_fail(topo->source, "a name is longer than %d bytes", SOURCE_MAX_NAME);
        return NULL;
    }
    name = arena_text(topo->scratch, name);
    type = arena_text(topo->scratch, type);
    struct ibnl_file *definition = ibnl_find(&topo->library, type);
    struct system *system = index_get(&topo->systems, 0, name);
    if (!system) {
        system = arena_allocate(topo->scratch, 1, sizeof *system);
        *system = (struct system){.name = arena_text(topo->topology->arena, name),
                                  .type = type,
                                  .line = topo->source->line,
                                  .definition = definition};
        index_add(&topo->systems, 0, name, system);
    }
    if (topo->systems.count > MODEL_MAX_NODES)
        source_fail(topo->source, "more than the limit of %d chips", MODEL_MAX_NODES);
    /* Types without a definition are all read alike, so their names need not agree. */
    if (definition != system->definition)
        source_fail(topo->source, "%s is of type %s here, and of type %s on line %u", name, type,
                    system->type, system->line);
    return source_ok(topo->source) ? system : NULL;
}

static bool add_modifier(struct topo *topo, struct system *system, const char *board,
                         const char *value) {
    size_t count = 0;
    for (const struct ibnl_modifier *other = system->modifiers; other; other = other->next, count++)
        if (strcasecmp(other->board, board) == 0)
            return strcasecmp(other->value, value) == 0 ||
                   source_fail(topo->source, "CFG gives %s two values", board);
    if (count == MAX_MODIFIERS)
        return source_fail(topo->source, "more than the limit of %d boards in CFG", MAX_MODIFIERS);
    struct ibnl_modifier *modifier = arena_allocate(topo->scratch, 1, sizeof *modifier);
    modifier->next = system->modifiers;
    modifier->board = arena_text(topo->scratch, board);
    modifier->value = arena_text(topo->scratch, value);
    system->modifiers = modifier;
    return true;
}

/* leaf1=R, spine2 = 12x */
static bool read_modifiers(struct topo *topo, struct system *system, char *text) {
    const char *const separators = " \t,;";
    while (*(text += strspn(text, separators))) {
        char *board = text;
        char *board_end = text += strcspn(text, " \t,;=");
        bool assigned = source_take(&text, "=");
        char *value = text += strspn(text, " \t");
        text += strcspn(text, separators);
        if (!assigned || board == board_end || value == text)
            return source_fail(topo->source, "expected BOARD=VALUE after CFG:, as in leaf1=R");
        if (*text)
            *text++ = '\0';
        *board_end = '\0';
        if (!add_modifier(topo, system, board, value))
            return false;
    }
    return true;
}

/* Ends the line at "CFG:", and returns what follows that. */
static char *split_modifiers(char *line) {
    for (char *at = line; (at = strcasestr(at, "CFG")); at++) {
        char *rest = at + strlen("CFG");
        if (at > line && isspace((unsigned char)at[-1]) && source_take(&rest, ":")) {
            *at = '\0';
            return rest;
        }
    }
    return NULL;
}

static bool read_header(struct topo *topo, char *line) {
    char *modifiers = split_modifiers(line);
    bool indented = isspace((unsigned char)*line);
    char *words[2];
    size_t count = source_split(line, " \t", words, 2);
    if (count == 0 && !modifiers)
        return true;
    if (count != 2) {
        if (topo->cables || modifiers || (indented && topo->section))
            return source_fail(topo->source,
                               "expected a system, TYPE NAME, or a cable, PORT -> TYPE NAME PORT");
        topo->section = NULL;
        topo->title_line = topo->source->line;
        return true;
    }
    struct system *system = topo->section = find_system(topo, words[0], words[1]);
    if (!system || !modifiers)
        return system;
    system->line = topo->source->line;
    return read_modifiers(topo, system, modifiers);
}

static bool read_cable(struct topo *topo, char *local, struct rate rate, char *rest) {
    char *port;
    char *words[3];
    if (source_split(local, " \t", &port, 1) != 1)
        return source_fail(topo->source, "expected one port, then an arrow: " RATE_ARROW_HELP);
    if (source_split(rest, " \t", words, 3) != 3)
        return source_fail(topo->source, "expected TYPE NAME PORT after the arrow");
    if (!topo->section) {
        topo->source->line = topo->title_line ? topo->title_line : topo->source->line;
        return source_fail(topo->source, "expected a system, TYPE NAME, above the first cable");
    }
    if (++topo->cable_count > MODEL_MAX_PORTS)
        return source_fail(topo->source, "more than the limit of %d ports", MODEL_MAX_PORTS);
    struct cable *cable = arena_allocate(topo->scratch, 1, sizeof *cable);
    *cable = (struct cable){
        .line = topo->source->line,
        .rate = rate,
        .systems = {topo->section, find_system(topo, words[0], words[1])},
        .ports = {arena_text(topo->scratch, port), arena_text(topo->scratch, words[2])}};
    *topo->next_cable = cable;
    topo->next_cable = &cable->next;
    return source_ok(topo->source);
}

static bool fail_undefined(struct topo *topo, const struct system *system, const char *need) {
    return source_fail(topo->source,
                       "%s needs a definition of the type %s, and no .ibnl file has one; add its "
                       "folder to IBDM_IBNL_PATH (looked in: %s)",
                       need, system->type, topo->library.folders);
}

static bool build_system(struct topo *topo, struct system *system) {
    struct ibnl_file *file = system->definition;
    system->built = true;
    topo->source->line = system->line;
    if (!file)
        return !system->modifiers || fail_undefined(topo, system, "CFG");
    if (!file->top && !ibnl_parse(&topo->library, file, topo->source->error))
        return false;
    return ibnl_build(&topo->site, file, system->name, system->modifiers);
}

/* U2, HCA-2 or mlx5_0, but not a board such as L3 or leaf3. */
static bool is_chip_name(const char *name) {
    return source_starts_with(name, ADAPTER_PREFIXES) ||
           (toupper((unsigned char)name[0]) == 'U' && isdigit((unsigned char)name[1]));
}

static bool is_switch_port(const struct system *system, unsigned number) {
    static const char *const switch_types[] = {"SW",  "SX", "MSX", "SB",  "MSB", "QM",
                                               "MQM", "IS", "MIS", "MTS", "Q3",  NULL};
    return source_starts_with(system->type, switch_types) ||
           (number > MAX_ADAPTER_PORTS && !source_starts_with(system->type, ADAPTER_PREFIXES));
}

static struct topology_node *guess_chip(struct topo *topo, const struct system *system,
                                        const char *chip) {
    struct topology_node *node = index_get(&topo->chips, INDEX_WITHIN(system), chip);
    if (!node) {
        node = model_add_node(topo->topology, TOPOLOGY_ADAPTER);
        node->system = system->name;
        node->chip = arena_text(topo->topology->arena, chip);
        node->named = node->guessed = true;
        node->plane = panel_has_planes(system->type) ? panel_plane(chip) : 0;
        index_add(&topo->chips, INDEX_WITHIN(system), node->chip, node);
    }
    return node;
}

/* P17, or a cage's label: sw17p1, 1/17/1. Returns the chip's number for it, or 0. */
static unsigned parse_port(const char *text, bool *caged) {
    char *at = (char *)text;
    unsigned number = 0;
    struct panel_label label;
    source_take(&at, "P");
    *caged = panel_parse_label(at, &label) && !label.bare && !label.split;
    if (*caged)
        return panel_port_number(label, 2);
    return source_take_number(&at, &number) && !*at && number <= MODEL_MAX_PORT_NUMBER ? number : 0;
}

/* Without a definition, Pn is port n of a lone switch or adapter, and CHIP/Pn another adapter's. */
static struct topology_port *guess_port(struct topo *topo, const struct system *system,
                                        const char *name) {
    bool caged;
    const char *slash = parse_port(name, &caged) ? NULL : strchr(name, '/');
    const char *chip =
        slash ? arena_format(topo->scratch, "%.*s", (int)(slash - name), name) : "U1";
    unsigned number = parse_port(slash ? slash + 1 : name, &caged);
    if (!number || !is_chip_name(chip)) {
        fail_undefined(topo, system, arena_format(topo->scratch, "the port %.127s", name));
        return NULL;
    }
    struct topology_node *node = guess_chip(topo, system, chip);
    if (caged || is_switch_port(system, number))
        node->type = TOPOLOGY_SWITCH;
    if (caged)
        node->ports_per_cage = 2;
    model_grow_ports(topo->topology, node, number);
    node->ports[number].connector = caged
                                        ? arena_text(topo->topology->arena, name)
                                        : arena_format(topo->topology->arena, "%s%sP%u",
                                                       slash ? chip : "", slash ? "/" : "", number);
    return &node->ports[number];
}

static struct topology_port *find_port(struct topo *topo, const struct system *system,
                                       const char *name) {
    if (!system->definition)
        return guess_port(topo, system, name);
    struct topology_port *port =
        index_get(&topo->site.connectors, INDEX_WITHIN(system->name), name);
    if (!port)
        source_fail(topo->source, "%s, of type %s, has no port %s (see %s)", system->name,
                    system->type, name, system->definition->path);
    else if (port->node->vacant)
        source_fail(topo->source, "%s %s is on the board %s, which CFG on line %u removes",
                    system->name, name, port->node->board, system->line);
    return source_ok(topo->source) ? port : NULL;
}

static bool disagree(uint8_t one, uint8_t other) {
    return one && other && one != other;
}

static bool build_cable(struct topo *topo, const struct cable *cable) {
    for (int end = 0; end < 2; end++)
        if (!cable->systems[end]->built && !build_system(topo, cable->systems[end]))
            return false;
    topo->source->line = cable->line;
    struct topology_port *port = find_port(topo, cable->systems[0], cable->ports[0]);
    if (!port)
        return false;
    const struct topology_node *node = port->node;
    unsigned number = port->number;
    struct topology_port *peer = find_port(topo, cable->systems[1], cable->ports[1]);
    port = &node->ports[number]; /* finding the peer may have moved it */
    if (!peer || !source_connect(topo->source, port, peer, model_port_name))
        return false;
    struct rate earlier = model_link_rate(port);
    if (disagree(earlier.width, cable->rate.width) || disagree(earlier.speed, cable->rate.speed))
        return source_fail(topo->source, "an earlier line gives this cable another width or speed");
    model_set_rate(port, cable->rate);
    return source_check_size(topo->source, topo->topology);
}

bool topo_read(struct source *source, struct topology *topology,
               const struct topology_options *options) {
    struct topo topo = {.source = source, .topology = topology, .scratch = arena_new()};
    topo.site = (struct ibnl_site){.library = &topo.library, .topology = topology, .plan = source};
    topo.next_cable = &topo.cables;
    ibnl_open(&topo.library, options->ibnl_path, source->error);
    for (char *line; (line = source_next(source));) {
        struct rate rate;
        source_cut_comment(line);
        char *rest = rate_split_arrow(line, &rate);
        if (rest)
            read_cable(&topo, line, rate, rest);
        else
            read_header(&topo, line);
    }
    for (const struct cable *cable = topo.cables; cable && source_ok(source); cable = cable->next)
        build_cable(&topo, cable);
    index_free(&topo.site.connectors);
    index_free(&topo.systems);
    index_free(&topo.chips);
    ibnl_close(&topo.library);
    arena_free(topo.scratch);
    return source_ok(source);
}
