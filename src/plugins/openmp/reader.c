/* Chooses how to read a process's OpenMP runtime, and takes snapshots of it. */
#include "plugins/openmp/reader.h"

/* Addresses that may be read. A real runtime needs a few hundred, and a few more for each thread.
 */
enum { ATTACH_BUDGET = 20000, SAMPLE_BUDGET = 1000, BUDGET_PER_THREAD = 40 };

bool reader_sample(struct reader *reader, struct remote *remote) {
    struct snapshot *snapshot = &reader->snapshot;
    remote->budget = SAMPLE_BUDGET + BUDGET_PER_THREAD * snapshot->count;
    snapshot_begin(snapshot);
    if (reader->runtime == RUNTIME_LIBGOMP ? !libgomp_sample(&reader->libgomp, remote, snapshot)
                                           : !libomp_sample(&reader->libomp, remote, snapshot))
        return false;
    snapshot_end(snapshot);
    for (size_t i = 0; i < snapshot->count; i++)
        if (snapshot->members[i].enrolled)
            return true;
    return false;
}

static enum access find_layout(struct reader *reader, struct remote *remote,
                               const struct image *image) {
    if (reader->runtime == RUNTIME_LIBGOMP)
        return libgomp_attach(&reader->libgomp, remote, image, &reader->snapshot)
                   ? ACCESS_MEMORY
                   : ACCESS_NOT_STARTED;
    struct layout *layout = &reader->libomp.layout;
    reader->libomp.ompt = false;
    if (layout_from_table(layout, remote, image) == LAYOUT_FOUND)
        return remote_word(remote, layout->threads) ? ACCESS_DEBUG_TABLE : ACCESS_NOT_STARTED;
    static const enum access outcomes[] = {
        [LAYOUT_FOUND] = ACCESS_MEMORY,
        [LAYOUT_NONE] = ACCESS_NOT_STARTED,
        [LAYOUT_BAD] = ACCESS_UNRECOGNIZED,
    };
    return outcomes[layout_discover(layout, remote, image)];
}

static enum access attach_library(struct reader *reader, struct remote *remote,
                                  const struct library *library) {
    struct image image;
    remote->budget = ATTACH_BUDGET + BUDGET_PER_THREAD * reader->snapshot.count;
    enum image_result opened = image_open(&image, remote, library->base);
    if (opened != IMAGE_READ)
        return opened == IMAGE_FOREIGN ? ACCESS_ARCHITECTURE : ACCESS_UNRECOGNIZED;
    reader->runtime = library->runtime;
    enum access access = find_layout(reader, remote, &image);
    return access_reads_memory(access) && !reader_sample(reader, remote) ? ACCESS_UNRECOGNIZED
                                                                         : access;
}

enum access reader_attach(struct reader *reader, struct remote *remote, const struct maps *maps) {
    enum access worst = ACCESS_NOT_STARTED;
    for (size_t i = 0; i < maps->count; i++) {
        enum access access = attach_library(reader, remote, &maps->libraries[i]);
        if (!access_reads_memory(access))
            worst = access > worst ? access : worst;
        else if (maps->count == 1 || reader->snapshot.facts.team_size > 1)
            return access; /* among several runtimes, the one that is really used */
    }
    return worst;
}

void reader_free(struct reader *reader) {
    libomp_free(&reader->libomp);
    libgomp_free(&reader->libgomp);
    snapshot_free(&reader->snapshot);
}
