/* The services that a plugin is given. One process hosts one plugin. */
#ifndef COLLECTOR_HOST_H
#define COLLECTOR_HOST_H

#include <signal.h>

#include "common/flags.h"

/* Returns what to pass to the plugin's open(). */
const struct plugin_host *host_open(const struct plugin *plugin, const struct flags *flags,
                                    bool trial, int eeprom);

/* Those that host_run() waits for. Every thread must have them blocked. */
sigset_t host_signals(void);

/* Collects until SIGTERM or SIGINT, or once for --once. */
void host_run(void *state, uint32_t fingerprint);

#endif
