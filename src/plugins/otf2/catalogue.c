/* What the otf2 plugin serves. Each run replaces the last, so every figure is a gauge. */
#include "plugins/otf2/catalogue.h"

#define GAUGE(column, ...)                                                                         \
    {                                                                                              \
        .name = (column), .type = PLUGIN_GAUGE, .value = { __VA_ARGS__ }                           \
    }
#define SNMP(number, suffix) .snmp_column = (number), .snmp_name = (suffix)
#define MILLISECONDS .snmp_units = "milliseconds", .snmp_scale = 1e3
#define MILLIONTHS .snmp_units = "millionths", .snmp_scale = 1e6

#define INFO(label, text, ...)                                                                     \
    {                                                                                              \
        .name = (label), .type = PLUGIN_TEXT, .meaning = (text),                                   \
        .value = {.metric = "otf2_run_info",                                                       \
                  .help = "Where the application's latest run is kept, and its slowest host.",     \
                  __VA_ARGS__},                                                                    \
    }

#define ARCHIVES(state, text, ...)                                                                 \
    {                                                                                              \
        .name = #state, .type = PLUGIN_GAUGE, .meaning = (text),                                   \
        .value = {.metric = "otf2_archives",                                                       \
                  .help = "Archives in the watched folder, by what became of them.",               \
                  .labels = "state=\"" #state "\"",                                                \
                  __VA_ARGS__},                                                                    \
    }

static const struct plugin_column RUN[RUN_COLUMNS] = {
    [RUN_SECONDS] = GAUGE("seconds", .metric = "otf2_run_seconds",
                          .help = "Time from the first to the last event of the latest run.",
                          SNMP(20, "Duration"), MILLISECONDS),
    [RUN_RANKS] = GAUGE("ranks", .metric = "otf2_ranks", .help = "Processes in the latest run.",
                        SNMP(21, "Ranks")),
    [RUN_MPI_RATIO] = GAUGE("mpi_ratio", .metric = "otf2_mpi_ratio",
                            .help = "Share of the ranks' time that was spent in MPI calls.",
                            SNMP(22, "MpiRatio"), MILLIONTHS),
    [RUN_IMBALANCE] =
        GAUGE("imbalance_ratio", .metric = "otf2_imbalance_ratio",
              .help = "How far the slowest rank's time outside MPI is above the mean of all "
                      "ranks: 0 is balanced, 0.5 is half as long again.",
              SNMP(23, "Imbalance"), MILLIONTHS),
    [RUN_SLOWEST_RANK] =
        GAUGE("slowest_rank", .metric = "otf2_slowest_rank",
              .help = "The rank that spent the most time outside MPI.", SNMP(24, "SlowestRank")),
    [RUN_TIMESTAMP] =
        GAUGE("timestamp", .metric = "otf2_run_timestamp_seconds",
              .help = "When the latest run ended: the archive's date, or else its anchor file's.",
              SNMP(25, "Timestamp"), .snmp_units = "seconds since 1970"),
    [RUN_REPAIRS] = GAUGE("repairs", .metric = "otf2_run_repairs",
                          .help = "Faults in the archive, such as regions never left, that were "
                                  "repaired to read it. Above 0, some figures are estimates.",
                          SNMP(26, "Repairs")),
    [RUN_ARCHIVE] =
        INFO("archive", "The anchor file, within the watched folder.", SNMP(27, "Archive")),
    [RUN_SLOWEST_HOST] = INFO("slowest_host", "The slowest rank's host, if the archive tells.",
                              SNMP(28, "SlowestHost")),
};

static const struct plugin_column REGION[REGION_COLUMNS] = {
    [REGION_SECONDS] =
        GAUGE("seconds", .metric = "otf2_region_seconds",
              .help = "Time in the region and all that it called, summed over the ranks of the "
                      "latest run. Regions nest, so these do not add up.",
              SNMP(20, "Inclusive"), MILLISECONDS),
    [REGION_EXCLUSIVE] =
        GAUGE("exclusive_seconds", .metric = "otf2_region_exclusive_seconds",
              .help = "Time in the region but not in those that it called, summed over the ranks "
                      "of the latest run. These add up.",
              SNMP(21, "Exclusive"), MILLISECONDS),
    [REGION_CALLS] = GAUGE("calls", .metric = "otf2_region_calls",
                           .help = "Calls of the region, summed over the ranks of the latest run.",
                           SNMP(22, "Calls")),
};

static const struct plugin_column FOLDER[FOLDER_COLUMNS] = {
    [FOLDER_READABLE] =
        GAUGE("readable", .metric = "otf2_directory_readable",
              .help = "1 if the watched folder could be listed, else 0.", SNMP(20, "Readable")),
    [FOLDER_READ] = ARCHIVES(read, "Archives that were read.", SNMP(21, "Read")),
    [FOLDER_WAITING] =
        ARCHIVES(waiting, "Archives that are being read, or wait their turn.", SNMP(22, "Waiting")),
    [FOLDER_REFUSED] =
        ARCHIVES(refused, "Archives that are incomplete or damaged.", SNMP(23, "Refused")),
};

#define APPLICATION                                                                                \
    { .label = "application", .snmp_name = "Application", .help = "The traced program's name." }

/* Beyond the caps, one more application and one more region of each kind hold the rest. */
const struct plugin_table CATALOGUE[TABLE_COUNT] = {
    [TABLE_RUN] = {.name = "run",
                   .help = "The latest traced run of each application.",
                   .snmp_name = "otf2Run",
                   .snmp_arc = 1,
                   .max_rows = 2 * (CATALOGUE_MAX_APPLICATIONS + 1),
                   .keys = {APPLICATION},
                   .columns = RUN,
                   .column_count = RUN_COLUMNS},
    [TABLE_REGION] = {.name = "region",
                      .help = "Where each application's latest run spent its time.",
                      .snmp_name = "otf2Region",
                      .snmp_arc = 2,
                      /* Twice, since new rows arrive before the sweep removes the old ones. */
                      .max_rows =
                          2 * (CATALOGUE_MAX_APPLICATIONS + 1) * (CATALOGUE_MAX_REGIONS + 4),
                      .keys = {APPLICATION,
                               {.label = "kind",
                                .snmp_name = "Kind",
                                .help = "entry_point, synchronize, mpi or user."},
                               {.label = "region",
                                .snmp_name = "Name",
                                .help = "The function, entry point or MPI call."}},
                      .columns = REGION,
                      .column_count = REGION_COLUMNS},
    [TABLE_FOLDER] = {.name = "folder",
                      .help = "The folder that is watched for OTF2 archives.",
                      .snmp_name = "otf2Folder",
                      .snmp_arc = 3,
                      .columns = FOLDER,
                      .column_count = FOLDER_COLUMNS},
};
