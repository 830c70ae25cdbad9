/* hca-exporter-collector: the only program that loads a plugin. The daemon and hcactl run it.
 *
 *   describe FILE        writes the plugin's declarations, or why it cannot be loaded
 *   try FILE FLAG...     opens and closes the plugin, to check its flags
 *   run FILE FLAG...     collects
 *
 * It writes to descriptor 3, so a plugin that prints spoils nothing. */
#include <dlfcn.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "collector/description.h"
#include "collector/host.h"
#include "collector/launch.h"
#include "collector/options.h"
#include "collector/record.h"
#include "collector/sandbox.h"
#include "common/log.h"
#include "common/paths.h"
#include "common/signals.h"
#include "common/text.h"

/* On failure, `out` says why. */
static const struct plugin *load(const char *path, struct buffer *out) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const struct plugin *plugin = library ? dlsym(library, "hca_exporter_plugin") : NULL;
    if (!plugin)
        buffer_format(out, "%s", library ? "it does not define hca_exporter_plugin" : dlerror());
    else if (plugin->abi_major != PLUGIN_ABI_MAJOR || plugin->abi_minor > PLUGIN_ABI_MINOR)
        buffer_format(out,
                      "it was built for plugin ABI %u.%u, and this daemon has %d.%d; rebuild it",
                      plugin->abi_major, plugin->abi_minor, PLUGIN_ABI_MAJOR, PLUGIN_ABI_MINOR);
    else if (!plugin->name || !plugin->open || !plugin->collect)
        buffer_add(out, "it lacks a name, open() or collect()");
    else
        return plugin;
    return NULL;
}

/* Plugins keep files open to read them cheaply, within this limit. */
static void raise_descriptor_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* Call it before entering the sandbox, which takes CAP_NET_ADMIN from this process. The reader
 * keeps it. */
static int start_eeprom_reader(void) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        log_error("cannot start hca-exporter-eeprom: %m");
        return -1;
    }
    char *words[] = {paths_program("hca-exporter-eeprom"), NULL};
    launch_start(words, ends[1]); /* if that fails, the socket is found closed */
    free(words[0]);
    close(ends[1]);
    return ends[0];
}

static int open_and_run(const struct plugin *plugin, const struct flags *flags, bool trial,
                        uint32_t fingerprint) {
    raise_descriptor_limit();
    int eeprom = !trial && options_want_eeprom(plugin, flags) ? start_eeprom_reader() : -1;
    if (!sandbox_enter(plugin->needs))
        return EXIT_FAILURE;
    /* A trial logs errors only. If it passes, the real start would log everything else again. */
    if (trial)
        log_setup("hca-exporter", plugin->name, PLUGIN_ERROR);
    void *state = plugin->open(host_open(plugin, flags, trial, eeprom));
    if (!state)
        return EXIT_USAGE;
    malloc_trim(0); /* what building the sandbox's filter took */
    if (!trial)
        host_run(state, fingerprint);
    if (plugin->close)
        plugin->close(state);
    return EXIT_SUCCESS;
}

static int host_plugin(const struct plugin *plugin, char **words, bool trial,
                       uint32_t fingerprint) {
    /* Never freed: a reader that the plugin left behind may still ask for a flag. */
    static struct plugin_options options;
    static struct flags *flags;
    options = options_of(plugin);
    flags = flags_new();
    flags_define(flags, OPTIONS_SHARED, OPTIONS_SHARED_COUNT);
    flags_define(flags, options.flags, options.count);
    if (!flags_parse(flags, words, 0) || !options_setup_log(flags, plugin->name))
        return EXIT_USAGE;
    return open_and_run(plugin, flags, trial, fingerprint);
}

int main(int count, char **words) {
    const char *mode = count >= 3 ? words[1] : "";
    if (strcmp(mode, "describe") != 0 && strcmp(mode, "try") != 0 && strcmp(mode, "run") != 0) {
        log_error("hca-exporter runs this program; it is not for use by hand");
        return EXIT_USAGE;
    }
    sigset_t signals = signals_stop_or_reload();
    sigprocmask(SIG_SETMASK, &signals, NULL);
    log_never_wait();

    struct buffer description = {0};
    const struct plugin *plugin = load(words[2], &description);
    if (plugin)
        description_write(&description, plugin);
    uint32_t fingerprint = text_hash(description.data, description.length);
    bool described = strcmp(mode, "describe") == 0 &&
                     write(RECORD_SOCKET, description.data, description.length) > 0;
    if (!plugin && !described)
        log_error("%s: %s", words[2], buffer_text(&description));
    buffer_free(&description);
    if (!plugin || strcmp(mode, "describe") == 0)
        return plugin && described ? EXIT_SUCCESS : EXIT_FAILURE;
    return host_plugin(plugin, words + 3, strcmp(mode, "try") == 0, fingerprint);
}
