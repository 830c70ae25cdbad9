/* Finds which .ibnl file defines each type of system. The first folder that has it wins. */
#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "common/paths.h"
#include "topology/ibnl.h"

static const char suffix[] = ".ibnl";

/* Where Debian, Red Hat and NVIDIA install IBDM's own definitions. */
static const char ibdm_folders[] = "/usr/{lib/*-linux-*,lib,lib64,share}/ibdm*/ibnl";

static void add_type(struct ibnl_library *library, const char *type, struct ibnl_file *file) {
    index_add(&library->files, 0, arena_text(library->arena, type), file);
}

/* A file that names no type goes by its own name, so that a plan that needs it hears why not. */
static void add_file(struct ibnl_library *library, const char *folder, const char *name) {
    struct ibnl_file *file = arena_allocate(library->arena, 1, sizeof *file);
    size_t size = strlen(folder) + strlen(name) + 2;
    char *path = arena_allocate(library->arena, size, 1);
    stpcpy(stpcpy(stpcpy(path, folder), "/"), name);
    file->path = path;
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return;

    char *error = NULL;
    char *names[IBNL_MAX_NAMES];
    size_t count = 0;
    struct source source;
    source_open(&source, path, &error);
    source_rewind(&source);
    for (char *line; count == 0 && (line = source_next(&source));)
        count = ibnl_top_names(line, names, IBNL_MAX_NAMES);
    for (size_t i = 0; i < count && i < IBNL_MAX_NAMES; i++)
        add_type(library, names[i], file);
    if (count == 0)
        add_type(library,
                 arena_format(library->arena, "%.*s", (int)(strlen(name) - strlen(suffix)), name),
                 file);
    source_close(&source);
    free(error);
}

static int is_definition(const struct dirent *entry) {
    const char *dot = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && dot && strcasecmp(dot, suffix) == 0;
}

static bool add_folder(struct ibnl_library *library, const char *folder) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_definition, alphasort);
    if (count < 0)
        return false;
    for (int i = 0; i < count; i++) {
        add_file(library, folder, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    library->folders = arena_format(library->arena, "%s%s%s", library->folders,
                                    *library->folders ? ", " : "", folder);
    return true;
}

/* With `error`, every folder must be there. */
static bool add_path(struct ibnl_library *library, const char *path, char **error) {
    char *copy = memory_text(path ? path : "");
    bool ok = true;
    for (char *rest = copy, *folder; ok && (folder = strsep(&rest, ":"));)
        if (*folder && !add_folder(library, folder) && error)
            ok = source_fail(&(struct source){.path = folder, .error = error},
                             "cannot read this folder of .ibnl files: %s", strerror(errno));
    free(copy);
    return ok;
}

static void add_installed(struct ibnl_library *library) {
    char *plugins = paths_plugins();
    char *own = memory_format("%s/ibnl", dirname(plugins));
    add_folder(library, own);
    free(own);
    free(plugins);

    glob_t found = {0};
    if (glob(ibdm_folders, GLOB_BRACE, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            add_folder(library, found.gl_pathv[i]);
    globfree(&found);
}

bool ibnl_open(struct ibnl_library *library, const char *path, char **error) {
    *library = (struct ibnl_library){.arena = arena_new(), .folders = ""};
    if (!add_path(library, path, error))
        return false;
    add_path(library, getenv("IBDM_IBNL_PATH"), NULL);
    return true;
}

struct ibnl_file *ibnl_find(struct ibnl_library *library, const char *type) {
    if (!library->complete && !index_get(&library->files, 0, type)) {
        library->complete = true;
        add_installed(library);
    }
    return index_get(&library->files, 0, type);
}

void ibnl_close(struct ibnl_library *library) {
    index_free(&library->files);
    index_free(&library->boards);
    index_free(&library->parts);
    arena_free(library->arena);
}
