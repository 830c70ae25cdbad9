/* The flags that the daemon hands on to a collector. */
#ifndef COLLECTOR_OPTIONS_H
#define COLLECTOR_OPTIONS_H

#include "common/flags.h"

enum { EXIT_USAGE = 2 };

/* Those that every collector gets. */
extern const struct plugin_flag OPTIONS_SHARED[];
extern const size_t OPTIONS_SHARED_COUNT;

/* A plugin's own, after two that it is given: --collector.NAME and --collector.NAME.interval. */
struct plugin_options {
    struct plugin_flag *flags;
    size_t count;
};

enum { OPTION_ENABLED, OPTION_INTERVAL, OPTIONS_GIVEN };

struct plugin_options options_of(const struct plugin *plugin);
void options_free(struct plugin_options *options);

/* Applies --log.level. Logs one line and fails if it is bad. */
bool options_setup_log(const struct flags *flags, const char *part);

/* See PLUGIN_NEEDS_EEPROM. */
bool options_want_eeprom(const struct plugin *plugin, const struct flags *flags);

#endif
