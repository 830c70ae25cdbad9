/* Chooses how to read each of a process's OpenMP runtimes, and takes snapshots of them all. */
#include "plugins/openmp/reader.h"

#include <stdlib.h>

#include "common/memory.h"

/* Addresses that may be read. A real runtime needs a few hundred, and a few more for each thread.
 */
enum { ATTACH_BUDGET = 20000, SAMPLE_BUDGET = 1000, BUDGET_PER_THREAD = 40 };

static bool sample_source(struct source *source, struct remote *remote, struct snapshot *snapshot) {
    remote->budget = SAMPLE_BUDGET + BUDGET_PER_THREAD * snapshot->count;
    return source->library.runtime == RUNTIME_LIBGOMP
               ? libgomp_sample(&source->libgomp, remote, snapshot)
               : libomp_sample(&source->libomp, remote, snapshot);
}

static bool any_enrolled(const struct snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->count; i++)
        if (snapshot->members[i].enrolled)
            return true;
    return false;
}

bool reader_sample(struct reader *reader, struct remote *remote) {
    snapshot_begin(&reader->snapshot);
    for (size_t i = 0; i < reader->count; i++)
        if (!sample_source(&reader->sources[i], remote, &reader->snapshot))
            return false;
    snapshot_end(&reader->snapshot);
    return any_enrolled(&reader->snapshot);
}

static enum access find_offsets(struct source *source, struct remote *remote,
                                const struct snapshot *snapshot) {
    struct image image;
    enum image_result opened = image_open(&image, remote, source->library.base);
    if (opened == IMAGE_FOREIGN)
        return ACCESS_ARCHITECTURE;
    if (source->library.linked_in && source->library.runtime != RUNTIME_LIBGOMP)
        return ACCESS_STATIC;
    if (source->library.linked_in)
        return libgomp_search(&source->libgomp, remote, snapshot) ? ACCESS_MEMORY
                                                                  : ACCESS_NOT_STARTED;
    if (opened != IMAGE_READ)
        return ACCESS_UNRECOGNIZED;
    if (source->library.runtime == RUNTIME_LIBGOMP)
        return libgomp_attach(&source->libgomp, remote, &image, snapshot) ? ACCESS_MEMORY
                                                                          : ACCESS_NOT_STARTED;
    struct libomp_offsets *offsets = &source->libomp.offsets;
    if (offsets_from_table(offsets, remote, &image) == OFFSETS_FOUND)
        return remote_word(remote, offsets->threads) ? ACCESS_DEBUG_TABLE : ACCESS_NOT_STARTED;
    static const enum access outcomes[] = {
        [OFFSETS_FOUND] = ACCESS_MEMORY,
        [OFFSETS_NONE] = ACCESS_NOT_STARTED,
        [OFFSETS_BAD] = ACCESS_UNRECOGNIZED,
    };
    return outcomes[offsets_discover(offsets, remote, &image)];
}

/* Among several runtimes, one that has never had a team is not really used. */
static enum access try_source(struct source *source, struct remote *remote,
                              struct snapshot *snapshot, bool alone) {
    remote->budget = ATTACH_BUDGET + BUDGET_PER_THREAD * snapshot->count;
    enum access access = find_offsets(source, remote, snapshot);
    if (!access_reads_memory(access))
        return access;
    snapshot_begin(snapshot);
    if (!sample_source(source, remote, snapshot) || !any_enrolled(snapshot))
        return ACCESS_UNRECOGNIZED;
    bool used = alone || snapshot->facts.team_size > 1 || snapshot->facts.workers_missing;
    return used ? access : ACCESS_NOT_STARTED;
}

static void free_source(struct source *source) {
    libomp_free(&source->libomp);
    libgomp_free(&source->libgomp);
}

static bool is_attached(const struct reader *reader, const struct library *library) {
    for (size_t i = 0; i < reader->count; i++)
        if (reader->sources[i].library.base == library->base)
            return true;
    return false;
}

enum access reader_attach(struct reader *reader, struct remote *remote, const struct maps *maps) {
    enum access worst = ACCESS_NOT_STARTED;
    for (size_t i = 0; i < maps->count && reader->count < MAX_LIBRARIES; i++) {
        if (is_attached(reader, &maps->libraries[i]))
            continue;
        struct source source = {.library = maps->libraries[i]};
        source.access = try_source(&source, remote, &reader->snapshot, maps->count == 1);
        if (access_reads_memory(source.access)) {
            reader->sources =
                memory_grow(reader->sources, &reader->capacity, reader->count + 1, sizeof source);
            reader->sources[reader->count++] = source;
        } else {
            worst = source.access > worst ? source.access : worst;
            free_source(&source);
        }
    }
    return reader->count ? reader->sources[0].access : worst;
}

void reader_detach(struct reader *reader) {
    while (reader->count)
        free_source(&reader->sources[--reader->count]);
}

void reader_free(struct reader *reader) {
    reader_detach(reader);
    free(reader->sources);
    snapshot_free(&reader->snapshot);
}
