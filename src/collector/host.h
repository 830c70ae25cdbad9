/* The services that a plugin is given. One process hosts one plugin. */
#ifndef COLLECTOR_HOST_H
#define COLLECTOR_HOST_H

#include "common/flags.h"

/* Returns what to pass to the plugin's open(). */
const struct plugin_host *host_open(const struct plugin *plugin, const struct flags *flags,
                                    bool trial);

/* Collects until SIGTERM or SIGINT, which every thread must have blocked, or once for --once. */
void host_run(void *state, uint32_t fingerprint);

#endif
