/* Writes a fabric in ibnetdiscover's format, which ibsim loads too. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "topology/index.h"
#include "topology/model.h"
#include "topology/output.h"

static const struct {
    const char *word, *guid_key;
    char letter;
} types[] = {
    [TOPOLOGY_ADAPTER] = {"Ca", "caguid", 'H'},
    [TOPOLOGY_SWITCH] = {"Switch", "switchguid", 'S'},
    [TOPOLOGY_ROUTER] = {"Rt", "rtguid", 'R'},
};

struct writer {
    FILE *out;
    const char **ids, **descriptions; /* by index */
};

/* For a node of a plan: a description that reads back as the same names. */
static const char *describe(struct arena *arena, const struct topology_node *node) {
    if (node->guid || *node->description)
        return node->description;
    if (model_is_switch(node))
        return model_node_name(arena, node);
    return arena_format(arena, "%s%s%s", node->system, *node->chip ? " " : "", node->chip);
}

static void identify_nodes(struct writer *writer, const struct topology *topology,
                           struct arena *arena) {
    struct index guids = {0};
    for (size_t i = 0; i < topology->node_count; i++) {
        struct topology_node *node = topology->nodes[i];
        char letter = types[node->type].letter;
        writer->ids[i] = node->guid && !index_add(&guids, node->guid, "", node)
                             ? arena_format(arena, "%c-%016" PRIx64, letter, node->guid)
                             : arena_format(arena, "%c%zu", letter, i + 1);
        writer->descriptions[i] = describe(arena, node);
    }
    index_free(&guids);
}

static void write_port(FILE *out, const struct topology_port *port) {
    fprintf(out, "[%u]", port->number);
    if (port->guid)
        fprintf(out, "(%" PRIx64 ") ", port->guid);
}

static void write_link(const struct writer *writer, const struct topology_port *port) {
    FILE *out = writer->out;
    size_t peer = port->peer->node->index;
    write_port(out, port);
    fprintf(out, "\t\"%s\"", writer->ids[peer]);
    write_port(out, port->peer);
    fputs("\t\t# ", out);
    if (!model_is_switch(port->node))
        fprintf(out, "lid %u lmc 0 ", port->lid);
    fprintf(out, "\"%s\" lid %u", writer->descriptions[peer], port->peer->lid);
    struct rate rate = model_link_rate(port);
    if (rate.width)
        fprintf(out, " %ux%s", rate.width, link_speeds[rate.speed].name);
    fputc('\n', out);
}

static void write_node(const struct writer *writer, const struct topology_node *node) {
    FILE *out = writer->out;
    fputc('\n', out);
    if (node->device_id)
        fprintf(out, "devid=0x%x\n", node->device_id);
    if (node->system_guid)
        fprintf(out, "sysimgguid=0x%" PRIx64 "\n", node->system_guid);
    if (node->guid)
        fprintf(out, "%s=0x%" PRIx64 "\n", types[node->type].guid_key, node->guid);
    fprintf(out, "%s\t%u \"%s\"\t\t# \"%s\"", types[node->type].word, node->port_count,
            writer->ids[node->index], writer->descriptions[node->index]);
    if (model_is_switch(node) && node->port_count)
        fprintf(out, " base port 0 lid %u lmc 0", node->ports[1].lid);
    fputc('\n', out);
    for (unsigned number = 1; number <= node->port_count; number++)
        if (node->ports[number].peer && !node->ports[number].peer->node->vacant)
            write_link(writer, &node->ports[number]);
}

static int switches_first(const void *left, const void *right) {
    const struct topology_node *one = *(struct topology_node *const *)left;
    const struct topology_node *other = *(struct topology_node *const *)right;
    int order = model_is_switch(other) - model_is_switch(one);
    return order ? order : model_order(one, other);
}

void output_dump(FILE *out, const struct topology *topology) {
    struct arena *arena = arena_new();
    size_t count = topology->node_count;
    struct writer writer = {out, arena_allocate(arena, count, sizeof(char *)),
                            arena_allocate(arena, count, sizeof(char *))};
    identify_nodes(&writer, topology, arena);
    const size_t size = sizeof(struct topology_node *);
    struct topology_node **nodes =
        memcpy(arena_allocate(arena, count, size), topology->nodes, count * size);
    qsort(nodes, count, size, switches_first);

    fputs("#\n# Topology file: saved by hcactl\n#\n", out);
    if (topology->origin)
        fprintf(out, "# Initiated from node %016" PRIx64 "\n", topology->origin->guid);
    for (size_t i = 0; i < count; i++)
        if (!nodes[i]->vacant)
            write_node(&writer, nodes[i]);
    arena_free(arena);
}
