/* The fabric plugin's tables, with the one flag that they name, for the simulated server. */
#ifndef UNIT_FABRIC_PLUGIN_H
#define UNIT_FABRIC_PLUGIN_H

#include "plugins/fabric/catalogue.h"
#include "unit/server.h"

static const struct plugin_flag FABRIC_FLAGS[] = {
    {"collector.fabric.persistence", PLUGIN_FLAG_NUMBER, .fallback = "1"}};

static const struct plugin FABRIC_PLUGIN = {.name = "fabric",
                                            .tables = fabric_tables,
                                            .table_count = TABLE_COUNT,
                                            .flags = FABRIC_FLAGS,
                                            .flag_count = PLUGIN_COUNT(FABRIC_FLAGS)};

#endif
