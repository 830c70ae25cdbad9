/* Finds the product's other programs and its plugins, installed or in a build tree. */
#include "common/paths.h"

#include <libgen.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/memory.h"

/* Only a build tree has both of these beside the running program. */
static bool is_build_tree(const char *folder) {
    char *host = memory_format("%s/hca-exporter-collector", folder);
    char *daemon = memory_format("%s/hca-exporter", folder);
    bool found = access(host, X_OK) == 0 && access(daemon, X_OK) == 0;
    free(host);
    free(daemon);
    return found;
}

static char *locate(const char *installed_folder, const char *name) {
    char *self = realpath("/proc/self/exe", NULL);
    const char *folder = self ? dirname(self) : NULL;
    char *path =
        memory_format("%s/%s", folder && is_build_tree(folder) ? folder : installed_folder, name);
    free(self);
    return path;
}

char *paths_program(const char *name) {
    return locate(PKGLIBEXECDIR, name);
}

char *paths_plugins(void) {
    return locate(PKGLIBDIR, "plugins");
}
