/* A plugin that does what a file says, for testing the daemon. tests/e2e/scripted.py writes it.
 * Each line is a row, "NAME|PORT|COUNT|LEVEL|ALARM|TEXT" with "-" for absent, or a word: "keep",
 * "crash", "hang" or "garbage". */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugin.h"

enum { COUNT, LEVEL, ALARM, TEXT, STALE, COLUMN_COUNT, RECORD_SOCKET = 3 };

static const struct plugin_column COLUMNS[] = {
    [COUNT] = {"count", PLUGIN_COUNTER,
               .value = {"scripted_events_total", "Events, counted in 32 bits.", .snmp_column = 20,
                         .snmp_name = "Events"},
               .rate = {"scripted_events_per_second", "Their rate.", .snmp_column = 21,
                        .snmp_name = "EventRate", .snmp_scale = 1000},
               .peak = {"scripted_peak_events_per_second", "Their peak.", .snmp_column = 22,
                        .snmp_name = "EventPeak", .snmp_scale = 1000},
               .overflow = {"scripted_overflowed", "1 while they are stuck.", .snmp_column = 23,
                            .snmp_name = "Overflowed"}},
    [LEVEL] = {"level", PLUGIN_GAUGE,
               .value = {"scripted_level", "A gauge.", .snmp_column = 24, .snmp_name = "Level",
                         .snmp_scale = 10, .snmp_signed = true}},
    [ALARM] = {"alarm", PLUGIN_CONDITION, "The script says so.", .severity = PLUGIN_CRITICAL,
               .advice = "Change the script.",
               .value = {"scripted_condition", "Verdicts.", "condition=\"alarm\"",
                         .snmp_column = 25, .snmp_name = "Alarm"}},
    [TEXT] = {"text", PLUGIN_TEXT,
              .value = {"scripted_info", "A text.", .snmp_column = 26, .snmp_name = "Text"}},
    [STALE] = {"stale", PLUGIN_CONDITION, "The row is stale.", PLUGIN_RAISED_WHEN_STALE,
               .severity = PLUGIN_WARNING, .advice = "Sample it.",
               .value = {"scripted_condition", .labels = "condition=\"stale\"", .snmp_column = 27,
                         .snmp_name = "Stale"}},
};

static const struct plugin_table TABLES[] = {
    {"row", "What the script says.", "scriptedRow", 1, .max_rows = 30000, .history = true,
     .keys = {{"name", "Name", "A text."}, {"port", "Port", "A number.", .numeric = true}},
     .columns = COLUMNS, .column_count = COLUMN_COUNT},
};

static const struct plugin_flag FLAGS[] = {{"collector.scripted.file", .help = "The script."}};

static void *scripted_open(const struct plugin_host *host) {
    const char *path = host->flag(FLAGS[0].name, 0);
    if (path && access(path, R_OK) == 0)
        return (void *)host;
    host->log(PLUGIN_ERROR, "--collector.scripted.file=%s: cannot be read", path ? path : "");
    return NULL;
}

static void submit_row(const struct plugin_host *host, char *line) {
    struct plugin_value values[COLUMN_COUNT] = {0};
    struct plugin_sample sample = {.values = values};
    sample.keys[0] = strsep(&line, "|");
    sample.keys[1] = strsep(&line, "|");
    for (int column = COUNT; column <= TEXT && line; column++) {
        const char *field = strsep(&line, "|");
        if (strcmp(field, "-") == 0)
            continue;
        values[column] = column == COUNT  ? plugin_reading(strtoull(field, NULL, 10),
                                                           (struct plugin_format){.bits = 32})
                         : column == TEXT ? plugin_text(field)
                                          : plugin_number(strtod(field, NULL));
    }
    host->submit(&sample);
}

static void send_garbage(void) {
    static unsigned seed = 1;
    char bytes[200];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)rand_r(&seed);
    bytes[0] = (char)(bytes[0] | 0x40); /* by chance, it could be a record */
    if (write(RECORD_SOCKET, bytes, sizeof bytes) < 0)
        abort();
}

static void obey(const struct plugin_host *host, char *line) {
    line[strcspn(line, "\n")] = '\0';
    if (strcmp(line, "keep") == 0)
        host->keep(0, NULL, 0);
    else if (strcmp(line, "crash") == 0)
        raise(SIGKILL);
    else if (strcmp(line, "garbage") == 0)
        send_garbage();
    else if (strcmp(line, "hang") != 0)
        submit_row(host, line);
    else
        for (;;)
            pause();
}

static uint64_t scripted_collect(void *state) {
    const struct plugin_host *host = state;
    FILE *file = fopen(host->flag(FLAGS[0].name, 0), "r");
    if (!file)
        return 0;
    for (char line[2048]; fgets(line, sizeof line, file);)
        obey(host, line);
    fclose(file);
    host->sweep(0);
    return 0;
}

const struct plugin hca_exporter_plugin = {
    PLUGIN_ABI,
    .name = "scripted",
    .help = "Do what a file says.",
    .snmp_arc = 999,
    .enabled = true,
    .interval = "100ms",
    .timeout_seconds = 3,
    .tables = TABLES,
    .table_count = PLUGIN_COUNT(TABLES),
    .flags = FLAGS,
    .flag_count = PLUGIN_COUNT(FLAGS),
    .open = scripted_open,
    .collect = scripted_collect,
};
