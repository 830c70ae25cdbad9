/* The plugins in a folder, as the host describes them. */
#include "collector/registry.h"

#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/description.h"
#include "collector/launch.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/paths.h"
#include "common/text.h"
#include "core/self.h"
#include "core/validate.h"

enum { DESCRIBE_SECONDS = 10, MAX_PLUGINS = 64 };

#define SUFFIX ".so"

const struct plugin_flag REGISTRY_FOLDER_FLAG = {
    "plugin.directory", .help = "Where the plugins are, if not where they were installed.",
    .placeholder = "DIR"};

static int is_plugin(const struct dirent *entry) {
    const char *dot = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && dot && strcmp(dot, SUFFIX) == 0;
}

/* Returns the fault, if any. */
static char *describe(const struct registry *registry, struct registered *item) {
    struct buffer *bytes = &item->description;
    int status = launch_and_wait((char *[]){registry->host, "describe", item->path, NULL},
                                 DESCRIBE_SECONDS, bytes);
    if (status != 0)
        return memory_text(status > 0 && WIFEXITED(status) && bytes->length
                               ? buffer_text(bytes)
                               : "it crashed or hung while loading");
    item->fingerprint = text_hash(bytes->data, bytes->length);
    item->plugin = description_read(buffer_text(bytes), bytes->length);
    if (!item->plugin)
        return memory_text("it declares more tables, columns or flags than the ABI allows");
    char *fault = validate_plugin(item->plugin);
    if (fault)
        return fault;
    if (strcmp(item->plugin->name, item->name) != 0)
        return memory_format("the file must be called %s" SUFFIX, item->plugin->name);
    if (item->plugin->interval && !(flags_parse_duration(item->plugin->interval) > 0))
        return memory_text("its interval is not a duration");
    item->catalogue = catalogue_new(item->plugin);
    item->options = options_of(item->plugin);
    return NULL;
}

/* By SNMP arc, so that a site's plugin that clashes with a shipped one is the one refused. */
static int compare_plugins(const void *left, const void *right) {
    const struct registered *items[] = {left, right};
    unsigned arcs[2];
    for (size_t i = 0; i < 2; i++)
        arcs[i] = (items[i]->plugin ? items[i]->plugin->snmp_arc : 0) - 1; /* none goes last */
    return arcs[0] != arcs[1] ? (arcs[0] < arcs[1] ? -1 : 1)
                              : strcmp(items[0]->name, items[1]->name);
}

static void refuse_clashes(struct registry *registry) {
    qsort(registry->plugins, registry->count, sizeof *registry->plugins, compare_plugins);
    for (size_t i = 0; i < registry->count; i++) {
        struct registered *item = &registry->plugins[i];
        if (!item->fault)
            item->fault = validate_together(item->catalogue, registry->own);
        for (size_t j = 0; !item->fault && j < i; j++)
            if (!registry->plugins[j].fault)
                item->fault = validate_together(item->catalogue, registry->plugins[j].catalogue);
    }
}

static bool load_folder(struct registry *registry, const char *folder) {
    struct dirent **files = NULL;
    int count = scandir(folder, &files, is_plugin, alphasort);
    if (count < 0) {
        log_error("--plugin.directory=%s: %m", folder);
        return false;
    }
    registry->plugins = memory_new((size_t)count, sizeof *registry->plugins);
    for (int i = 0; i < count; i++) {
        struct registered *item = &registry->plugins[registry->count++];
        const char *file = files[i]->d_name;
        item->name = memory_format("%.*s", (int)(strlen(file) - strlen(SUFFIX)), file);
        item->path = memory_format("%s/%s", folder, file);
        item->fault = i < MAX_PLUGINS ? describe(registry, item)
                                      : memory_text("a folder holds 64 plugins at most");
        free(files[i]);
    }
    free(files);
    refuse_clashes(registry);
    return true;
}

bool registry_load(struct registry *registry, const char *folder) {
    *registry = (struct registry){.host = paths_program("hca-exporter-collector"),
                                  .own = catalogue_new(&self_plugin)};
    if (access(registry->host, X_OK) != 0) {
        log_error("%s: %m; the installation is incomplete", registry->host);
        return false;
    }
    char *installed = paths_plugins();
    bool loaded = load_folder(registry, folder ? folder : installed);
    free(installed);
    return loaded;
}

void registry_free(struct registry *registry) {
    for (size_t i = 0; i < registry->count; i++) {
        struct registered *item = &registry->plugins[i];
        if (item->catalogue)
            catalogue_free(item->catalogue);
        options_free(&item->options);
        description_free(item->plugin);
        buffer_free(&item->description);
        free(item->name);
        free(item->path);
        free(item->fault);
    }
    free(registry->plugins);
    catalogue_free(registry->own);
    free(registry->host);
}
