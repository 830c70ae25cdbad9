/* Builds a system's chips, and the links between them, from its .ibnl definition.
 *
 * A board whose slot is to be empty is built too, marked vacant, so that one that turns up there
 * can be named. */
#include <string.h>
#include <strings.h>

#include "topology/ibnl.h"

/* Nested boards multiply even if they have no chips, so the limit is on steps of work and not on
 * ports alone. The largest plan takes about two steps for each port. */
enum { MAX_WORK = 3 * MODEL_MAX_PORTS, WORK_PER_BOARD = 24 };

static const char *const vacant_values[] = {"R", "X", "Removed"};

struct builder {
    struct ibnl_site *site;
    const struct ibnl_file *file;
    struct source definition; /* for errors */
    const char *system;
    struct ibnl_modifier *modifiers;
    struct arena *scratch;
    struct index parts;      /* by slot and name: a node or a slot */
    struct index connectors; /* by slot and name */
    bool loose_ends;
    bool varied; /* CFG chose a variant of a board, which may lack ports of the plain one */
};

/* One board in its place. */
struct slot {
    const struct slot *outer; /* NULL for the system itself */
    const struct ibnl_board *board;
    const char *path;
    unsigned depth;
    bool vacant;
};

static bool count_work(struct builder *builder, size_t work) {
    struct ibnl_site *site = builder->site;
    if ((site->work += work) > MAX_WORK)
        return source_fail(site->plan, "system %s takes the plan past the limit of %d ports",
                           builder->system, MODEL_MAX_PORTS);
    return source_check_size(site->plan, site->topology);
}

static const struct ibnl_board *find_board(const struct builder *builder, const char *name) {
    return index_get(&builder->site->library->boards, INDEX_WITHIN(builder->file), name);
}

/* Applies the CFG entry for a slot, if there is one: it empties it, or picks BOARD:VALUE. */
static bool modify(struct builder *builder, struct slot *slot, const char *board) {
    struct ibnl_modifier *modifier = builder->modifiers;
    while (modifier && strcasecmp(modifier->board, slot->path) != 0)
        modifier = modifier->next;
    if (!modifier)
        return true;
    modifier->used = true;
    for (size_t i = 0; i < sizeof vacant_values / sizeof *vacant_values; i++)
        if (strcasecmp(modifier->value, vacant_values[i]) == 0)
            return slot->vacant = true;
    builder->varied = true;
    slot->board =
        find_board(builder, arena_format(builder->scratch, "%s:%s", board, modifier->value));
    return slot->board || source_fail(builder->site->plan,
                                      "CFG: %s=%s, but %s defines no board %s:%s", modifier->board,
                                      modifier->value, builder->file->path, board, modifier->value);
}

static bool choose_board(struct builder *builder, struct slot *slot, const char *name) {
    slot->board = find_board(builder, name);
    if (!modify(builder, slot, name))
        return false;
    if (!slot->board)
        return source_fail(&builder->definition, "no SYSTEM in this file is named %s", name);
    for (const struct slot *outer = slot->outer; outer; outer = outer->outer)
        if (outer->board == slot->board)
            return source_fail(&builder->definition, "%s includes itself", name);
    return slot->depth <= IBNL_MAX_DEPTH ||
           source_fail(&builder->definition, "boards nest deeper than the limit of %d",
                       IBNL_MAX_DEPTH);
}

static struct slot *add_slot(struct builder *builder, const struct slot *outer,
                             const struct ibnl_part *part) {
    struct slot *slot = arena_allocate(builder->scratch, 1, sizeof *slot);
    slot->outer = outer;
    slot->depth = outer->depth + 1;
    slot->vacant = outer->vacant;
    slot->path = arena_format(builder->site->topology->arena, "%s%s%s", outer->path,
                              *outer->path ? "/" : "", part->name);
    index_add(&builder->parts, INDEX_WITHIN(outer), part->name, slot);
    return count_work(builder, WORK_PER_BOARD) && choose_board(builder, slot, part->board) ? slot
                                                                                           : NULL;
}

static bool add_chip(struct builder *builder, const struct slot *slot,
                     const struct ibnl_part *part) {
    struct topology *topology = builder->site->topology;
    struct topology_node *node = model_add_node(topology, part->type);
    node->system = builder->system;
    node->board = slot->path;
    node->chip = arena_text(topology->arena, part->name);
    node->named = true;
    node->vacant = slot->vacant;
    model_grow_ports(topology, node, part->port_count);
    index_add(&builder->parts, INDEX_WITHIN(slot), part->name, node);
    return count_work(builder, 1);
}

/* A board may lack the port, which leaves the end loose: NULL. */
static bool find_end(struct builder *builder, const struct slot *slot, const char *part_name,
                     const char *port_name, struct topology_port **end) {
    const struct ibnl_part *part =
        index_get(&builder->site->library->parts, INDEX_WITHIN(slot->board), part_name);
    if (!part)
        return source_fail(&builder->definition, "%s has no part named %s", slot->board->name,
                           part_name);
    void *built = index_get(&builder->parts, INDEX_WITHIN(slot), part_name);
    if (part->board) {
        *end = index_get(&builder->connectors, INDEX_WITHIN(built), port_name);
        return true;
    }
    char *digits = (char *)port_name;
    unsigned number;
    if (source_take_number(&digits, &number) && !*digits)
        *end = model_port(built, number);
    return *end || source_fail(&builder->definition, "%s has no port %s", part_name, port_name);
}

static bool add_connector(struct builder *builder, const struct slot *slot, const char *name,
                          struct topology_port *port) {
    struct ibnl_site *site = builder->site;
    const struct topology_port *earlier = NULL;
    if (slot->outer) {
        earlier = index_add(&builder->connectors, INDEX_WITHIN(slot), name, port);
    } else {
        port->connector = arena_text(site->topology->arena, name);
        earlier = index_add(&site->connectors, INDEX_WITHIN(builder->system), name, port);
    }
    return !earlier || earlier == port ||
           source_fail(&builder->definition, "two ports lead to the connector %s", name);
}

/* IBDM's own definitions have links with two loose ends, and misspelt ends of links that the other
 * board lists rightly. So a loose end is an error only if, in the second pass, the other end still
 * has no peer. */
static bool add_link(struct builder *builder, const struct slot *slot, const struct ibnl_part *part,
                     const struct ibnl_link *link, bool second_pass) {
    struct topology_port *near = NULL;
    struct topology_port *far = NULL;
    builder->definition.line = link->line;
    if (!find_end(builder, slot, part->name, link->port, &near) ||
        (link->target_port && !find_end(builder, slot, link->target, link->target_port, &far)))
        return false;
    if (near && !link->target_port)
        return second_pass || add_connector(builder, slot, link->target, near);
    if (near && far) {
        model_set_rate(near, link->rate);
        return source_connect(&builder->definition, near, far, model_port_name);
    }
    builder->loose_ends = true;
    if (second_pass && near && !near->peer)
        return source_fail(&builder->definition, "%s has no port %s", link->target,
                           link->target_port);
    if (second_pass && !near && (far ? !far->peer : !link->target_port))
        return source_fail(&builder->definition, "%s has no port %s", part->name, link->port);
    return true;
}

static bool add_links(struct builder *builder, const struct slot *slot, bool second_pass) {
    for (const struct ibnl_part *part = slot->board->parts; part; part = part->next)
        for (const struct ibnl_link *link = part->links; link; link = link->next)
            if (!count_work(builder, !second_pass) ||
                !add_link(builder, slot, part, link, second_pass))
                return false;
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than IBNL_MAX_DEPTH
static bool build_board(struct builder *builder, const struct slot *slot) {
    for (const struct ibnl_part *part = slot->board->parts; part; part = part->next) {
        builder->definition.line = part->line;
        const struct slot *inner = part->board ? add_slot(builder, slot, part) : NULL;
        if (part->board ? !inner || !build_board(builder, inner) : !add_chip(builder, slot, part))
            return false;
    }
    builder->loose_ends = false;
    return add_links(builder, slot, false) &&
           (!builder->loose_ends || builder->varied || add_links(builder, slot, true));
}

bool ibnl_build(struct ibnl_site *site, const struct ibnl_file *file, const char *name,
                struct ibnl_modifier *modifiers) {
    struct builder builder = {.site = site,
                              .file = file,
                              .definition = {.path = file->path, .error = site->plan->error},
                              .system = name,
                              .modifiers = modifiers,
                              .scratch = arena_new()};
    build_board(&builder, &(struct slot){.board = file->top, .path = ""});
    for (; modifiers; modifiers = modifiers->next)
        if (!modifiers->used)
            source_fail(site->plan, "CFG names the board %s, which %s does not have (see %s)",
                        modifiers->board, file->top->name, file->path);
    index_free(&builder.parts);
    index_free(&builder.connectors);
    arena_free(builder.scratch);
    return source_ok(site->plan);
}
