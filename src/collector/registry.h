/* The plugins in a folder, as the host describes them. */
#ifndef COLLECTOR_REGISTRY_H
#define COLLECTOR_REGISTRY_H

#include "collector/options.h"
#include "common/buffer.h"
#include "core/catalogue.h"

struct registered {
    char *name, *path;
    char *fault; /* why it cannot be used; the rest is then unset */
    struct catalogue *catalogue;
    struct plugin_options options;
    uint32_t fingerprint;

    struct plugin *plugin;
    struct buffer description;
};

struct registry {
    char *host;            /* the path of hca-exporter-collector */
    struct catalogue *own; /* the exporter's own tables */
    struct registered *plugins;
    size_t count;
};

/* --plugin.directory. */
extern const struct plugin_flag REGISTRY_FOLDER_FLAG;

/* NULL means the installed folder. Logs one line and fails if the folder cannot be read. Call from
 * a program that has one thread, and free the registry either way. */
bool registry_load(struct registry *registry, const char *folder);
void registry_free(struct registry *registry);

#endif
