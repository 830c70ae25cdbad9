/* What the fabric plugin serves. */
#include "plugins/fabric/catalogue.h"

#define OUTPUT(family, text, column, snmp)                                                         \
    .metric = (family), .help = (text), .snmp_column = (column), .snmp_name = (snmp)

#define GAUGE(id, family, text, column, snmp, ...)                                                 \
    {                                                                                              \
        .name = (id), .type = PLUGIN_GAUGE,                                                        \
        .value = {OUTPUT(family, text, column, snmp), __VA_ARGS__},                                \
    }

#define SECONDS(id, family, text, column, snmp)                                                    \
    GAUGE(id, family, text, column, snmp, .snmp_units = "milliseconds", .snmp_scale = 1000)

#define LABEL(id, family, text, about, column, snmp, option)                                       \
    {                                                                                              \
        .name = (id), .type = PLUGIN_TEXT, .meaning = (about), .options = (option),                \
        .value = {OUTPUT(family, text, column, snmp)},                                             \
    }

#define CONDITION(id, family, text, level, wrong, remedy, column, snmp)                            \
    {                                                                                              \
        .name = (id), .type = PLUGIN_CONDITION, .severity = (level), .meaning = (wrong),           \
        .advice = (remedy), .hold = "collector.fabric.persistence",                                \
        .value = {OUTPUT(family, text, column, snmp), .labels = "condition=\"" id "\""},           \
    }

#define CHECKER_CONDITION(...)                                                                     \
    CONDITION_OF("ibfabric_condition", "1 while the fabric as a whole has this condition.",        \
                 __VA_ARGS__)
#define FINDING_CONDITION(...)                                                                     \
    CONDITION_OF("ibfabric_finding_condition",                                                     \
                 "1 once a finding has been seen in enough discoveries in a row.", __VA_ARGS__)
#define CONDITION_OF(family, text, id, ...) CONDITION(id, family, text, __VA_ARGS__)

static const struct plugin_column status_columns[STATUS_COLUMNS] = {
    [STATUS_CHIPS] = GAUGE("chips", "ibfabric_chips",
                           "Switch chips and adapters that the last discovery found.", 20, "Chips"),
    [STATUS_CABLES] =
        GAUGE("cables", "ibfabric_cables",
              "Links that the last discovery found, those inside a switch included.", 21, "Cables"),
    [STATUS_DISCOVERY_SECONDS] = SECONDS("discovery_seconds", "ibfabric_discovery_duration_seconds",
                                         "How long the last discovery took.", 22, "DiscoveryTime"),
    [STATUS_SWEEP_SECONDS] = SECONDS("sweep_seconds", "ibfabric_sweep_duration_seconds",
                                     "How long the last counter sweep took.", 23, "SweepTime"),
    [STATUS_PORTS_READ] =
        GAUGE("ports_read", "ibfabric_sweep_ports",
              "Ports that this host tried to read in the last sweep.", 24, "SweptPorts"),
    [STATUS_PORTS_UNANSWERED] =
        GAUGE("ports_unanswered", "ibfabric_sweep_unanswered_ports",
              "Ports whose counters the last sweep could not read in full.", 25, "UnansweredPorts"),
    [STATUS_TIMESTAMP] = GAUGE("timestamp", "ibfabric_discovery_timestamp_seconds",
                               "When a discovery last succeeded, since the epoch.", 26,
                               "DiscoveredAt", .snmp_units = "seconds"),
    [STATUS_SUBJECT] = LABEL("message", NULL, "Why the fabric cannot be read, if it cannot.", NULL,
                             27, "Message", PLUGIN_SUBJECT),
    [STATUS_DISCOVERY_FAILED] =
        CHECKER_CONDITION("discovery_failed", PLUGIN_WARNING, "the fabric is not being watched",
                          "Check this host's own link, and its access to /dev/infiniband/umad*.",
                          28, "DiscoveryFailed"),
    [STATUS_MASTER] = LABEL("master", NULL, "The subnet manager that is master.", NULL, 29,
                            "Master", PLUGIN_JOURNALED),
    [STATUS_NO_SUBNET_MANAGER] = CHECKER_CONDITION(
        "no_subnet_manager", PLUGIN_CRITICAL, "no link can come up, and no route can be mended",
        "Start opensm, or the manager in UFM or a switch. Its log says why it ended.", 30,
        "NoSubnetManager"),
    [STATUS_TWO_MASTERS] = CHECKER_CONDITION(
        "two_masters", PLUGIN_CRITICAL, "subnet managers overwrite each other's LIDs and routes",
        "Stop the one that is not meant. Managers with different SM_Keys do not give way.", 31,
        "TwoMasters"),
    [STATUS_NO_STANDBY] = CHECKER_CONDITION(
        "no_standby", PLUGIN_NOTICE, "no subnet manager would take over from the master",
        "Run a second one on another host, with a lower priority.", 32, "NoStandby"),
    [STATUS_PHY_PORTS] = GAUGE("phy_ports", "ibfabric_phy_ports",
                               "Ports whose registers this host reads.", 33, "PhyPorts"),
    [STATUS_PHY_UNANSWERED] =
        GAUGE("phy_unanswered", "ibfabric_phy_unanswered_ports",
              "Those of them that are up, and gave no count of bit errors when last asked.", 34,
              "PhyUnanswered"),
    [STATUS_PHY_TIMESTAMP] = GAUGE("phy_timestamp", "ibfabric_phy_timestamp_seconds",
                                   "Since when all of them have been asked, since the epoch.", 35,
                                   "PhyReadAt", .snmp_units = "seconds"),
};

static const struct plugin_column plan_columns[PLAN_COLUMNS] = {
    [PLAN_CHIPS] = GAUGE("chips", "ibfabric_plan_chips",
                         "Switch chips and adapters in the plan that is in use.", 20, "Chips"),
    [PLAN_CABLES] =
        GAUGE("cables", "ibfabric_plan_cables", "Links in the plan that is in use.", 21, "Cables"),
    [PLAN_TIMESTAMP] = GAUGE("timestamp", "ibfabric_plan_timestamp_seconds",
                             "When the plan was last read without a fault, since the epoch.", 22,
                             "ReadAt", .snmp_units = "seconds"),
    [PLAN_SUBJECT] = LABEL("message", "ibfabric_plan_info",
                           "The plan's file or, while it is broken, the line and the cause.", NULL,
                           23, "Message", PLUGIN_SUBJECT),
    [PLAN_BROKEN] =
        CHECKER_CONDITION("plan_broken", PLUGIN_WARNING, "the last good plan stays in use",
                          "Mend the file; it is read again at every interval.", 24, "Broken"),
};

static const struct plugin_column kind_columns[] = {
    GAUGE("count", "ibfabric_findings", "How many findings of a kind the last comparison made.", 20,
          "Findings"),
};

#define FINDING_LABEL(id, about, column, snmp, option)                                             \
    LABEL(id, "ibfabric_finding_info", "A finding in words, and the other end of its cable.",      \
          about, column, snmp, option)

static const struct plugin_column finding_columns[FINDING_COLUMNS] = {
    [FINDING_PRESENT] = GAUGE("present", "ibfabric_finding",
                              "1 for each way in which the fabric differs from its plan.", 0, NULL),
    [FINDING_MESSAGE] =
        FINDING_LABEL("message", "The finding as a sentence.", 20, "Message", PLUGIN_SUBJECT),
    [FINDING_CONNECTOR] =
        FINDING_LABEL("connector", "The port's name on the front panel.", 21, "Connector", 0),
    [FINDING_PEER_SYSTEM] =
        FINDING_LABEL("peer_system", "The system at the cable's other end.", 22, "PeerSystem", 0),
    [FINDING_PEER_BOARD] =
        FINDING_LABEL("peer_board", "The board at the cable's other end.", 23, "PeerBoard", 0),
    [CONDITION_SWITCH_MISSING] = FINDING_CONDITION(
        "switch_missing", PLUGIN_CRITICAL, "a switch, or a part of one, is gone",
        "Check its power and seating, and the chassis's own log.", 24, "SwitchMissing"),
    [CONDITION_UNREACHABLE] = FINDING_CONDITION(
        "unreachable", PLUGIN_CRITICAL, "what lies behind it cannot be checked",
        "Look at the device's console; its management agent may need a reset.", 25, "Unreachable"),
    [CONDITION_LINK_MISSING] = FINDING_CONDITION(
        "link_missing", PLUGIN_WARNING, "a planned cable or host is gone",
        "Check that the host is up, then reseat both ends of the cable.", 26, "LinkMissing"),
    [CONDITION_MISCABLED] =
        FINDING_CONDITION("miscabled", PLUGIN_WARNING, "a cable is not where it was planned",
                          "Move the cable, or correct the plan.", 27, "Miscabled"),
    [CONDITION_LINK_DEGRADED] = FINDING_CONDITION(
        "link_degraded", PLUGIN_WARNING, "a link's width or speed is not as planned",
        "Reseat the cable; replace it if the link trains the same again.", 28, "LinkDegraded"),
    [CONDITION_UNPLANNED] =
        FINDING_CONDITION("unplanned", PLUGIN_NOTICE, "the plan does not have it",
                          "Add it to the plan, or unplug it.", 29, "Unplanned"),
};

#define OVERFLOW(id)                                                                               \
    {                                                                                              \
        .metric = "ibfabric_port_counters_overflowed", .labels = "name=\"" id "\"",                \
        .help = "1 while a counter is stuck at its ceiling, and so counts no more.",               \
    }

#define COUNTER(id, unit, text, column, snmp, units)                                               \
    {                                                                                              \
        .name = (id), .type = PLUGIN_COUNTER, .overflow = OVERFLOW(id),                            \
        .value = {OUTPUT("ibfabric_port_" id unit "_total", text, column, snmp),                   \
                  .snmp_units = (units)},                                                          \
    }

#define PEER_LABEL(id, about, column, snmp)                                                        \
    LABEL(id, "ibfabric_port_peer_info", "The other end of a port's cable.", about, column, snmp, 0)

#define CABLE_INFO(id, label_name, about, column, snmp)                                            \
    {                                                                                              \
        .name = (id), .type = PLUGIN_TEXT, .meaning = (about),                                     \
        .value = {OUTPUT("ibfabric_port_cable_info",                                               \
                         "The cable in a port, by the name that both of its ends give it.",        \
                         column, snmp),                                                            \
                  .label = (label_name)},                                                          \
    }

static const struct plugin_column port_columns[PORT_COLUMNS] = {
    [PORT_STATE] =
        GAUGE("state", "ibfabric_port_state",
              "The logical state: 1 down, 2 initializing, 3 armed, 4 active.", 20, "State"),
    [PORT_LINK_RATE] = GAUGE("link_rate", "ibfabric_port_link_rate_bytes_per_second",
                             "The data that the link can carry each way.", 21, "LinkRate",
                             .snmp_units = "megabits per second", .snmp_scale = 8e-6),
    [PORT_TRANSMIT_WAIT] =
        COUNTER("transmit_wait", "_ticks", "Ticks in which the port had data but could not send.",
                22, "TransmitWait", "ticks"),
    [PORT_TRANSMIT_BYTES] =
        COUNTER("transmit_bytes", "", "Bytes sent.", 23, "TransmitBytes", "bytes"),
    [PORT_RECEIVE_BYTES] =
        COUNTER("receive_bytes", "", "Bytes received.", 24, "ReceiveBytes", "bytes"),
    [PORT_TRANSMIT_PACKETS] =
        COUNTER("transmit_packets", "", "Packets sent.", 25, "TransmitPackets", "packets"),
    [PORT_RECEIVE_PACKETS] =
        COUNTER("receive_packets", "", "Packets received.", 26, "ReceivePackets", "packets"),
    [PORT_ALL_ERRORS] = {.name = "all_errors",
                         .type = PLUGIN_COUNTER,
                         .value = {OUTPUT("ibfabric_port_all_errors_total",
                                          "The sum of a port's twelve error counters. It is there "
                                          "at zero too, so increase() sees a first error.",
                                          27, "AllErrors")}},
    [PORT_FEC_CORRECTED] =
        COUNTER("fec_corrected", "_blocks", "Blocks that forward error correction repaired.", 28,
                "FecCorrected", "blocks"),
    [PORT_FEC_UNCORRECTABLE] =
        COUNTER("fec_uncorrectable", "_blocks", "Blocks that were too damaged to be repaired.", 29,
                "FecUncorrectable", "blocks"),
    [PORT_READ_FAILURES] = {.name = "read_failures",
                            .type = PLUGIN_COUNTER,
                            .value = {OUTPUT("ibfabric_port_read_failures_total",
                                             "Sweeps that could not read all of a port's counters.",
                                             30, "ReadFailures"),
                                      .hide_zero = true}},
    [PORT_CONNECTOR] =
        PEER_LABEL("connector", "This port's name on the front panel.", 31, "Connector"),
    [PORT_PEER_SYSTEM] = PEER_LABEL("peer_system", "The peer's system.", 32, "PeerSystem"),
    [PORT_PEER_BOARD] = PEER_LABEL("peer_board", "The peer's board.", 33, "PeerBoard"),
    [PORT_PEER_CHIP] = PEER_LABEL("peer_chip", "The peer's chip.", 34, "PeerChip"),
    [PORT_PEER_PORT] = PEER_LABEL("peer_port", "The port's number on that chip.", 35, "PeerPort"),
    [PORT_PEER_GUID] = PEER_LABEL("peer_guid", "That chip's node GUID.", 36, "PeerGuid"),
    [PORT_CABLE] = CABLE_INFO("cable", NULL, "The cable's switch end, as GUID/port.", 37, "Cable"),
    [PORT_CABLE_CONNECTOR] =
        CABLE_INFO("cable_connector", "connector", "This port's name on the front panel.", 0, NULL),
    [PORT_RACK] = CABLE_INFO("rack", NULL, "This end's rack, by the plan.", 38, "Rack"),
    [PORT_LABEL] =
        CABLE_INFO("label", NULL, "What this end is labelled, by the plan.", 39, "Label"),
};

static const struct plugin_column switch_columns[SWITCH_COLUMNS] = {
    [SWITCH_SUBJECT] = LABEL("message", NULL, "The switch, board or chip in words.", NULL, 20,
                             "Message", PLUGIN_SUBJECT),
    [SWITCH_LOST] = {.name = "switch_lost",
                     .type = PLUGIN_CONDITION,
                     .severity = PLUGIN_WARNING,
                     .meaning = "it was there, and all of its links are down",
                     .advice =
                         "Check its power and seating. If it was taken out, run hcactl forget.",
                     .options = PLUGIN_RAISED_ONCE_CLEARED,
                     .hold = FLAG("persistence"),
                     .value = {OUTPUT("ibfabric_switch_condition",
                                      "1, and present while the switch has this condition.", 21,
                                      "Lost"),
                               .labels = "condition=\"switch_lost\"", .hide_zero = true}},
    [SWITCH_COUNTERS_UNREAD] =
        {.name = "counters_unread",
         .type = PLUGIN_CONDITION,
         .severity = PLUGIN_NOTICE,
         .meaning = "it does not give its error counters, so a bad cable may go unseen",
         .advice =
             "Try perfquery on its LID. Its management agent may need a reset, or demand a key.",
         .hold = "5",
         .value = {OUTPUT("ibfabric_switch_condition",
                          "1, and present while the switch has this condition.", 22,
                          "CountersUnread"),
                   .labels = "condition=\"counters_unread\"", .hide_zero = true}},
};

#define MANAGER_LABEL(id, about, column, snmp)                                                     \
    LABEL(id, "ibfabric_subnet_manager_info",                                                      \
          "A subnet manager. One that does not answer has no state.", about, column, snmp, 0)

static const struct plugin_column manager_columns[MANAGER_COLUMNS] = {
    [MANAGER_SYSTEM] = MANAGER_LABEL("system", "The host or switch that it runs on.", 20, "System"),
    [MANAGER_STATE] =
        MANAGER_LABEL("state", "One of master, standby, discovering and not_active.", 21, "State"),
    [MANAGER_PRIORITY] =
        MANAGER_LABEL("priority", "0 to 15; the highest becomes master.", 22, "Priority"),
};

#define ERROR_COLUMN(id, error, class, snmp, file, bits, about)                                    \
    {                                                                                              \
        .name = (error),                                                                           \
        .type = PLUGIN_COUNTER,                                                                    \
        .meaning = (about),                                                                        \
        .overflow = OVERFLOW(error),                                                               \
        .value = {OUTPUT("ibfabric_port_errors_total",                                             \
                         "A port's errors of one kind. It appears with the first of them.",        \
                         PLUGIN_FIRST_SNMP_COLUMN + MAD_ERROR_##id, snmp),                         \
                  .labels = MAD_ERROR_LABELS(error, class)},                                       \
    },

static const struct plugin_column error_columns[MAD_ERROR_COUNT] = {MAD_ERRORS(ERROR_COLUMN)};

#define COLUMNS(array) .columns = (array), .column_count = PLUGIN_COUNT(array)
#define CHIP_KEYS                                                                                  \
    {"system", "System", "A switch or a host.", false},                                            \
        {"board", "Board", "A board of that system; empty if it has none.", false}, {              \
        "chip", "Chip", "A switch chip or an adapter.", false                                      \
    }
#define PLACE_KEYS(is_number)                                                                      \
    CHIP_KEYS, {                                                                                   \
        "port", "Port", "The port's number on that chip.", is_number                               \
    }
#define PHY_TABLE(id, snmp, arc, text)                                                             \
    .name = (id), .help = (text), .snmp_name = (snmp), .snmp_arc = (arc),                          \
    .max_rows = FABRIC_MAX_PORTS, .options = PLUGIN_OUTLASTS_BOOT | PLUGIN_SPARSE
#define KIND_KEY                                                                                   \
    { "kind", "Kind", "The kind of finding, such as missing_board.", false }

const struct plugin_table fabric_tables[TABLE_COUNT] = {
    [TABLE_STATUS] = {.name = "status",
                      .help = "The last discovery and sweep of the fabric.",
                      .snmp_name = "ibfStatus",
                      .snmp_arc = 1,
                      COLUMNS(status_columns)},
    [TABLE_PLAN] = {.name = "plan",
                    .help = "The plan that the fabric is compared with.",
                    .snmp_name = "ibfPlan",
                    .snmp_arc = 2,
                    COLUMNS(plan_columns)},
    [TABLE_KINDS] = {.name = "kinds",
                     .help = "The number of findings of each kind.",
                     .snmp_name = "ibfSummary",
                     .snmp_arc = 3,
                     .keys = {KIND_KEY},
                     COLUMNS(kind_columns)},
    [TABLE_FINDINGS] = {.name = "findings",
                        .help = "The ways in which the fabric differs from its plan.",
                        .snmp_name = "ibfFinding",
                        .snmp_arc = 4,
                        .max_rows = FABRIC_MAX_FINDINGS,
                        .keys = {KIND_KEY, PLACE_KEYS(false)},
                        COLUMNS(finding_columns)},
    [TABLE_PORTS] = {.name = "ports",
                     .help = "The fabric's ports that have, or had, a link.",
                     .snmp_name = "ibfPort",
                     .snmp_arc = 5,
                     .max_rows = FABRIC_MAX_PORTS,
                     .keys = {PLACE_KEYS(true)},
                     .options = PLUGIN_OUTLASTS_BOOT,
                     COLUMNS(port_columns)},
    [TABLE_ERRORS] = {.name = "errors",
                      .help = "The fabric's ports that have errors, with the kinds that they have.",
                      .snmp_name = "ibfError",
                      .snmp_arc = 6,
                      .max_rows = FABRIC_MAX_PORTS,
                      .keys = {PLACE_KEYS(true)},
                      .options = PLUGIN_OUTLASTS_BOOT | PLUGIN_SPARSE,
                      COLUMNS(error_columns)},
    [TABLE_CABLES] = {.name = "cables",
                      .help = "The cables that are or were up, each by its switch end.",
                      .snmp_name = "ibfCable",
                      .snmp_arc = 7,
                      .max_rows = FABRIC_MAX_PORTS,
                      .keys = {PLACE_KEYS(true)},
                      .options = PLUGIN_OUTLASTS_BOOT,
                      COLUMNS(fabric_cable_columns)},
    [TABLE_SWITCHES] = {.name = "switches",
                        .help = "The switches that are or were there, and their boards and chips.",
                        .snmp_name = "ibfSwitch",
                        .snmp_arc = 8,
                        .max_rows = FABRIC_MAX_PORTS,
                        .keys = {CHIP_KEYS},
                        .options = PLUGIN_OUTLASTS_BOOT,
                        COLUMNS(switch_columns)},
    [TABLE_MANAGERS] = {.name = "managers",
                        .help = "The subnet managers.",
                        .snmp_name = "ibfManager",
                        .snmp_arc = 9,
                        .keys = {{"guid", "Guid", "The GUID of the manager's port.", false}},
                        COLUMNS(manager_columns)},
    [TABLE_PHY] = {PHY_TABLE("phy", "ibfPhy", 10, "Each port's bit errors and module."),
                   .keys = {PLACE_KEYS(true)}, COLUMNS(fabric_phy_columns)},
    [TABLE_PHY_DETAIL] = {PHY_TABLE(
                              "phy_detail", "ibfSignal", 11,
                              "More of the physical layer, for ports in trouble or on request."),
                          .keys = {PLACE_KEYS(true)}, COLUMNS(fabric_phy_detail_columns)},
    [TABLE_PHY_LANES] = {PHY_TABLE("phy_lanes", "ibfLane", 12, "The lanes of those ports."),
                         .keys = {PLACE_KEYS(true), PHY_LANE_KEY},
                         COLUMNS(fabric_phy_lane_columns)},
    [TABLE_HEALTH] = {PHY_TABLE("health", "ibfHealth", 13,
                                "Each switch chip's temperature and firmware."),
                      .keys = {CHIP_KEYS}, COLUMNS(fabric_health_columns)},
    [TABLE_FANS] = {PHY_TABLE("fans", "ibfFan", 14, "Each switch's fans."),
                    .keys = {CHIP_KEYS, {"fan", "Fan", "The number of its tachometer.", true}},
                    COLUMNS(fabric_fan_columns)},
};
