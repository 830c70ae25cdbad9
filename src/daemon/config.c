/* What the command line asks for. */
#include "daemon/config.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "collector/launch.h"
#include "common/log.h"
#include "common/memory.h"
#include "daemon/server.h"

enum { DEFAULT_TIMEOUT_SECONDS = 10, TRIAL_SECONDS = 10 };

static const struct plugin_flag FLAGS[] = {
    {"help", PLUGIN_FLAG_SWITCH, .help = "Print this and exit."},
    {"version", PLUGIN_FLAG_SWITCH, .help = "Print the version and exit."},
};

/* Plugins define flags, so their folder is needed before the command line can be read. */
static const char *find_plugin_folder(char *const *words) {
    static const char NAME[] = "--plugin.directory";
    for (; *words; words++) {
        if (strncmp(*words, NAME, strlen(NAME)) != 0)
            continue;
        const char *rest = *words + strlen(NAME);
        if (*rest == '=' || *rest == '\0')
            return *rest ? rest + 1 : words[1];
    }
    return NULL;
}

static bool is_about(const char *word, const struct registered *plugin) {
    static const char PREFIX[] = "--collector.";
    size_t length = strlen(plugin->name);
    return strncmp(word, PREFIX, strlen(PREFIX)) == 0 &&
           strncmp(word + strlen(PREFIX), plugin->name, length) == 0 &&
           strchr(".=", word[strlen(PREFIX) + length]);
}

static void report_fault(const struct registered *plugin) {
    log_error("cannot use the plugin %s: %s", plugin->path, plugin->fault);
}

/* A plugin that cannot be used is fatal only if the command line asks for it. */
static bool define_plugin_flags(struct config *config, char *const *words) {
    for (size_t i = 0; i < config->registry.count; i++) {
        const struct registered *plugin = &config->registry.plugins[i];
        if (!plugin->fault)
            flags_define(config->flags, plugin->options.flags, plugin->options.count);
        for (char *const *word = words; plugin->fault && *word; word++) {
            if (is_about(*word, plugin)) {
                report_fault(plugin);
                return false;
            }
        }
    }
    return true;
}

static bool check_folder(const struct config *config, const char *flag) {
    const char *path = flags_text(config->flags, flag, 0);
    struct stat status;
    errno = ENOTDIR;
    if (!flags_given(config->flags, flag) || (stat(path, &status) == 0 && S_ISDIR(status.st_mode)))
        return true;
    log_error("--%s=%s: %m", flag, path);
    return false;
}

/* The host logs what is wrong with a flag. A crash is left for the supervisor to handle. */
static bool passes_trial(const struct config *config, const struct registered *plugin) {
    char **command = config_command(config, plugin, "try");
    struct buffer output = {0};
    int status = launch_and_wait(command, TRIAL_SECONDS, &output);
    buffer_free(&output);
    config_free_command(command);
    return status < 0 || !WIFEXITED(status) || WEXITSTATUS(status) != EXIT_USAGE;
}

static void warn_of_idle_flags(const struct config *config, const struct registered *plugin) {
    for (size_t i = OPTION_INTERVAL; i < plugin->options.count; i++)
        if (flags_given(config->flags, plugin->options.flags[i].name))
            log_warn("--%s has no effect, as its collector is off; add --%s",
                     plugin->options.flags[i].name, plugin->options.flags[OPTION_ENABLED].name);
}

static bool choose_collectors(struct config *config) {
    const struct registry *registry = &config->registry;
    config->enabled = memory_new(registry->count, sizeof(struct registered *));
    for (size_t i = 0; i < registry->count; i++) {
        const struct registered *plugin = &registry->plugins[i];
        if (plugin->fault)
            continue;
        if (!flags_on(config->flags, plugin->options.flags[OPTION_ENABLED].name)) {
            warn_of_idle_flags(config, plugin);
            continue;
        }
        if (!passes_trial(config, plugin))
            return false;
        config->enabled[config->enabled_count++] = plugin;
    }
    for (size_t i = 0; i < registry->count; i++)
        if (registry->plugins[i].fault)
            report_fault(&registry->plugins[i]);
    return true;
}

int config_load(struct config *config, char *const *words) {
    *config = (struct config){.flags = flags_new()};
    server_define_flags(config->flags);
    flags_define(config->flags, OPTIONS_SHARED, OPTIONS_SHARED_COUNT);
    flags_define(config->flags, &REGISTRY_FOLDER_FLAG, 1);
    flags_define(config->flags, FLAGS, PLUGIN_COUNT(FLAGS));
    if (!registry_load(&config->registry, find_plugin_folder(words)) ||
        !define_plugin_flags(config, words) || !flags_parse(config->flags, words, 0) ||
        !options_setup_log(config->flags, NULL))
        return EXIT_USAGE;

    if (flags_on(config->flags, "help")) {
        puts("Usage: hca-exporter [FLAG]...\n"
             "Serves the health of InfiniBand/RDMA adapters and OpenMP jobs to Prometheus and "
             "SNMP.\n\nFlags:");
        flags_print_help(config->flags, stdout);
        return EXIT_SUCCESS;
    }
    if (flags_on(config->flags, "version")) {
        printf("hca-exporter %s (plugin ABI %d.%d)\n", PACKAGE_VERSION, PLUGIN_ABI_MAJOR,
               PLUGIN_ABI_MINOR);
        return EXIT_SUCCESS;
    }
    config->once = flags_on(config->flags, "once");
    return check_folder(config, "path.sysfs") && check_folder(config, "path.procfs") &&
                   choose_collectors(config)
               ? CONFIG_RUN
               : EXIT_USAGE;
}

void config_free(struct config *config) {
    free(config->enabled);
    flags_free(config->flags);
    registry_free(&config->registry);
}

struct command {
    char **words;
    size_t count, capacity;
};

static void add_word(struct command *command, char *word) {
    command->words =
        memory_grow(command->words, &command->capacity, command->count + 1, sizeof(char *));
    command->words[command->count++] = word;
}

static void add_given(struct command *command, const struct flags *flags,
                      const struct plugin_flag *definitions, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *name = definitions[i].name;
        for (size_t j = 0; flags_given(flags, name) && flags_text(flags, name, j); j++)
            add_word(command, memory_format("--%s=%s", name, flags_text(flags, name, j)));
    }
}

char **config_command(const struct config *config, const struct registered *plugin,
                      const char *mode) {
    struct command command = {0};
    add_word(&command, memory_text(config->registry.host));
    add_word(&command, memory_text(mode));
    add_word(&command, memory_text(plugin->path));
    add_given(&command, config->flags, OPTIONS_SHARED, OPTIONS_SHARED_COUNT);
    add_given(&command, config->flags, plugin->options.flags, plugin->options.count);
    add_word(&command, NULL);
    return command.words;
}

void config_free_command(char **command) {
    for (char **word = command; *word; word++)
        free(*word);
    free(command);
}

unsigned config_timeout_seconds(const struct registered *plugin) {
    return plugin->plugin->timeout_seconds ? plugin->plugin->timeout_seconds
                                           : DEFAULT_TIMEOUT_SECONDS;
}
