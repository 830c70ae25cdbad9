/* Finds the OpenMP runtimes among a process's mappings. */
#include "plugins/openmp/maps.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

enum { MAX_LINES = 1 << 18 };

const char *const runtime_names[RUNTIME_COUNT] = {
    [RUNTIME_LIBGOMP] = "libgomp",
    [RUNTIME_LIBOMP] = "libomp",
    [RUNTIME_LIBIOMP5] = "libiomp5",
};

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

/* A line starts "START-END rwxp OFFSET". A library counts once its code is mapped, which it is not
 * in a linker that only reads the file. */
static void parse_line(struct maps *maps, const char *line, struct library *pending) {
    const char *slash = strrchr(line, '/');
    enum runtime runtime = slash ? runtime_of(slash + 1) : RUNTIME_COUNT;
    const char *permissions = runtime < RUNTIME_COUNT ? strchr(line, ' ') : NULL;
    if (!permissions || strnlen(permissions, 6) < 6)
        return;
    if (strtoull(permissions + 6, NULL, 16) == 0)
        *pending = (struct library){runtime, strtoull(line, NULL, 16)};
    if (permissions[3] == 'x' && pending->runtime == runtime) {
        maps->libraries[maps->count++] = *pending;
        pending->runtime = RUNTIME_COUNT;
    }
}

void maps_parse(struct maps *maps, FILE *file) {
    *maps = (struct maps){0};
    struct library pending = {.runtime = RUNTIME_COUNT};
    char *line = NULL;
    size_t size = 0;
    while (maps->count < MAX_LIBRARIES && maps->lines++ < MAX_LINES &&
           getline(&line, &size, file) > 0)
        parse_line(maps, line, &pending);
    free(line);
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
