/* Finds an OpenMP runtime that is linked into a program, where no file's name gives it away. */
#include "plugins/openmp/linked.h"

#include <stdlib.h>

#include "common/memory.h"
#include "plugin.h"

enum { PIECE = 64 * 1024, OVERLAP = 32, MAX_PIECES = 256 };

/* Not the names of environment variables, which a program that only starts jobs may hold too. */
static const struct {
    const char *text;
    enum runtime runtime;
} marks[] = {{"\nlibgomp: ", RUNTIME_LIBGOMP}, {"__KMP_REGISTERED_LIB_", RUNTIME_LIBOMP}};

/* From the end, since libraries are linked last. */
static enum runtime search_segment(struct remote *remote, struct range segment, char *piece) {
    for (uint64_t end = segment.end; end > segment.start + OVERLAP;) {
        size_t size = end - segment.start < PIECE ? end - segment.start : PIECE;
        if (!remote_read(remote, end - size, piece, size))
            break;
        for (size_t i = 0; i < PLUGIN_COUNT(marks); i++)
            if (memmem(piece, size, marks[i].text, strlen(marks[i].text)))
                return marks[i].runtime;
        end -= size - OVERLAP;
    }
    return RUNTIME_NONE;
}

enum runtime linked_runtime(struct remote *remote, const struct maps *maps) {
    char *piece = memory_new(PIECE, 1);
    enum runtime runtime = RUNTIME_NONE;
    remote->budget = MAX_PIECES;
    for (size_t i = 0; i < maps->program.segment_count && runtime == RUNTIME_NONE; i++)
        runtime = search_segment(remote, maps->program.constants[i], piece);
    free(piece);
    return runtime;
}
