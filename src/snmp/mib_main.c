/* `hcactl mib`: prints the MIB of the plugins in a folder. */
#include <stdlib.h>

#include "collector/registry.h"
#include "common/log.h"
#include "common/memory.h"
#include "snmp/mib.h"

enum { EXIT_TROUBLE = 2 };

static const struct plugin_flag FLAGS[] = {
    {"help", PLUGIN_FLAG_SWITCH, .help = "Print this and exit."},
};

static bool print_registry(const struct registry *registry, const struct object_id *root) {
    const struct catalogue **catalogues =
        memory_new(1 + registry->count, sizeof(struct catalogue *));
    size_t count = 0;
    catalogues[count++] = registry->own;
    for (size_t i = 0; i < registry->count; i++) {
        const struct registered *plugin = &registry->plugins[i];
        if (plugin->fault)
            log_error("the plugin %s is left out of the MIB: %s", plugin->path, plugin->fault);
        else
            catalogues[count++] = plugin->catalogue;
    }
    bool whole = mib_print(catalogues, count, root, stdout) && count == 1 + registry->count;
    free(catalogues);
    return whole;
}

static bool run(const struct flags *flags) {
    if (flags_on(flags, "help")) {
        puts("Usage: hcactl mib [FLAG]...\n"
             "Prints HCA-EXPORTER-MIB with the objects of every installed plugin.\n\nFlags:");
        flags_print_help(flags, stdout);
        return true;
    }
    struct object_id root;
    if (!oid_root_of(flags, &root))
        return false;
    struct registry registry;
    bool printed = registry_load(&registry, flags_text(flags, "plugin.directory", 0)) &&
                   print_registry(&registry, &root);
    registry_free(&registry);
    return printed;
}

int main(int count, char **words) {
    log_setup("hcactl", NULL, PLUGIN_INFO);
    struct flags *flags = flags_new();
    flags_define(flags, &OID_ROOT_FLAG, 1);
    flags_define(flags, &REGISTRY_FOLDER_FLAG, 1);
    flags_define(flags, FLAGS, PLUGIN_COUNT(FLAGS));
    bool done = flags_parse(flags, words + (count > 0), 0) && run(flags);
    flags_free(flags);
    return log_flush_stdout("the MIB") && done ? EXIT_SUCCESS : EXIT_TROUBLE;
}
