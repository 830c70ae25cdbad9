/* The services that a plugin is given. One process hosts one plugin. */
#ifndef COLLECTOR_HOST_H
#define COLLECTOR_HOST_H

#include "common/flags.h"

/* Returns what to pass to the plugin's open(). */
const struct plugin_host *host_open(const struct plugin *plugin, const struct flags *flags,
                                    bool trial, int eeprom);

/* Collects until SIGTERM or SIGINT, or once for --once. Every thread must have
 * signals_stop_or_reload() blocked. */
void host_run(void *state, uint32_t fingerprint);

#endif
