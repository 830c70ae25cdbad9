/* What the topology fuzzers share: input as files, and what must hold of any that is accepted. */
#ifndef FUZZ_TOPOLOGY_FUZZ_H
#define FUZZ_TOPOLOGY_FUZZ_H

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "topology/index.h"
#include "topology/model.h"
#include "topology/output.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char folder[] = "/tmp/hca-fuzz-XXXXXX";
static const char *const file_names[] = {"plan", "actual", "names", "own.ibnl", "spare.ibnl"};

static void remove_folder(void) {
    for (size_t i = 0; i < sizeof file_names / sizeof *file_names; i++) {
        char *path = memory_format("%s/%s", folder, file_names[i]);
        unlink(path);
        free(path);
    }
    rmdir(folder);
}

/* Returns the path, which the caller frees. */
static char *put(const char *name, const void *data, size_t size) {
    static bool made;
    if (!made) {
        made = mkdtemp(folder);
        atexit(remove_folder);
    }
    char *path = memory_format("%s/%s", folder, name);
    unlink(path); /* truncating makes some file systems flush */
    FILE *file = memory_check(fopen(path, "w"));
    fwrite(data, 1, size, file);
    fclose(file);
    return path;
}

static struct topology *load(const char *name, const void *data, size_t size,
                             const struct topology_options *options) {
    char *path = put(name, data, size);
    char *error = NULL;
    struct topology *topology = topology_load(path, options, &error);
    assert(topology ? !error : error && strstr(error, ": ") && !strchr(error, '\n'));
    free(error);
    free(path);
    return topology;
}

static void check_model(const struct topology *topology) {
    struct arena *arena = arena_new();
    struct index names = {0};
    for (size_t i = 0; i < topology->node_count; i++) {
        struct topology_node *node = topology->nodes[i];
        const char *name = arena_format(arena, "%s|%s|%s", node->system, node->board, node->chip);
        const struct topology_node *twin = index_add(&names, 0, name, node);
        assert(node->index == i && *node->system);
        assert(!twin || model_order(twin, node) != 0);
        for (unsigned number = 1; number <= node->port_count; number++) {
            const struct topology_port *port = &node->ports[number];
            assert(port->node == node && (!port->peer || port->peer->peer == port));
        }
    }
    index_free(&names);
    arena_free(arena);
}

/* Compares and prints in each way, and frees both. Either may be NULL. */
static void exercise(struct topology *plan, struct topology *actual) {
    if (plan && actual) {
        FILE *out = memory_check(fopen("/dev/null", "w"));
        struct findings *findings = topology_compare(plan, actual);
        check_model(plan);
        check_model(actual);
        for (size_t i = 1; i < findings->count; i++) {
            const struct finding *one = &findings->items[i - 1];
            const struct finding *other = &findings->items[i];
            assert(one->kind != other->kind || one->port != other->port ||
                   strcmp(one->system, other->system) != 0 ||
                   strcmp(one->board, other->board) != 0 || strcmp(one->chip, other->chip) != 0);
        }
        output_json(out, findings);
        output_dot(out, plan, actual, findings);
        output_dump(out, plan);
        output_summary(out, plan);
        findings_free(findings);
        fclose(out);
    }
    topology_free(plan);
    topology_free(actual);
}

#endif
