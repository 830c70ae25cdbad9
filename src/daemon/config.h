/* What the command line asks for. */
#ifndef DAEMON_CONFIG_H
#define DAEMON_CONFIG_H

#include "collector/registry.h"

struct config {
    struct flags *flags;
    struct registry registry;
    const struct registered **enabled; /* the collectors to run */
    size_t enabled_count;
    bool once;
};

enum { CONFIG_RUN = -1 };

/* Returns CONFIG_RUN, or the status to exit with after --help, --version or one logged line. Free
 * the configuration either way. */
int config_load(struct config *config, char *const *words);
void config_free(struct config *config);

/* The command line of a collector's host in `mode`. */
char **config_command(const struct config *config, const struct registered *plugin,
                      const char *mode);
void config_free_command(char **command);

unsigned config_timeout_seconds(const struct registered *plugin);

#endif
