/* The plugin's tables, and the columns of all but the two main ones. */
#include "plugins/hca/catalogue.h"

#define TRANSPORT_LABELS(side, error) .labels = "side=\"" side "\",error=\"" error "\""
#define TRANSPORT_HELP                                                                             \
    ", as the requester of an operation, as its responder, or in the adapter's own queues."

#define PORT_TRANSPORT(id, side, error, snmp, what)                                                \
    {                                                                                              \
        .name = side "_" error,                                                                    \
        .type = PLUGIN_COUNTER,                                                                    \
        .meaning = (what),                                                                         \
        .value = CATALOGUE_OUTPUT("hca_port_transport_errors_total",                               \
                                  "Errors of the port's queue pairs" TRANSPORT_HELP,               \
                                  20 + TRANSPORT_##id, snmp, TRANSPORT_LABELS(side, error)),       \
        .rate = CATALOGUE_OUTPUT("hca_port_transport_errors_per_second",                           \
                                 "Mean rate of transport errors over the rate window, once there " \
                                 "has been one.",                                                  \
                                 120 + TRANSPORT_##id, snmp "Rate", TRANSPORT_LABELS(side, error), \
                                 CATALOGUE_PER_HOUR),                                              \
    },

#define DEVICE_TRANSPORT(id, side, error, snmp, what)                                              \
    {                                                                                              \
        .name = side "_" error,                                                                    \
        .type = PLUGIN_COUNTER,                                                                    \
        .meaning = (what),                                                                         \
        .value = CATALOGUE_OUTPUT("hca_device_transport_errors_total",                             \
                                  "Errors of the whole device's queue pairs" TRANSPORT_HELP,       \
                                  20 + TRANSPORT_##id, snmp, TRANSPORT_LABELS(side, error)),       \
    },

static const struct plugin_column port_transport[] = {TRANSPORT_ERRORS(PORT_TRANSPORT)};
static const struct plugin_column device_transport[] = {TRANSPORT_ERRORS(DEVICE_TRANSPORT)};

#define INFO(id, ...) CATALOGUE_LABEL(id, "hca_device_info", "What the device is.", __VA_ARGS__)
#define GAUGE(id, ...) CATALOGUE_COLUMN(GAUGE, id, "hca_device_" id, __VA_ARGS__)

#define LEFT_OUT(id, column, snmp)                                                                 \
    CATALOGUE_COLUMN(GAUGE, id "_left_out", "hca_device_left_out",                                 \
                     "How many the device has past a limit, which are not read. Absent if none.",  \
                     column, snmp "LeftOut", .labels = "what=\"" id "\"")

static const struct plugin_column device[DEVICE_COLUMNS] = {
    INFO("driver", 20, "Driver", "The kernel driver that is bound to it."),
    INFO("node_guid", 21, "NodeGuid", "Its node GUID."),
    INFO("system_guid", 22, "SystemGuid", "Its system image GUID, shared by a card's devices."),
    INFO("firmware", 23, "Firmware", "Its firmware's version."),
    INFO("board_id", 24, "BoardId", "Its board's identifier (PSID)."),
    INFO("hca_type", 25, "HcaType", "Its chip's model."),
    INFO("description", 26, "Description", "The name that it gives to the fabric."),
    INFO("pci_address", 27, "PciAddress", "Its address on the PCI bus."),
    GAUGE("pcie_lanes", "Lanes that the PCIe link uses.", 30, "PcieLanes"),
    GAUGE("pcie_max_lanes", "Lanes that both the device and its slot have.", 31, "PcieMaxLanes"),
    GAUGE("pcie_transfers_per_second", "The speed of each PCIe lane.", 32, "PcieSpeed",
          .snmp_units = "MT/s", .snmp_scale = 1e-6),
    GAUGE("pcie_max_transfers_per_second", "The speed that both the device and its slot reach.", 33,
          "PcieMaxSpeed", .snmp_units = "MT/s", .snmp_scale = 1e-6),
    LEFT_OUT("ports", 34, "Ports"),
    LEFT_OUT("counters", 35, "Counters"),
    LEFT_OUT("bond_members", 36, "Members"),
    LEFT_OUT("sensors", 37, "Sensors"),
};

#define AER(id, column, snmp)                                                                      \
    CATALOGUE_COLUMN(                                                                              \
        COUNTER, id, "hca_device_pcie_errors_total",                                               \
        "Errors that a PCI function on the way from the device to the root reported.", column,     \
        snmp, .labels = "severity=\"" id "\"")

static const struct plugin_column pcie_errors[] = {
    AER("correctable", 20, "Correctable"),
    AER("nonfatal", 21, "Nonfatal"),
    AER("fatal", 22, "Fatal"),
};

static const struct plugin_column health[HEALTH_COLUMNS] = {
    GAUGE("health_failed", "1 while a devlink health reporter is in the error state.", 20,
          "Failed"),
    CATALOGUE_COLUMN(COUNTER, "health_errors", "hca_device_health_errors_total",
                     "Errors that a devlink health reporter has recorded.", 21, "Errors"),
};

#define ETHERNET_ERROR(id, column, snmp)                                                           \
    CATALOGUE_COLUMN(                                                                              \
        COUNTER, id "_errors", "hca_port_ethernet_errors_total",                                   \
        "Damaged frames and losses of the link, as the network interface counts them.", column,    \
        snmp, .labels = "error=\"" id "\"")
#define ROCE(id, ...)                                                                              \
    CATALOGUE_LABEL(id, "hca_port_roce_info", "The settings that RoCE depends on.", __VA_ARGS__)

static const struct plugin_column ethernet[ETHERNET_COLUMNS] = {
    ETHERNET_ERROR("crc", 20, "CrcErrors"),
    ETHERNET_ERROR("symbol", 21, "SymbolErrors"),
    ETHERNET_ERROR("link_downed", 22, "LinkDowned"),
    CATALOGUE_INPUT(COUNTER, "steady_crc_errors", 0),
    CATALOGUE_INPUT(COUNTER, "steady_symbol_errors", 0),
    CATALOGUE_COLUMN(GAUGE, "mtu_bytes", "hca_port_mtu_bytes",
                     "The MTU of the port's network interface.", 23, "Mtu", .snmp_units = "bytes"),
    ROCE("pfc", 24, "Pfc", "The priorities with flow control, such as 3,4; none; or mixed."),
    ROCE("trust", 25, "Trust", "What gives a packet its priority: dscp, pcp, or mixed."),
    ROCE("roce_version", 26, "RoceVersion", "That of the port's first usable address: 1 or 2."),
    ROCE("gid_index", 27, "GidIndex", "That address's place in the GID table."),
    ETHERNET_ERROR("member_link_downed", 28, "MemberLinkDowned"),
};

#define FEC(id, what, column, snmp)                                                                \
    {                                                                                              \
        .name = id "_blocks", .type = PLUGIN_COUNTER,                                              \
        .value = CATALOGUE_OUTPUT("hca_port_fec_" id "_blocks_total", what, column, snmp),         \
        .overflow = CATALOGUE_OUTPUT(                                                              \
            "hca_port_counters_overflowed", "The hardware counter is stuck at its maximum.",       \
            (column) + 1, snmp "Stuck", .labels = "name=\"fec_" id "_blocks\""),                   \
    }

static const struct plugin_column fec[FEC_COLUMNS] = {
    FEC("corrected", "Blocks that error correction repaired. Healthy links have many.", 20,
        "Corrected"),
    FEC("uncorrectable", "Blocks that error correction could not repair, so that data was lost.",
        22, "Uncorrectable"),
};

static const struct plugin_column pause[] = {{
    .name = "pause_seconds",
    .type = PLUGIN_COUNTER,
    .decimals = 6,
    .value = CATALOGUE_OUTPUT("hca_port_pause_seconds_total",
                              "Time for which Ethernet flow control paused a priority.", 20, "Time",
                              .snmp_units = "microseconds"),
}};

static const struct plugin_rule ports_missing[] = {
    {PLUGIN_SHARED_BY, .table = "port", .columns = "groups active", .gate = "shortfalls"}};
static const struct plugin_rule adapter_lost[] = {
    {PLUGIN_NOT_BACK, .table = "port", .window = "1m"}};

static const struct plugin_column node[NODE_COLUMNS] = {
    {.name = "subject",
     .type = PLUGIN_TEXT,
     .options = PLUGIN_SUBJECT,
     .value =
         CATALOGUE_OUTPUT(NULL, "How many expected ports are active, in words.", 20, "Subject")},
    {.name = "ports_missing",
     .type = PLUGIN_CONDITION,
     .severity = PLUGIN_CRITICAL,
     .options = PLUGIN_RAISED_AT_START | PLUGIN_REQUIRED,
     CATALOGUE_HOLD,
     CATALOGUE_RULES(ports_missing),
     .meaning = "an expected port is absent or not active",
     .advice = "Run ibstat. For an absent adapter, read dmesg and lspci. For a port that is down, "
               "check its cable; for one that is initializing, the subnet manager.",
     .value = CATALOGUE_OUTPUT("hca_node_condition", "1 while the node has this condition.", 21,
                               "PortsMissing", .labels = "condition=\"ports_missing\"")},
    {.name = "adapter_lost",
     .type = PLUGIN_CONDITION,
     .severity = PLUGIN_WARNING,
     CATALOGUE_HOLD,
     CATALOGUE_RULES(adapter_lost),
     .meaning = "an adapter that was active before the last boot is not back",
     .advice = "Look for it in lspci and dmesg, and check its cable. If it was taken out on "
               "purpose, run hcactl forget adapter_lost.",
     .value = CATALOGUE_OUTPUT("hca_node_condition", NULL, 22, "AdapterLost",
                               .labels = "condition=\"adapter_lost\"")},
    CATALOGUE_INPUT(TEXT, "shortfalls", 0),
    CATALOGUE_COLUMN(GAUGE, "devices_left_out", "hca_devices_left_out",
                     "Devices past the limit, which are not read. Absent if none.", 23,
                     "DevicesLeftOut"),
};

static const struct plugin_column group[GROUP_COLUMNS] = {
    CATALOGUE_COLUMN(GAUGE, "expected", "hca_ports_expected", "Ports that the group should have.",
                     20, "Expected"),
    CATALOGUE_COLUMN(GAUGE, "active", "hca_ports_active", "Ports of the group that are active.", 21,
                     "Active"),
};

#define COMPAT(kind, id, help) CATALOGUE_COLUMN(kind, id, "node_infiniband_" id, help, 0, NULL)
#define COMPAT_COUNTER(folder, file, multiplier, id)                                               \
    COMPAT(COUNTER, id "_total", "The counter " #file ", as node_exporter reads it."),
#define COMPAT_INFO(id)                                                                            \
    CATALOGUE_LABEL(id, "node_infiniband_info", "What the device is.", 0, NULL, NULL)

static const struct plugin_column compat[COMPAT_COLUMNS] = {
    [COMPAT_STATE] = COMPAT(GAUGE, "state_id", "The port's logical state."),
    COMPAT(GAUGE, "physical_state_id", "The port's physical state."),
    COMPAT(GAUGE, "rate_bytes_per_second", "The rate at which the link trained."),
    COMPAT(GAUGE, "lifespan_seconds", "Whole seconds for which sysfs caches driver counters."),
    [0] = COMPAT_COUNTER_LIST(COMPAT_COUNTER)};

static const struct plugin_column compat_info[COMPAT_INFO_COLUMNS] = {
    COMPAT_INFO("board_id"),
    COMPAT_INFO("firmware_version"),
    COMPAT_INFO("hca_type"),
};

static const struct plugin_column phy[PHY_COLUMNS] = {PHY_PORT_COLUMN_LIST("hca_port_")};
static const struct plugin_column phy_detail[PHY_DETAIL_COLUMNS] = {
    PHY_DETAIL_COLUMN_LIST("hca_port_")};
static const struct plugin_column phy_lanes[PHY_LANE_COLUMNS] = {PHY_LANE_COLUMN_LIST("hca_port_")};

#define KEY(id, snmp, what)                                                                        \
    { .label = (id), .snmp_name = (snmp), .help = (what) }
#define DEVICE_KEY KEY("device", "Device", "The RDMA device's name.")
#define PORT_KEYS                                                                                  \
    DEVICE_KEY, {                                                                                  \
        .label = "port", .snmp_name = "Port", .help = "The port's number.", .numeric = true        \
    }
#define NAME_KEY KEY("name", "Name", "The counter's name, as the driver spells it.")

#define TABLE(id, snmp, arc, rows, what)                                                           \
    .name = (id), .snmp_name = (snmp), .snmp_arc = (arc), .max_rows = (rows), .help = (what)
#define COLUMNS(array) .columns = (array), .column_count = PLUGIN_COUNT(array)
#define ON_DEMAND .options = PLUGIN_ON_DEMAND
#define ONE_COLUMN(...)                                                                            \
    .columns = (const struct plugin_column[]){CATALOGUE_COLUMN(__VA_ARGS__)}, .column_count = 1

static const struct plugin_loss port_loss = {CATALOGUE_FLAG("vanished-for"),
                                             .include = CATALOGUE_FLAG("device-include"),
                                             .exclude = CATALOGUE_FLAG("device-exclude")};

enum { FEW = 2048, MANY = 65536 };

const struct plugin_table catalogue_tables[TABLE_COUNT] = {
    [TABLE_DEVICE] = {TABLE("device", "hcaDevice", 1, FEW, "The RDMA devices."),
                      .keys = {KEY("device", "Name", "The RDMA device's name.")}, COLUMNS(device)},
    [TABLE_PORT] = {TABLE("port", "hcaPort", 2, FEW, "Each port's state, errors and conditions."),
                    .history = true, .keys = {PORT_KEYS}, COLUMNS(catalogue_port_columns),
                    .loss = &port_loss, ON_DEMAND},
    [TABLE_TRAFFIC] = {TABLE("traffic", "hcaTraffic", 3, FEW, "Each port's traffic."),
                       .history = true, .keys = {PORT_KEYS}, COLUMNS(catalogue_traffic_columns)},
    [TABLE_PORT_TRANSPORT] = {TABLE("port_transport", "hcaTransport", 4, FEW,
                                    "Each port's transport and channel interface errors."),
                              .history = true, .keys = {PORT_KEYS}, COLUMNS(port_transport),
                              ON_DEMAND},
    [TABLE_DEVICE_TRANSPORT] = {TABLE("device_transport", "hcaDevTransport", 5, FEW,
                                      "Transport errors that a driver counts for a whole device."),
                                .history = true, .keys = {DEVICE_KEY}, COLUMNS(device_transport),
                                ON_DEMAND},
    [TABLE_PORT_EVENTS] = {TABLE("port_events", "hcaEvent", 6, MANY,
                                 "The other counters that a driver keeps for a port."),
                           .keys = {PORT_KEYS, NAME_KEY}, ON_DEMAND,
                           ONE_COLUMN(COUNTER, "events", "hca_port_driver_events_total",
                                      "A counter of the port's driver that has no common name.", 20,
                                      "Count")},
    [TABLE_DEVICE_EVENTS] = {TABLE("device_events", "hcaDevEvent", 7, MANY,
                                   "The other counters that a driver keeps for a whole device."),
                             .keys = {DEVICE_KEY, NAME_KEY}, ON_DEMAND,
                             ONE_COLUMN(COUNTER, "events", "hca_device_driver_events_total",
                                        "A counter of the device's driver that has no common name.",
                                        20, "Count")},
    [TABLE_PORT_VALUES] = {TABLE("port_values", "hcaValue", 8, MANY,
                                 "The gauges that a driver keeps for a port."),
                           .keys = {PORT_KEYS, NAME_KEY}, ON_DEMAND,
                           ONE_COLUMN(GAUGE, "value", "hca_port_driver_value",
                                      "A gauge of the port's driver.", 20, "Reading")},
    [TABLE_DEVICE_VALUES] = {TABLE("device_values", "hcaDevValue", 9, MANY,
                                   "The gauges that a driver keeps for a whole device."),
                             .keys = {DEVICE_KEY, NAME_KEY}, ON_DEMAND,
                             ONE_COLUMN(GAUGE, "value", "hca_device_driver_value",
                                        "A gauge of the device's driver.", 20, "Reading")},
    [TABLE_FEC] = {TABLE("fec", "hcaFec", 10, FEW, "Forward error correction on each link."),
                   .history = true, .keys = {PORT_KEYS}, COLUMNS(fec)},
    [TABLE_PAUSE] = {TABLE("pause", "hcaPause", 11, MANY, "Flow control on each RoCE link."),
                     .history = true,
                     .keys = {PORT_KEYS,
                              KEY("direction", "Direction",
                                  "receive: the peer paused this port; transmit: the reverse."),
                              KEY("priority", "Priority", "0 to 7, or global for the whole link.")},
                     COLUMNS(pause)},
    [TABLE_TEMPERATURE] = {TABLE("temperature", "hcaTemperature", 12, MANY,
                                 "Each device's temperature sensors."),
                           .keys = {DEVICE_KEY, KEY("sensor", "Sensor", "The sensor's label.")},
                           ONE_COLUMN(GAUGE, "celsius", "hca_device_temperature_celsius",
                                      "Temperature of the adapter's chip or of a cable's module.",
                                      20, "Reading",
                                      .snmp_units = "thousandths of a degree Celsius",
                                      .snmp_scale = 1000, .snmp_signed = true)},
    [TABLE_QUEUE_PAIRS] = {TABLE("queue_pairs", "hcaUser", 13, MANY, "Who uses each device."),
                           .keys = {DEVICE_KEY, KEY("job_id", "JobId", "The batch job, if any."),
                                    KEY("command", "Command",
                                        "The program, a [kernel module], or (other).")},
                           ONE_COLUMN(GAUGE, "queue_pairs", "hca_device_queue_pairs",
                                      "Queue pairs that a job's command holds on the device.", 20,
                                      "QueuePairs")},
    [TABLE_NODE] = {TABLE("node", "hcaNode", 14, 1,
                          "Whether the node has the ports that it should."),
                    COLUMNS(node)},
    [TABLE_GROUP] = {TABLE("group", "hcaPortGroup", 15, FEW, "Each group of expected ports."),
                     .keys = {KEY("group", "Name", "The group's name, or else its definition.")},
                     COLUMNS(group)},
    [TABLE_ETHERNET] = {TABLE("ethernet", "hcaEthernet", 16, FEW,
                              "The errors and settings of each Ethernet port's interface."),
                        .keys = {PORT_KEYS}, COLUMNS(ethernet)},
    [TABLE_PCIE_ERRORS] = {TABLE("pcie_errors", "hcaAer", 17, MANY,
                                 "PCIe errors between each device and the root."),
                           .keys = {DEVICE_KEY,
                                    KEY("function", "Function",
                                        "The PCI address of the adapter or of a bridge above it.")},
                           COLUMNS(pcie_errors)},
    [TABLE_HEALTH] = {TABLE("health", "hcaHealth", 18, FEW,
                            "The health of each device's firmware."),
                      .keys = {DEVICE_KEY, KEY("reporter", "Reporter", "fw or fw_fatal.")},
                      COLUMNS(health)},
    [TABLE_PHY] = {TABLE("phy", "hcaPhy", 19, FEW, "Each port's bit errors and module."),
                   .keys = {PORT_KEYS}, .options = PLUGIN_SPARSE, COLUMNS(phy)},
    [TABLE_PHY_DETAIL] = {TABLE("phy_detail", "hcaSignal", 20, FEW,
                                "More of each port's physical layer."),
                          .keys = {PORT_KEYS}, .options = PLUGIN_SPARSE, COLUMNS(phy_detail)},
    [TABLE_PHY_LANES] = {TABLE("phy_lanes", "hcaLane", 21, MANY, "Each port's lanes."),
                         .keys = {PORT_KEYS, PHY_LANE_KEY}, .options = PLUGIN_SPARSE,
                         COLUMNS(phy_lanes)},
    [TABLE_COMPAT] = {TABLE("node_exporter", NULL, 0, FEW,
                            "With --compat.node-exporter, raw readings under its names."),
                      .keys = {PORT_KEYS}, COLUMNS(compat), ON_DEMAND},
    [TABLE_COMPAT_INFO] = {TABLE("node_exporter_info", NULL, 0, FEW,
                                 "With --compat.node-exporter, its description of each device."),
                           .keys = {DEVICE_KEY}, COLUMNS(compat_info)},
};
