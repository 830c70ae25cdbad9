/* Turns the devices and ports in a list of cables into chips. A device is a switch's or a host's
 * name, or a node's whole description, and "Port 1" may be on either kind. */
#include <string.h>
#include <strings.h>

#include "topology/cable_list.h"
#include "topology/description.h"
#include "topology/index.h"
#include "topology/panel.h"
#include "topology/readers.h"

enum { MAX_ADAPTER_PORTS = 2, MAX_ADAPTER_LANES = MAX_ADAPTER_PORTS * TOPOLOGY_PLANES };

enum port_form {
    PORT_UNKNOWN,
    PORT_NUMBER,  /* Port 21 */
    PORT_BLADE,   /* Blade 06_Port 2/20: leaf board 6, its chip 2, that chip's port 20 */
    PORT_LABEL,   /* Port 1/17/1 */
    PORT_OPAQUE,  /* any other word after Port, which will do for an adapter */
    PORT_ADAPTER, /* NODE3 mlx5_0 */
};

struct port_text {
    enum port_form form;
    unsigned number, blade, chip;
    struct panel_label label;
    const char *adapter;
};

/* What all of a device's rows show. */
struct device {
    unsigned lowest, highest; /* of its numbered ports */
    bool labelled, halved, split;
};

struct system {
    const struct topology_node *first;
    struct topology_place place;
};

struct builder {
    struct source *source;
    struct topology *topology;
    struct arena *scratch;
    struct index devices, systems; /* by name */
    struct index nodes;            /* by system, then board and chip */
};

struct end {
    struct topology_node *node;
    unsigned number; /* 0 for an adapter whose port the list does not say */
    const char *connector;
    bool on_planes;
};

/* Stands for a rack, height or location on which the rows disagree. */
static const char disputed[] = "";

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

static bool take_last_number(char *at, unsigned *number) {
    return source_take_number(&at, number) && !*at && *number >= 1 &&
           *number <= MODEL_MAX_PORT_NUMBER;
}

static bool parse_blade(char *at, struct port_text *port) {
    if (!source_take(&at, "Blade") || !source_take_number(&at, &port->blade) ||
        !source_take(&at, "_"))
        return false;
    source_take(&at, "Port");
    return source_take_number(&at, &port->chip) && source_take(&at, "/") &&
           take_last_number(at, &port->number);
}

static struct port_text parse_port(const struct listed_end *end) {
    struct port_text port = {0};
    char *at = (char *)end->port;
    bool worded = source_take(&at, "Port");
    if (take_last_number(at, &port.number))
        port.form = PORT_NUMBER;
    else if (!worded && parse_blade(at, &port))
        port.form = PORT_BLADE;
    else if (panel_parse_label(at, &port.label))
        port.form = PORT_LABEL;
    else if ((port.adapter = adapter_in(end->device, end->port)))
        port.form = PORT_ADAPTER;
    else if (worded && *at == ' ')
        port.form = PORT_OPAQUE;
    return port;
}

static void survey(struct builder *builder, const struct listed_end *end) {
    struct device *device = index_get(&builder->devices, 0, end->device);
    if (!device)
        index_add(&builder->devices, 0, end->device,
                  device = arena_allocate(builder->scratch, 1, sizeof *device));
    struct port_text port = parse_port(end);
    if (port.form == PORT_NUMBER) {
        if (!device->lowest || port.number < device->lowest)
            device->lowest = port.number;
        if (port.number > device->highest)
            device->highest = port.number;
    } else if (port.form == PORT_LABEL) {
        device->labelled |= !port.label.bare;
        device->halved |= port.label.bare;
        device->split |= port.label.split != 0;
    }
}

static struct topology_node *find_node(struct builder *builder, enum topology_node_type type,
                                       const char *name, const char *board, const char *chip) {
    struct arena *arena = builder->topology->arena;
    struct system *system = index_get(&builder->systems, 0, name);
    if (system && (system->first->type != type || !*system->first->board != !*board)) {
        source_fail(builder->source, "%s has another kind of port on an earlier line", name);
        return NULL;
    }
    /* One row may have a switch's name, and another the description of its only chip. */
    bool only_chip = type == TOPOLOGY_SWITCH && !*board && strcasecmp(chip, "U1") == 0;
    const char *key = arena_format(builder->scratch, "%s/%s", board, only_chip ? "" : chip);
    struct topology_node *node = index_get(&builder->nodes, INDEX_WITHIN(system), key);
    if (node)
        return node;
    node = model_add_node(builder->topology, type);
    node->system = system ? system->first->system : arena_text(arena, name);
    node->board = arena_text(arena, board);
    node->chip = arena_text(arena, chip);
    node->named = true;
    if (!system) {
        system = arena_allocate(builder->scratch, 1, sizeof *system);
        system->first = node;
        index_add(&builder->systems, 0, node->system, system);
    }
    index_add(&builder->nodes, INDEX_WITHIN(system), key, node);
    return node;
}

static bool fail_port(struct builder *builder, const struct listed_end *listed) {
    return source_fail(builder->source,
                       "'%s' is not a port: expected one such as 'Port 21', 'Port 1/17/1', "
                       "'Port sw17p1', 'Blade 06_Port 2/20' or '%s mlx5_0'",
                       listed->port, listed->device);
}

/* Beside "Port 17/2", the second half of an HDR switch's port 17, "Port 18" is a whole one. */
static bool number_switch_port(struct builder *builder, const struct listed_end *listed,
                               const struct device *device, struct port_text port,
                               struct end *end) {
    unsigned per_cage = device->split ? 4 : 2;
    if (port.form == PORT_NUMBER && device->labelled)
        return source_fail(builder->source,
                           "%s has cages on another line, so '%s' could be a cage or a chip's "
                           "port: write all of its ports one way",
                           listed->device, listed->port);
    if (port.form == PORT_NUMBER && device->halved)
        port.label = (struct panel_label){.cage = port.number, .port = 1};
    end->number = port.label.cage && (port.form == PORT_LABEL || port.form == PORT_NUMBER)
                      ? panel_port_number(port.label, per_cage)
                      : port.number;
    if ((port.form != PORT_NUMBER && port.form != PORT_LABEL) ||
        end->number > MODEL_MAX_PORT_NUMBER)
        return fail_port(builder, listed);
    if (device->labelled || device->halved)
        end->node->ports_per_cage = (uint8_t)per_cage;
    return true;
}

static bool read_switch(struct builder *builder, const struct listed_end *listed,
                        const struct device *device, struct port_text port, struct end *end) {
    struct arena *arena = builder->topology->arena;
    struct description parts;
    description_parse(&parts, listed->device, true, 0);
    end->on_planes = panel_has_planes(listed->device) && panel_plane(parts.chip);
    end->node = find_node(builder, TOPOLOGY_SWITCH, parts.named ? parts.system : listed->device,
                          parts.board, end->on_planes ? "" : parts.chip);
    if (!end->node || !number_switch_port(builder, listed, device, port, end))
        return false;
    if (!end->node->port_count) {
        end->node->named = parts.named;
        end->node->guessed = !*parts.chip && !end->node->ports_per_cage && parts.named &&
                             device->highest <= MAX_ADAPTER_PORTS;
        if (end->node->guessed)
            end->node->description = arena_text(arena, listed->device);
    }
    if (!*parts.board)
        end->connector = port.form == PORT_NUMBER ? arena_format(arena, "Port %u", port.number)
                                                  : arena_text(arena, listed->port);
    return true;
}

static bool read_blade(struct builder *builder, const struct listed_end *listed,
                       struct port_text port, struct end *end) {
    end->number = port.number;
    end->connector = arena_format(builder->topology->arena, "Blade %02u_Port %u/%u", port.blade,
                                  port.chip, port.number);
    end->node = find_node(builder, TOPOLOGY_SWITCH, listed->device,
                          arena_format(builder->scratch, "L%02u", port.blade),
                          arena_format(builder->scratch, "U%u", port.chip));
    return end->node;
}

/* Many adapters have a factory's description, so each is known only by the port that it is on. */
static bool read_described_adapter(struct builder *builder, const struct listed_end *listed,
                                   const struct listed_end *far, const struct device *device,
                                   struct port_text port, struct end *end) {
    struct description parts;
    description_parse(&parts, listed->device, false, 0);
    const char *name = parts.system;
    if (port.form == PORT_UNKNOWN)
        return fail_port(builder, listed);
    if (!parts.named && device->lowest != device->highest && !panel_has_planes(far->device))
        return source_fail(builder->source,
                           "adapters called '%s' are cabled on two ports, and nothing says which "
                           "are one adapter's: give the hosts names",
                           listed->device);
    if (!parts.named) {
        description_parse(&parts, far->device, true, 0);
        name = arena_format(builder->scratch, "host on %s %s",
                            parts.named && !*parts.board ? parts.system : far->device, far->port);
    }
    bool named = name == parts.system;
    end->node = find_node(builder, TOPOLOGY_ADAPTER, name, "", named ? parts.chip : "");
    if (!end->node)
        return false;
    end->node->named = named;
    /* "spine ib1" could as well be a switch. */
    if (named && strstr(listed->device, " ib")) {
        end->node->guessed = true;
        end->node->description = arena_text(builder->topology->arena, listed->device);
    }
    if (port.form == PORT_NUMBER && !panel_has_planes(far->device)) {
        end->number = port.number;
        end->connector = arena_format(builder->topology->arena, "%s%sPort %u", end->node->chip,
                                      *end->node->chip ? " " : "", port.number);
    }
    return true;
}

static bool read_end(struct builder *builder, const struct listed_end *listed,
                     const struct listed_end *far, struct end *end) {
    const struct device *device = index_get(&builder->devices, 0, listed->device);
    struct port_text port = parse_port(listed);
    if (port.form == PORT_BLADE)
        return read_blade(builder, listed, port, end);
    bool described = description_is_adapter(listed->device) && device->highest <= MAX_ADAPTER_LANES;
    if (described && *far->device)
        return read_described_adapter(builder, listed, far, device, port, end);
    if (port.form != PORT_ADAPTER)
        return read_switch(builder, listed, device, port, end);
    end->node = find_node(builder, TOPOLOGY_ADAPTER, listed->device, "", port.adapter);
    return end->node;
}

/* An adapter's cables take its ports in the order of the list. A cable may be listed twice. */
static unsigned adapter_port(struct builder *builder, struct topology_node *adapter,
                             const struct end *other) {
    for (unsigned number = 1; number <= adapter->port_count; number++) {
        const struct topology_port *peer = adapter->ports[number].peer;
        if (peer && peer->node == other->node && (!other->number || peer->number == other->number))
            return number;
    }
    if (adapter->port_count < MAX_ADAPTER_PORTS)
        model_grow_ports(builder->topology, adapter, adapter->port_count + 1);
    return adapter->port_count;
}

static void merge_text(struct builder *builder, const char *system, const char *what,
                       const char **known, const char *given) {
    if (!given || *known == disputed || (*known && strcasecmp(*known, given) == 0))
        return;
    if (*known)
        source_warn(builder->source, builder->topology,
                    "the %s of %s is '%s' here and '%s' on an earlier line, so it is left out",
                    what, system, given, *known);
    *known = *known ? disputed : arena_text(builder->topology->arena, given);
}

static void note_place(struct builder *builder, const char *name, struct topology_place given) {
    struct topology_place *place = &((struct system *)index_get(&builder->systems, 0, name))->place;
    merge_text(builder, name, "rack", &place->rack, given.rack);
    merge_text(builder, name, "height", &place->height, given.height);
    merge_text(builder, name, "location", &place->location, given.location);
}

/* Joins two ports. Switches that share a factory description were read as one node, so a port that
 * is taken twice on such a node gets an error that says so. */
static bool connect(struct builder *builder, struct topology_port *one,
                    struct topology_port *other) {
    const struct topology_port *taken = one == other ? one : model_connect(one, other);
    if (taken && !taken->node->named && model_is_switch(taken->node))
        return source_fail(builder->source,
                           "several switches are called '%s', and the list cannot tell them apart: "
                           "name them, or use ibdiagnet's db_csv as the plan",
                           taken->node->system);
    return source_connect(builder->source, one, other, model_port_name);
}

static bool build_cable(struct builder *builder, const struct listed_cable *cable) {
    const struct listed_end *listed = cable->ends;
    struct end ends[2] = {0};
    for (size_t side = 0; side < 2; side++) {
        if (!read_end(builder, &listed[side], &listed[!side], &ends[side]))
            return false;
        model_grow_ports(builder->topology, ends[side].node, ends[side].number);
        note_place(builder, ends[side].node->system, listed[side].place);
    }
    for (size_t side = 0; side < 2; side++)
        if (!ends[side].number)
            ends[side].number = adapter_port(builder, ends[side].node, &ends[!side]);
    struct topology_port *ports[2];
    for (size_t side = 0; side < 2; side++) {
        const char *label = listed[side].label ? listed[side].label : listed[!side].label;
        ports[side] = &ends[side].node->ports[ends[side].number];
        ports[side]->connector = ends[side].connector;
        if (label)
            ports[side]->label = arena_text(builder->topology->arena, label);
    }
    bool between_planes = ends[0].on_planes && ends[0].node == ends[1].node &&
                          strcasecmp(listed[0].device, listed[1].device) != 0;
    return between_planes || connect(builder, ports[0], ports[1]);
}

/* For a row whose port is unchecked or disconnected. A switch that only such rows name is no part
 * of the plan. */
static void mark_port(struct builder *builder, const struct listed_end *listed, bool disconnected) {
    struct description parts;
    description_parse(&parts, listed->device, true, 0);
    const struct system *system =
        index_get(&builder->systems, 0, parts.named ? parts.system : listed->device);
    struct end end = {0};
    if (!system || !model_is_switch(system->first) ||
        !read_end(builder, listed, &(struct listed_end){.device = ""}, &end))
        return;
    model_grow_ports(builder->topology, end.node, end.number);
    struct topology_port *port = &end.node->ports[end.number];
    *(disconnected ? &port->disconnected : &port->unchecked) = true;
}

static bool is_planned(const struct listed_cable *cable) {
    return !cable->unchecked && !cable->disconnected;
}

static bool is_inside_chip(const struct listed_cable *cable) {
    return description_is_inside_chip(cable->ends[0].device) ||
           description_is_inside_chip(cable->ends[1].device);
}

static const char *undisputed(const char *text) {
    return text == disputed ? NULL : text;
}

static void settle_places(const struct builder *builder) {
    for (size_t i = 0; i < builder->topology->node_count; i++) {
        struct topology_node *node = builder->topology->nodes[i];
        const struct system *system = index_get(&builder->systems, 0, node->system);
        node->place = (struct topology_place){undisputed(system->place.rack),
                                              undisputed(system->place.height),
                                              undisputed(system->place.location)};
    }
}

bool cable_list_build(struct source *source, struct topology *topology,
                      const struct listed_cable *cables, size_t count) {
    struct builder builder = {.source = source, .topology = topology, .scratch = arena_new()};
    for (size_t i = 0; i < count; i++)
        for (size_t side = 0; side < 2; side++)
            if (*cables[i].ends[side].device && !is_inside_chip(&cables[i]))
                survey(&builder, &cables[i].ends[side]);
    for (size_t i = 0; i < count && source_ok(source); i++) {
        source->line = cables[i].line;
        if (is_planned(&cables[i]) && !is_inside_chip(&cables[i]) &&
            build_cable(&builder, &cables[i]))
            source_check_size(source, topology);
    }
    for (size_t i = 0; i < count && source_ok(source); i++) {
        source->line = cables[i].line;
        for (size_t side = 0; !is_planned(&cables[i]) && side < 2; side++)
            if (*cables[i].ends[side].device && !is_inside_chip(&cables[i]))
                mark_port(&builder, &cables[i].ends[side], cables[i].disconnected);
        source_check_size(source, topology);
    }
    settle_places(&builder);
    index_free(&builder.devices);
    index_free(&builder.systems);
    index_free(&builder.nodes);
    arena_free(builder.scratch);
    return source_ok(source);
}
