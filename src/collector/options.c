/* The flags that the daemon hands on to a collector. */
#include "collector/options.h"

#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "common/memory.h"

const struct plugin_flag OPTIONS_SHARED[] = {
    {"path.sysfs", .fallback = "/sys", .help = "Where sysfs is mounted.", .placeholder = "DIR"},
    {"path.procfs", .fallback = "/proc", .help = "Where procfs is mounted.", .placeholder = "DIR"},
    {"once", PLUGIN_FLAG_SWITCH,
     .help = "Print one sample and exit: no rates, timed conditions, listener or state."},
    {"log.level", .fallback = "info", .help = "debug, info, warn or error.",
     .placeholder = "LEVEL"},
};
const size_t OPTIONS_SHARED_COUNT = PLUGIN_COUNT(OPTIONS_SHARED);

struct plugin_options options_of(const struct plugin *plugin) {
    struct plugin_options options = {.count = OPTIONS_GIVEN + plugin->flag_count};
    options.flags = memory_new(options.count, sizeof *options.flags);
    options.flags[OPTION_ENABLED] = (struct plugin_flag){
        .name = memory_format("collector.%s", plugin->name),
        .type = PLUGIN_FLAG_SWITCH,
        .fallback = plugin->enabled ? "true" : "false",
        .help = plugin->help,
    };
    options.flags[OPTION_INTERVAL] = (struct plugin_flag){
        .name = memory_format("collector.%s.interval", plugin->name),
        .type = PLUGIN_FLAG_DURATION,
        .fallback = plugin->interval ? plugin->interval : "1s",
        .help = "The time between this collector's rounds.",
        .minimum = 0.01,
    };
    for (size_t i = 0; i < plugin->flag_count; i++)
        options.flags[OPTIONS_GIVEN + i] = plugin->flags[i];
    return options;
}

void options_free(struct plugin_options *options) {
    for (size_t i = 0; i < OPTIONS_GIVEN && i < options->count; i++)
        free((void *)options->flags[i].name);
    free(options->flags);
}

bool options_setup_log(const struct flags *flags, const char *part) {
    const char *name = flags_text(flags, "log.level", 0);
    enum plugin_level level = PLUGIN_INFO;
    bool known = log_parse_level(name, &level);
    log_setup("hca-exporter", part, level);
    if (!known)
        log_error("--log.level=%s: expected debug, info, warn or error", name);
    return known;
}

bool options_want_eeprom(const struct plugin *plugin, const struct flags *flags) {
    char *name = memory_format("collector.%s.eeprom", plugin->name);
    bool wanted = false;
    for (size_t i = 0; plugin->needs & PLUGIN_NEEDS_EEPROM && i < plugin->flag_count; i++)
        wanted |= strcmp(plugin->flags[i].name, name) == 0 && flags_on(flags, name);
    free(name);
    return wanted;
}
