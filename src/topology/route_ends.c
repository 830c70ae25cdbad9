/* Finds the ports that a person means by a host's name, a pattern, a LID or a GUID. */
#include "topology/route_ends.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "topology/source.h"

/* From the most literal reading of a word to the least. The first that finds anything counts, so
 * that a host called 7 is found by its name, and node* finds no switch. */
enum reading { BY_HOST, BY_SWITCH, BY_SHORT_HOST, BY_GUID, BY_LID, READINGS };

static bool fits(const char *word, const char *name) {
    return strcasecmp(word, name) == 0 || fnmatch(word, name, FNM_CASEFOLD | FNM_PATHNAME) == 0;
}

/* node1, node1/mlx5_0, node1/mlx5_0/1 or the description. */
static bool fits_names(struct arena *arena, const char *word, const struct topology_port *port) {
    const struct topology_node *node = port->node;
    const char *name = model_node_name(arena, node);
    return fits(word, node->system) || fits(word, name) ||
           strcasecmp(word, node->description) == 0 ||
           (!model_is_switch(node) && fits(word, arena_format(arena, "%s/%u", name, port->number)));
}

/* One of the two has a domain that the other lacks. */
static bool fits_without_domain(struct arena *arena, const char *word,
                                const struct topology_port *port) {
    struct topology_node node = *port->node;
    size_t length = strcspn(word, "./");
    if (word[length] == '.')
        word = arena_format(arena, "%.*s%s", (int)length, word, word + strcspn(word, "/"));
    else
        node.system = arena_format(arena, "%.*s", (int)strcspn(node.system, "."), node.system);
    return fits_names(arena, word, &(struct topology_port){.node = &node, .number = port->number});
}

static bool is_meant(struct arena *arena, const char *word, enum reading reading,
                     const struct topology_port *port) {
    bool on_switch = model_is_switch(port->node);
    char *at = (char *)word;
    uint64_t guid;
    unsigned lid;
    switch (reading) {
    case BY_HOST:
        return !on_switch && !port->node->aggregation && fits_names(arena, word, port);
    case BY_SWITCH:
        return on_switch && fits_names(arena, word, port);
    case BY_SHORT_HOST:
        return !on_switch && !port->node->aggregation && fits_without_domain(arena, word, port);
    case BY_GUID:
        return source_take(&at, "0x") && source_take_hex(&at, &guid) && !*at && guid &&
               (guid == port->guid || guid == port->node->guid);
    default:
        return source_take_number(&at, &lid) && !*at && lid && lid == port->lid;
    }
}

static int by_name(const void *left, const void *right) {
    const struct topology_port *one = *(const struct topology_port *const *)left;
    const struct topology_port *other = *(const struct topology_port *const *)right;
    int order = model_order(one->node, other->node);
    return order ? order : one->number - other->number;
}

static void collect(struct route_ends *ends, const struct topology_node *node, const char *word,
                    enum reading reading) {
    struct arena *arena = arena_new();
    for (unsigned number = 1; number <= node->port_count; number++) {
        const struct topology_port *port = &node->ports[number];
        if ((model_is_switch(node) ? number > 1 : !port->peer) ||
            !is_meant(arena, word, reading, port))
            continue;
        ends->ports = memory_grow(ends->ports, &ends->capacity, ends->count + 1,
                                  sizeof(struct topology_port *));
        ends->ports[ends->count++] = port;
    }
    arena_free(arena);
}

struct route_ends route_ends_find(const struct topology *fabric, const char *word) {
    struct route_ends ends = {0};
    for (enum reading reading = 0; *word && !ends.count && reading < READINGS; reading++)
        for (size_t i = 0; i < fabric->node_count; i++)
            collect(&ends, fabric->nodes[i], word, reading);
    if (!ends.count)
        return ends;
    qsort(ends.ports, ends.count, sizeof(struct topology_port *), by_name);
    const struct topology_node *first = ends.ports[0]->node;
    ends.one_host = !model_is_switch(first) &&
                    strcmp(first->system, ends.ports[ends.count - 1]->node->system) == 0;
    return ends;
}

bool route_ends_has(const struct route_ends *ends, const struct topology_port *port) {
    return bsearch(&port, ends->ports, ends->count, sizeof(struct topology_port *), by_name);
}

static bool are_namesakes(const struct topology_port *one, const struct topology_port *other) {
    return one != other && one->number == other->number &&
           strcmp(one->node->chip, other->node->chip) == 0;
}

static bool has_namesake(const struct route_ends *ends, const struct topology_port *port) {
    for (size_t i = 0; i < ends->count; i++)
        if (are_namesakes(ends->ports[i], port))
            return true;
    return false;
}

bool route_ends_pair(const struct route_ends *from, const struct topology_port *start,
                     const struct route_ends *to, const struct topology_port *end) {
    return start != end && (!from->one_host || !to->one_host || are_namesakes(start, end) ||
                            !has_namesake(to, start) || !has_namesake(from, end));
}
