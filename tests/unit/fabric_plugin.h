/* The fabric plugin's tables and flags, for the simulated server. */
#ifndef UNIT_FABRIC_PLUGIN_H
#define UNIT_FABRIC_PLUGIN_H

#include "plugins/fabric/catalogue.h"
#include "unit/server.h"

static const struct plugin FABRIC_PLUGIN = {.name = "fabric",
                                            .tables = fabric_tables,
                                            .table_count = TABLE_COUNT,
                                            .flags = fabric_flags,
                                            .flag_count = FABRIC_FLAG_COUNT};

#endif
