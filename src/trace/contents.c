/* Works out a run's regions, ranks and threads from its definitions. */
#include "trace/contents.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

enum { DEEPEST_SYSTEM_TREE = 32 };

struct named {
    struct contents_region region;
    size_t definition;
};

/* The MPI standard reserves these prefixes. EZTrace calls Fortran's entry points mpi_send_. */
static bool has_mpi_name(const char *name) {
    name += *name == 'P' || *name == 'p';
    return strncmp(name, "MPI_", 4) == 0 ||
           (strncmp(name, "mpi_", 4) == 0 && name[strlen(name) - 1] == '_');
}

/* EZTrace gives every region the paradigm USER. */
static bool marks_mpi_regions(const struct definition_list *regions) {
    for (size_t i = 0; i < regions->count; i++)
        if (regions->items[i].mpi)
            return true;
    return false;
}

/* Arcane marks its regions by the name of their source file. */
static enum kind kind_of(const struct definitions *definitions, const struct definition *region,
                         bool mpi_marked) {
    const char *source = definitions_text(definitions, region->origin);
    if (mpi_marked ? region->mpi : has_mpi_name(definitions_text(definitions, region->name)))
        return KIND_MPI;
    if (strcmp(source, "Entry Point") == 0)
        return KIND_ENTRY_POINT;
    return strcmp(source, "Synchronize") == 0 ? KIND_SYNCHRONIZE : KIND_USER;
}

static int by_kind_and_name(const void *left, const void *right) {
    const struct contents_region *one = &((const struct named *)left)->region;
    const struct contents_region *other = &((const struct named *)right)->region;
    return one->kind != other->kind ? (int)one->kind - (int)other->kind
                                    : strcmp(one->name, other->name);
}

static void merge_regions(struct contents *contents, const struct definitions *definitions) {
    const struct definition_list *list = &definitions->lists[DEFINED_REGION];
    struct named *sorted = memory_new(list->count, sizeof *sorted);
    bool mpi_marked = marks_mpi_regions(list);
    for (size_t i = 0; i < list->count; i++) {
        const char *name = definitions_text(definitions, list->items[i].name);
        enum kind kind = kind_of(definitions, &list->items[i], mpi_marked);
        sorted[i] = (struct named){{*name ? name : "(unnamed)", kind}, i};
        contents->arcane |= kind == KIND_ENTRY_POINT;
    }
    qsort(sorted, list->count, sizeof *sorted, by_kind_and_name);
    contents->regions = memory_new(list->count, sizeof *contents->regions);
    contents->region_of = memory_new(list->count, sizeof *contents->region_of);
    for (size_t i = 0; i < list->count; i++) {
        if (i == 0 || by_kind_and_name(&sorted[i - 1], &sorted[i]) != 0)
            contents->regions[contents->region_count++] = sorted[i].region;
        contents->region_of[sorted[i].definition] = (uint32_t)contents->region_count - 1;
    }
    free(sorted);
}

/* The nearest node of shared memory above the process, or else the node that holds it. */
static const char *host_of(const struct definitions *definitions,
                           const struct definition *process) {
    const struct definition *parent = definitions_find(definitions, DEFINED_NODE, process->parent);
    const struct definition *node = parent;
    for (int step = 0; node && step < DEEPEST_SYSTEM_TREE; step++) {
        if (definitions_find(definitions, DEFINED_HOST, node->id))
            return definitions_text(definitions, node->name);
        node = definitions_find(definitions, DEFINED_NODE, node->parent);
    }
    /* EZTrace has one node for the whole run, whose name and class are both the program's. */
    if (parent && parent->parent == OTF2_UNDEFINED_SYSTEM_TREE_NODE &&
        parent->name == parent->origin)
        return NULL;
    return parent ? definitions_text(definitions, parent->name) : NULL;
}

/* An accelerator's streams belong to the process that made its context. */
static const struct definition *process_of(const struct definitions *definitions,
                                           const struct definition *location) {
    const struct definition *group =
        definitions_find(definitions, DEFINED_PROCESS, location->parent);
    if (group && group->type == OTF2_LOCATION_GROUP_TYPE_ACCELERATOR)
        return definitions_find(definitions, DEFINED_PROCESS, group->origin);
    return group;
}

static void add_rank(struct contents *contents, const struct definitions *definitions,
                     struct contents_thread *thread, uint32_t *process_ranks, bool even_if_ranked) {
    const struct definition *process = process_of(definitions, thread->location);
    uint32_t *known =
        process ? &process_ranks[process - definitions->lists[DEFINED_PROCESS].items] : NULL;
    if (thread->main || (known && *known != CONTENTS_NONE && !even_if_ranked))
        return;
    thread->main = true;
    thread->rank = (uint32_t)contents->rank_count++;
    contents->hosts[thread->rank] = process ? host_of(definitions, process) : NULL;
    if (known && *known == CONTENTS_NONE)
        *known = thread->rank;
}

/* MPI's own list numbers the ranks. Any other process follows, with its first thread as main. */
static void number_ranks(struct contents *contents, const struct definitions *definitions,
                         uint32_t *process_ranks) {
    const struct definition *locations = definitions->lists[DEFINED_LOCATION].items;
    for (size_t i = 0; i < definitions->world_size; i++) {
        const struct definition *location =
            definitions_find(definitions, DEFINED_LOCATION, definitions->world[i]);
        if (location)
            add_rank(contents, definitions, &contents->threads[location - locations], process_ranks,
                     true);
    }
    for (size_t i = 0; i < contents->thread_count; i++)
        if (locations[i].type == OTF2_LOCATION_TYPE_CPU_THREAD)
            add_rank(contents, definitions, &contents->threads[i], process_ranks, false);
    for (size_t i = 0; i < contents->thread_count; i++) {
        const struct definition *process = process_of(definitions, &locations[i]);
        if (process && !contents->threads[i].main)
            contents->threads[i].rank =
                process_ranks[process - definitions->lists[DEFINED_PROCESS].items];
    }
}

static int by_rank(const void *left, const void *right) {
    const struct contents_thread *one = left;
    const struct contents_thread *other = right;
    if (one->rank != other->rank)
        return one->rank < other->rank ? -1 : 1;
    if (one->main != other->main)
        return one->main ? -1 : 1;
    return (one->location > other->location) - (one->location < other->location);
}

static void order_threads(struct contents *contents, const struct definitions *definitions) {
    const struct definition_list *locations = &definitions->lists[DEFINED_LOCATION];
    contents->thread_count = locations->count;
    contents->threads = memory_new(locations->count, sizeof *contents->threads);
    contents->hosts = memory_new(locations->count, sizeof *contents->hosts);
    for (size_t i = 0; i < locations->count; i++)
        contents->threads[i] = (struct contents_thread){&locations->items[i], CONTENTS_NONE, false};

    size_t processes = definitions->lists[DEFINED_PROCESS].count;
    uint32_t *process_ranks = memory_new(processes, sizeof *process_ranks);
    for (size_t i = 0; i < processes; i++)
        process_ranks[i] = CONTENTS_NONE;
    number_ranks(contents, definitions, process_ranks);
    free(process_ranks);
    qsort(contents->threads, contents->thread_count, sizeof *contents->threads, by_rank);
}

void contents_build(struct contents *contents, const struct definitions *definitions) {
    merge_regions(contents, definitions);
    order_threads(contents, definitions);
}

void contents_free(struct contents *contents) {
    free(contents->regions);
    free(contents->region_of);
    free(contents->threads);
    free(contents->hosts);
}
