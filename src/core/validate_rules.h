/* Refuses rules, holds and options that could not be followed. Each returns NULL, or the fault. */
#ifndef CORE_VALIDATE_RULES_H
#define CORE_VALIDATE_RULES_H

#include "plugin.h"

const char *validate_judging(const struct plugin *plugin, size_t table,
                             const struct plugin_column *column);
const char *validate_loss(const struct plugin *plugin, const struct plugin_table *table);

#endif
