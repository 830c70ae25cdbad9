/* The tables in which the exporter describes itself. */
#include "core/self.h"

static const struct plugin_column PROCESS[] = {
    [SELF_PROCESS_VERSION] = {"version", PLUGIN_TEXT, .meaning = "The exporter's version.",
                              .value = {"hca_exporter_build_info",
                                        "The exporter's version and its plugin ABI; always 1.",
                                        .snmp_column = 20, .snmp_name = "Version"}},
    [SELF_PROCESS_ABI] = {"plugin_abi", PLUGIN_TEXT, .meaning = "The version of the plugin ABI.",
                          .value = {"hca_exporter_build_info", .snmp_column = 21,
                                    .snmp_name = "PluginAbi"}},
    [SELF_PROCESS_CPU] = {"cpu", PLUGIN_COUNTER, .decimals = 6,
                          .value = {"process_cpu_seconds_total",
                                    "CPU time of the server process, without the collectors.",
                                    .snmp_column = 22, .snmp_name = "CpuTime",
                                    .snmp_units = "microseconds"}},
    [SELF_PROCESS_RESIDENT] = {"resident", PLUGIN_GAUGE,
                               .value = {"process_resident_memory_bytes",
                                         "Resident memory of the server process.",
                                         .snmp_column = 23, .snmp_name = "ResidentMemory",
                                         .snmp_units = "KiB", .snmp_scale = 1.0 / 1024}},
    [SELF_PROCESS_VIRTUAL] = {"virtual", PLUGIN_GAUGE,
                              .value = {"process_virtual_memory_bytes",
                                        .help = "Virtual memory of the server process."}},
    [SELF_PROCESS_OPEN_FDS] = {"open_fds", PLUGIN_GAUGE,
                               .value = {"process_open_fds",
                                         .help =
                                             "File descriptors that the server process has open."}},
    [SELF_PROCESS_MAX_FDS] = {"max_fds", PLUGIN_GAUGE,
                              .value = {"process_max_fds",
                                        .help =
                                            "File descriptors that the server process may open."}},
    [SELF_PROCESS_START] = {"start", PLUGIN_GAUGE,
                            .value = {"process_start_time_seconds",
                                      "When the server process started, since the Unix epoch.",
                                      .snmp_column = 24, .snmp_name = "StartTime",
                                      .snmp_units = "seconds"}},
};

static const struct plugin_column COLLECTOR[] = {
    [SELF_COLLECTOR_UP] = {"up", PLUGIN_GAUGE,
                           .value = {"hca_exporter_collector_up",
                                     "1 if the collector is running and reports on time, else 0. "
                                     "Absent until it first reports or fails.",
                                     .snmp_column = 20, .snmp_name = "Up"}},
    [SELF_COLLECTOR_RESTARTS] = {"restarts", PLUGIN_COUNTER,
                                 .value = {"hca_exporter_collector_restarts_total",
                                           "Times that the collector was started again.",
                                           .snmp_column = 21, .snmp_name = "Restarts"}},
    [SELF_COLLECTOR_DURATION] = {"duration", PLUGIN_GAUGE,
                                 .value = {"hca_exporter_collector_duration_seconds",
                                           "How long the collector's latest round took.",
                                           .snmp_column = 22, .snmp_name = "Duration",
                                           .snmp_units = "microseconds", .snmp_scale = 1e6}},
    [SELF_COLLECTOR_CPU] = {"cpu", PLUGIN_COUNTER, .decimals = 6,
                            .value = {"hca_exporter_collector_cpu_seconds_total",
                                      "CPU time of the collector's process.", .snmp_column = 23,
                                      .snmp_name = "CpuTime", .snmp_units = "microseconds"}},
    [SELF_COLLECTOR_BAD_RECORDS] = {"bad_records", PLUGIN_COUNTER,
                                    .value = {"hca_exporter_collector_bad_records_total",
                                              "Malformed records from the collector, dropped.",
                                              .snmp_column = 24, .snmp_name = "BadRecords"}},
    [SELF_COLLECTOR_DOWN] =
        {"collector_down", PLUGIN_CONDITION, .severity = PLUGIN_WARNING, .hold = "3s",
         .meaning = "The collector has not reported for 3 s after it ended or "
                    "hung, so what it watches is unknown.",
         .advice = "Read the exporter's log. It restarts the collector itself.",
         .value = {"hca_exporter_condition", "1 while the exporter has this condition, else 0.",
                   "condition=\"collector_down\"", .snmp_column = 25, .snmp_name = "Down"}},
};

static const struct plugin_column TABLE[] = {
    [SELF_TABLE_ROWS] = {"rows", PLUGIN_GAUGE,
                         .value = {.help = "Rows in the table.",
                                   .snmp_column = 20,
                                   .snmp_name = "Rows"}},
    [SELF_TABLE_REFUSED] = {"refused", PLUGIN_COUNTER,
                            .value = {"hca_exporter_refused_samples_total",
                                      "Samples dropped because their table was full. Absent while "
                                      "zero.",
                                      .hide_zero = true, .snmp_column = 21,
                                      .snmp_name = "RefusedSamples"}},
};

static const struct plugin_column RAISED[] = {
    [SELF_RAISED_SEVERITY] = {"severity", PLUGIN_GAUGE,
                              .value = {.help = "1 is a notice, 2 a warning and 3 critical.",
                                        .snmp_column = 20,
                                        .snmp_name = "Severity"}},
    [SELF_RAISED_MEANING] = {"meaning", PLUGIN_TEXT,
                             .value = {.help = "What is wrong.",
                                       .snmp_column = 21,
                                       .snmp_name = "Meaning"}},
    [SELF_RAISED_ADVICE] = {"advice", PLUGIN_TEXT,
                            .value = {.help = "What to try first.",
                                      .snmp_column = 22,
                                      .snmp_name = "Advice"}},
    [SELF_RAISED_EVIDENCE] = {"evidence", PLUGIN_TEXT,
                              .value = {.help = "What shows it, with the numbers.",
                                        .snmp_column = 23,
                                        .snmp_name = "Evidence"}},
    [SELF_RAISED_SINCE] = {"since", PLUGIN_GAUGE,
                           .value = {.help = "When it was raised, since the Unix epoch.",
                                     .snmp_column = 24,
                                     .snmp_name = "Since",
                                     .snmp_units = "seconds"}},
    [SELF_RAISED_ACKNOWLEDGED] = {"acknowledged", PLUGIN_GAUGE,
                                  .value = {.help = "1 while an operator has acknowledged it.",
                                            .snmp_column = 25,
                                            .snmp_name = "Acknowledged"}},
    [SELF_RAISED_UNCONFIRMED] = {"unconfirmed", PLUGIN_GAUGE,
                                 .value = {.help = "1 while nothing is known of it, as when its "
                                                   "collector is down. It stays raised meanwhile.",
                                           .snmp_column = 26,
                                           .snmp_name = "Unconfirmed"}},
    [SELF_RAISED_MUTED] = {"muted", PLUGIN_TEXT, .options = PLUGIN_INPUT},
};

static const struct plugin_column SUMMARY[] = {
    [SELF_SUMMARY_WORST] =
        {"worst_severity", PLUGIN_GAUGE,
         .value = {.help = "The severity of the worst raised condition that is not "
                           "acknowledged: 0 is none, 1 a notice, 2 a warning and 3 critical. "
                           "Absent rather than 0 until every collector has "
                           "reported or failed.",
                   .snmp_column = 20,
                   .snmp_name = "WorstSeverity"}},
    [SELF_SUMMARY_COUNT] = {"raised", PLUGIN_GAUGE,
                            .value = {.help = "How many conditions are raised.",
                                      .snmp_column = 21,
                                      .snmp_name = "RaisedConditions"}},
};

#define COLUMNS(array) .columns = (array), .column_count = PLUGIN_COUNT(array)

static const struct plugin_table TABLES[] = {
    [SELF_PROCESS] = {"process", "The exporter's server process.", "hcaExporter", 1,
                      COLUMNS(PROCESS)},
    [SELF_COLLECTOR] = {"collector", "The collectors: one process for each enabled plugin.",
                        "hcaCollector", 2,
                        .keys = {{"collector", "Name", .help = "The plugin's name."}},
                        COLUMNS(COLLECTOR)},
    [SELF_TABLE] = {"table", "How full each collector's tables are.", "hcaStore", 3,
                    .keys = {{"collector", "Collector", .help = "The plugin's name."},
                             {"table", "Name", .help = "The table's name."}},
                    COLUMNS(TABLE)},
    [SELF_RAISED] = {"raised", "Every condition that is raised now.", "hcaRaised", 4,
                     .max_rows = 65536,
                     .keys = {{"collector", "Collector", .help = "The plugin's name."},
                              {"condition", "Condition", .help = "The condition's name."},
                              {"subject", "Subject",
                               .help = "The port, job or board that has it, as it was called when "
                                       "the condition was raised."}},
                     COLUMNS(RAISED)},
    [SELF_SUMMARY] = {"summary", "The node at a glance.", "hcaSummary", 5, COLUMNS(SUMMARY)},
};

const struct plugin self_plugin = {
    PLUGIN_ABI,    .name = "exporter", .help = "The exporter itself.",
    .snmp_arc = 1, .tables = TABLES,   .table_count = PLUGIN_COUNT(TABLES),
};
