/* Finds the OpenMP runtimes, and what else is read of a process, among its mappings. */
#include "plugins/openmp/maps.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "plugin.h"

enum { MAX_LINES = 1 << 18 };

const char *const runtime_names[RUNTIME_COUNT] = {
    [RUNTIME_LIBGOMP] = "libgomp",
    [RUNTIME_LIBOMP] = "libomp",
    [RUNTIME_LIBIOMP5] = "libiomp5",
};

/* How the names of the libraries start in which a rank may poll for a message. */
static const char *const mpi_libraries[] = {"libmpi",    "libopen-pal", "mca_",    "libmca_",
                                            "libucp.",   "libuct",      "libucs.", "libucc",
                                            "libfabric", "libpsm",      "libhcoll"};

/* Parts of the names of those that it calls from there: the C library, and devices' drivers. */
static const char *const system_libraries[] = {
    "libc.",   "libc-",      "ld-",     "libpthread", "librt",  "libevent",
    "libpmix", "libibverbs", "libmlx",  "librdmacm",  "libefa", "libcxi",
    "libhfi",  "libxpmem",   "libcuda", "-rdmav",     "-fi.so"};

/* Takes libgomp.so.1 and a wheel's libgomp-a34b3233.so.1, but not libgomp-plugin-nvptx.so.1. */
static enum runtime runtime_of(const char *file) {
    enum runtime runtime = 0;
    for (; runtime < RUNTIME_COUNT; runtime++) {
        size_t length = strlen(runtime_names[runtime]);
        if (strncmp(file, runtime_names[runtime], length) != 0)
            continue;
        const char *rest = file + length;
        if (*rest == '-')
            rest += strspn(rest, "-0123456789abcdef");
        if (strncmp(rest, ".so", 3) == 0)
            break;
    }
    return runtime;
}

struct mapping {
    struct range range;
    const char *permissions;
    uint64_t offset, inode;
    const char *file; /* without its folder; "" if it has none */
};

/* A line starts "START-END rwxp OFFSET DEVICE INODE". */
static bool parse_mapping(struct mapping *mapping, const char *line) {
    char *next = NULL;
    mapping->range.start = strtoull(line, &next, 16);
    if (*next != '-')
        return false;
    mapping->range.end = strtoull(next + 1, &next, 16);
    if (strnlen(next, 6) < 6)
        return false;
    const char *slash = strrchr(next, '/');
    mapping->permissions = next + 1;
    mapping->offset = strtoull(next + 6, &next, 16);
    mapping->inode = strtoull(strchrnul(next + (*next == ' '), ' '), NULL, 10);
    mapping->file = slash ? slash + 1 : "";
    return true;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* A library counts once its code is mapped, which it is not in a linker that only reads it. */
static void note_runtime(struct maps *maps, const struct mapping *mapping,
                         struct library *pending) {
    enum runtime runtime = runtime_of(mapping->file);
    if (runtime == RUNTIME_NONE)
        return;
    if (mapping->offset == 0)
        *pending = (struct library){.runtime = runtime, .base = mapping->range.start};
    if (mapping->permissions[2] == 'x' && pending->runtime == runtime &&
        maps->count < MAX_LIBRARIES) {
        maps->libraries[maps->count++] = *pending;
        pending->runtime = RUNTIME_NONE;
    }
}

/* Older linkers put the constants in one segment with the header and the code. */
static void note_program(struct program *program, const struct mapping *mapping) {
    if (!program->base)
        *program = (struct program){.inode = mapping->inode, .base = mapping->range.start};
    if (mapping->inode != program->inode || mapping->permissions[0] != 'r')
        return;
    if (mapping->permissions[1] == 'w') {
        program->data = mapping->range;
        return;
    }
    bool code = mapping->permissions[2] == 'x';
    if (code)
        program->code = mapping->range;
    if ((!code || mapping->offset == 0) && program->segment_count < MAX_CONSTANT_SEGMENTS)
        program->constants[program->segment_count++] = mapping->range;
}

static void ranges_add(struct ranges *ranges, struct range range) {
    if (ranges->count == MAX_CODE_RANGES)
        return;
    ranges->items = memory_grow(ranges->items, &ranges->capacity, ranges->count + 1, sizeof range);
    ranges->items[ranges->count++] = range;
}

static int compare_with_range(const void *address, const void *range) {
    const struct range *within = range;
    uint64_t wanted = *(const uint64_t *)address;
    return wanted < within->start ? -1 : wanted >= within->end;
}

bool ranges_hold(const struct ranges *ranges, uint64_t address) {
    return ranges->count && bsearch(&address, ranges->items, ranges->count, sizeof *ranges->items,
                                    compare_with_range);
}

static void free_code(struct maps *maps) {
    free(maps->mpi_code.items);
    free(maps->own_code.items);
    maps->mpi_code = maps->own_code = (struct ranges){0};
}

static void note_code(struct maps *maps, const struct mapping *mapping) {
    maps->has_mpi |= starts_with(mapping->file, "libmpi");
    for (size_t i = 0; i < PLUGIN_COUNT(mpi_libraries); i++) {
        if (starts_with(mapping->file, mpi_libraries[i])) {
            ranges_add(&maps->mpi_code, mapping->range);
            return;
        }
    }
    for (size_t i = 0; i < PLUGIN_COUNT(system_libraries); i++)
        if (strstr(mapping->file, system_libraries[i]))
            return;
    ranges_add(&maps->own_code, mapping->range);
}

static void parse_line(struct maps *maps, const char *line, struct library *pending) {
    struct mapping mapping;
    if (!parse_mapping(&mapping, line))
        return;
    if (!*mapping.file) {
        if (strstr(line, "[stack]"))
            maps->stack = mapping.range;
        else if (mapping.range.start == maps->program.data.end && !strchr(line, '['))
            maps->program.data.end = mapping.range.end;
        return;
    }
    note_program(&maps->program, &mapping);
    note_runtime(maps, &mapping, pending);
    if (mapping.offset == 0 && starts_with(mapping.file, "libstdc++"))
        maps->libstdcxx = mapping.range.start;
    if (mapping.offset == 0 && starts_with(mapping.file, "libtorch_cpu."))
        maps->libtorch = mapping.range.start;
    if (mapping.offset == 0 && starts_with(mapping.file, "libmpi."))
        maps->libmpi = mapping.range.start;
    if (mapping.permissions[2] == 'x')
        note_code(maps, &mapping);
}

void maps_parse(struct maps *maps, FILE *file) {
    *maps = (struct maps){0};
    struct library pending = {.runtime = RUNTIME_NONE};
    char *line = NULL;
    size_t size = 0;
    while (maps->lines++ < MAX_LINES && getline(&line, &size, file) > 0)
        parse_line(maps, line, &pending);
    free(line);
    if (!maps->has_mpi)
        free_code(maps);
}

int maps_read(struct maps *maps, int process) {
    *maps = (struct maps){0};
    int descriptor = openat(process, "maps", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    FILE *file = memory_check(fdopen(descriptor, "r"));
    char buffer[4096]; /* stdio would read /proc 1 KiB at a time */
    setvbuf(file, buffer, _IOFBF, sizeof buffer);
    maps_parse(maps, file);
    fclose(file);
    return 0;
}

void maps_free(struct maps *maps) {
    free_code(maps);
    *maps = (struct maps){0};
}
