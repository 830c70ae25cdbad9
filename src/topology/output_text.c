/* Writes findings as JSON, and a fabric's size in a line. */
#include "topology/index.h"
#include "topology/model.h"
#include "topology/output.h"
#include "topology/planes.h"

void output_set_text(json_t *object, const char *key, const char *text) {
    if (text && *text)
        json_object_set_new(object, key, json_string(text));
}

void output_set_place(json_t *object, struct topology_place place) {
    output_set_text(object, "rack", place.rack);
    output_set_text(object, "height", place.height);
    output_set_text(object, "location", place.location);
}

void output_json(FILE *out, const struct findings *findings) {
    json_t *array = memory_check(json_array());
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        json_t *object = memory_check(json_object());
        output_set_text(object, "kind", finding_kind_name(finding->kind));
        output_set_text(object, "message", finding->message);
        output_set_text(object, "system", finding->system);
        output_set_text(object, "board", finding->board);
        output_set_text(object, "chip", finding->chip);
        if (finding->port)
            json_object_set_new(object, "port", json_integer(finding->port));
        output_set_text(object, "connector", finding->connector);
        output_set_text(object, "cage", finding->cage);
        output_set_text(object, "label", finding->label);
        output_set_place(object, finding->place);
        output_set_text(object, "peer_system", finding->peer_system);
        output_set_text(object, "peer_board", finding->peer_board);
        json_array_append_new(array, object);
    }
    json_dumpf(array, out, JSON_INDENT(2));
    fputc('\n', out);
    json_decref(array);
}

static size_t count_links(const struct topology_node *node) {
    size_t count = 0;
    for (unsigned number = 1; number <= node->port_count; number++) {
        const struct topology_port *port = &node->ports[number];
        count += port->peer && !port->peer->node->vacant && model_is_first_end(port);
    }
    return count;
}

static size_t count_cables(const struct topology *topology) {
    struct folded folded;
    planes_fold(&folded, topology, NULL);
    size_t count = 0;
    for (size_t i = 0; i < folded.topology->node_count; i++)
        count += count_links(folded.topology->nodes[i]);
    planes_free(&folded);
    return count;
}

void output_summary(FILE *out, const struct topology *topology) {
    struct index systems = {0};
    struct index boards = {0};
    struct index guids = {0};
    size_t switches = 0;
    size_t adapters = 0;
    size_t links = 0;
    size_t repeats = 0;
    for (size_t i = 0; i < topology->node_count; i++) {
        struct topology_node *node = topology->nodes[i];
        if (node->vacant)
            continue;
        const struct topology_node *first = index_add(&systems, 0, node->system, node);
        if (*node->board)
            index_add(&boards, INDEX_WITHIN(first ? first : node), node->board, node);
        if (node->guid && index_add(&guids, node->guid, "", node))
            repeats++;
        else
            ++*(model_is_switch(node) ? &switches : &adapters);
        links += count_links(node);
    }
    fprintf(out, "systems: %zu, boards: %zu, switch chips: %zu, adapters: %zu, links: %zu",
            systems.count, boards.count, switches, adapters, links);
    if (planes_present(topology))
        fprintf(out, ", cables: %zu", count_cables(topology));
    if (repeats)
        fprintf(out, ", further nodes with one of their GUIDs: %zu", repeats);
    fputc('\n', out);
    index_free(&systems);
    index_free(&boards);
    index_free(&guids);
}
