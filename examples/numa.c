/* A plugin for hca-exporter: the pages that each NUMA node gave to processes on another node. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <hca-exporter/plugin.h>

enum { MAX_NODES = 64 };

static const struct plugin_rule RULES[] = {{
    .kind = PLUGIN_GAINS,
    .columns = "remote_pages",
    .limit = "1000000",
    .window = "10m",
    .noun = "remote pages",
}};

static const struct plugin_column COLUMNS[] = {
    {
        .name = "remote_pages",
        .type = PLUGIN_COUNTER,
        .value = {.metric = "numa_remote_pages_total",
                  .help = "Pages given to processes on another node.",
                  .snmp_column = 20,
                  .snmp_name = "RemotePages"},
        .rate = {.metric = "numa_remote_pages_per_second",
                 .help = "The mean rate of pages given to processes on another node.",
                 .snmp_column = 21,
                 .snmp_name = "RemotePageRate",
                 .snmp_units = "pages per second"},
    },
    {
        .name = "misplaced",
        .type = PLUGIN_CONDITION,
        .severity = PLUGIN_NOTICE,
        .meaning = "much memory is placed away from the CPUs that use it",
        .advice = "Bind the job's processes with numactl.",
        .value = {.metric = "numa_condition",
                  .labels = "condition=\"misplaced\"",
                  .help = "1 while the condition is raised.",
                  .snmp_column = 22,
                  .snmp_name = "Misplaced"},
        .rules = RULES,
        .rule_count = PLUGIN_COUNT(RULES),
    }};

static const struct plugin_table TABLES[] = {{
    .name = "node",
    .help = "The NUMA nodes.",
    .snmp_name = "numaNode",
    .snmp_arc = 1,
    .keys = {{.label = "node", .snmp_name = "Number", .help = "Its number.", .numeric = true}},
    .columns = COLUMNS,
    .column_count = PLUGIN_COUNT(COLUMNS),
}};

static void *numa_open(const struct plugin_host *host) {
    return (void *)host; /* all the state that this plugin needs */
}

static struct plugin_value read_remote_pages(FILE *file) {
    static const char NAME[] = "other_node ";
    char line[128];
    while (fgets(line, sizeof line, file))
        if (strncmp(line, NAME, strlen(NAME)) == 0)
            return plugin_reading(strtoull(line + strlen(NAME), NULL, 10),
                                  (struct plugin_format){.bits = 64});
    return (struct plugin_value){.kind = PLUGIN_VALUE_ABSENT};
}

static uint64_t numa_collect(void *state) {
    const struct plugin_host *host = state;
    for (int node = 0; node < MAX_NODES; node++) {
        char key[16];
        char path[4096];
        snprintf(key, sizeof key, "%d", node);
        snprintf(path, sizeof path, "%s/devices/system/node/node%s/numastat", host->sysfs, key);
        FILE *file = fopen(path, "r");
        if (!file)
            continue;
        uint64_t began = host->now();
        struct plugin_value row[PLUGIN_COUNT(COLUMNS)] = {read_remote_pages(file)};
        fclose(file);
        host->submit(&(struct plugin_sample){.keys = {key}, .values = row, .began = began});
    }
    host->sweep(0);
    return 0;
}

const struct plugin hca_exporter_plugin = {
    PLUGIN_ABI,
    .name = "numa",
    .help = "Count memory placed on the wrong NUMA node.",
    .snmp_arc = 100,
    .enabled = true,
    .tables = TABLES,
    .table_count = PLUGIN_COUNT(TABLES),
    .open = numa_open,
    .collect = numa_collect,
};
