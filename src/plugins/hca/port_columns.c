/* The columns of the two main tables: a port's state, errors and conditions, and its traffic. */
#include "plugins/hca/catalogue.h"
#include "plugins/hca/link.h"

#define OVERFLOW(counter, column, snmp)                                                            \
    CATALOGUE_OUTPUT("hca_port_counters_overflowed",                                               \
                     "The hardware counter is stuck at its maximum, so its total is too low and "  \
                     "its rate is unknown.",                                                       \
                     column, snmp "Stuck", .labels = "name=\"" counter "\"")

#define ERROR(id, error, class, snmp, file, bits, what)                                            \
    [MAD_ERROR_##id] = {                                                                           \
        .name = error "_errors",                                                                   \
        .type = PLUGIN_COUNTER,                                                                    \
        .meaning = (what),                                                                         \
        .options = MAD_ERROR_##id == MAD_ERROR_LINK_DOWNED ? PLUGIN_JOURNALED : 0,                 \
        .value = CATALOGUE_OUTPUT("hca_port_errors_total",                                         \
                                  "Errors on the port's link. Physical ones point to the cable, "  \
                                  "congestion to the traffic, configuration to the subnet.",       \
                                  100 + MAD_ERROR_##id, snmp "Errors",                             \
                                  .labels = MAD_ERROR_LABELS(error, class)),                       \
        .rate = CATALOGUE_OUTPUT("hca_port_errors_per_second",                                     \
                                 "Mean rate of errors over the rate window, once there has been "  \
                                 "one.",                                                           \
                                 120 + MAD_ERROR_##id, snmp "Rate",                                \
                                 .labels = MAD_ERROR_LABELS(error, class), CATALOGUE_PER_HOUR),    \
        .overflow = OVERFLOW(error, 140 + MAD_ERROR_##id, snmp),                                   \
    },

#define COUNTER(id, ...) CATALOGUE_COLUMN(COUNTER, id, "hca_port_" id "_total", __VA_ARGS__)
#define GAUGE(id, ...) CATALOGUE_COLUMN(GAUGE, id, "hca_port_" id, __VA_ARGS__)

#define INFO(id, ...)                                                                              \
    CATALOGUE_LABEL(id, "hca_port_info", "The port's link and addresses.", __VA_ARGS__)
#define SOURCE(id, ...)                                                                            \
    CATALOGUE_LABEL(id, "hca_port_source_info", "How the port's counters are read.", __VA_ARGS__)
#define PEER(id, ...)                                                                              \
    CATALOGUE_LABEL(id, "hca_port_peer_info",                                                      \
                    "The far end of the port's cable, as last seen while the link was up.",        \
                    __VA_ARGS__)

#define CONDITION(id, level, column, snmp, what, todo, ...)                                        \
    {                                                                                              \
        .name = (id), .type = PLUGIN_CONDITION, .severity = PLUGIN_##level, .meaning = (what),     \
        .advice = (todo),                                                                          \
        .value = CATALOGUE_OUTPUT("hca_port_condition", "1 while the port has this condition.",    \
                                  column, snmp, .labels = "condition=\"" id "\""),                 \
        __VA_ARGS__                                                                                \
    }

#define LOSSES_OF(what, kind, where, column)                                                       \
    {                                                                                              \
        kind, PLUGIN_AT_LIMIT | PLUGIN_UNTIL_QUIET | PLUGIN_REDUNDANT, (where),                    \
            .columns = (column), .limit = CATALOGUE_FLAG("flap-count"),                            \
            .window = CATALOGUE_FLAG("flap-window"), .noun = "losses of " what                     \
    }
#define LOSSES(...) LOSSES_OF("the link", __VA_ARGS__)

/* A loss of the link may show in the state, in a counter, or in both and a sample apart. Counting
 * each on its own never counts one twice. */
static const struct plugin_rule flapping[] = {
    LOSSES(PLUGIN_FALLS, NULL, "active"),
    LOSSES(PLUGIN_GAINS, NULL, "link_downed_errors"),
    LOSSES(PLUGIN_GAINS, NULL, "driver_link_downed"),
    LOSSES(PLUGIN_GAINS, "ethernet", "link_downed_errors"),
    {PLUGIN_EXPLAINED_BY, .columns = "last_down"},
};

static const struct plugin_rule down[] = {{PLUGIN_EXPLAINED_BY, .columns = "last_down"}};

static const struct plugin_rule bond_degraded[] = {
    LOSSES_OF("a member's link", PLUGIN_GAINS, "ethernet", "member_link_downed_errors")};

static const struct plugin_rule rate_degraded[] = {
    {PLUGIN_BELOW_BEST, .columns = "gigabits least_gigabits most_gigabits", .gate = "active",
     .noun = "Gb/s"}};

#define ERRORS(flag, what, ...)                                                                    \
    {                                                                                              \
        PLUGIN_GAINS, .limit = CATALOGUE_FLAG(flag), .window = CATALOGUE_FLAG("error-window"),     \
                      .noun = (what), __VA_ARGS__                                                  \
    }

/* Pulling a cable or training a link makes a burst of errors that says nothing of the link. */
static const struct plugin_rule link_errors[] = {
    ERRORS("symbol-error-limit", "symbol errors", .columns = "symbol_errors", .gate = "active"),
    ERRORS("link-error-limit", "receive, recovery, integrity and overrun errors",
           .columns = "receive_errors link_recovery_errors local_link_integrity_errors "
                      "excessive_buffer_overrun_errors",
           .gate = "active"),
    ERRORS("symbol-error-limit", "symbol errors", .table = "ethernet",
           .columns = "steady_symbol_errors"),
    ERRORS("link-error-limit", "CRC errors", .table = "ethernet", .columns = "steady_crc_errors"),
};

#define BIT_ERRORS(flag, column)                                                                   \
    ERRORS(flag, "unrepaired bit errors", .options = PLUGIN_SHARE_OF_BITS,                         \
           .columns = column " line_gigabits", .gate = "held")

static const struct plugin_rule bit_errors[] = {
    BIT_ERRORS("bit-error-limit", "bit_error_count"),
    BIT_ERRORS("ethernet-bit-error-limit", "ethernet_bit_error_count"),
};

#define OF_THE_MODULE .options = PLUGIN_ENDS_WITH_SERIAL

#define ANY(column, what)                                                                          \
    {                                                                                              \
        PLUGIN_GAINS, .columns = (column), .limit = "0", .window = CATALOGUE_FLAG("error-window"), \
                      .noun = (what)                                                               \
    }

static const struct plugin_rule pcie_errors[] = {
    ERRORS("pcie-error-limit", "correctable PCIe errors", .columns = "pcie_correctable"),
    ANY("pcie_uncorrectable", "uncorrectable PCIe errors"),
};

/* The driver may recover the adapter between two samples. */
static const struct plugin_rule firmware_fault[] = {
    ANY("firmware_crashes", "fatal firmware errors")};

static const struct plugin_rule fec_errors[] = {ERRORS(
    "fec-error-limit", "uncorrectable blocks", .table = "fec", .columns = "uncorrectable_blocks")};

#define ERROR_NAME(id, error, ...) error "_errors "

/* Not the transmit wait or the corrected blocks, which fill up on a healthy link. */
static const struct plugin_rule counter_overflow[] = {
    {PLUGIN_STUCK, .columns = MAD_ERRORS(ERROR_NAME)},
    {PLUGIN_STUCK, .table = "traffic",
     .columns = "transmit_bytes receive_bytes transmit_packets receive_packets"},
    {PLUGIN_STUCK, .table = "fec", .columns = "uncorrectable_blocks"},
};

static const struct plugin_rule retries_exceeded[] = {
    {PLUGIN_GAINS, PLUGIN_UNTIL_QUIET, "port_transport",
     "requester_transport_retries_exceeded requester_rnr_retries_exceeded", .limit = "0",
     .window = CATALOGUE_FLAG("retry-window"), .noun = "connections out of retries"}};

const struct plugin_column catalogue_port_columns[PORT_COLUMNS] = {
    [PORT_STATE] = {"state", PLUGIN_GAUGE, .options = PLUGIN_JOURNALED, .states = LINK_STATES,
                    .value = CATALOGUE_OUTPUT(
                        "hca_port_state",
                        "Logical state: 1 down, 2 initializing, 3 armed, 4 active.", 20, "State")},
    [PORT_PHYSICAL_STATE] = {"physical_state", PLUGIN_GAUGE, .states = LINK_PHYSICAL_STATES,
                             .value = CATALOGUE_OUTPUT(
                                 "hca_port_physical_state",
                                 "Physical state: 1 asleep, 2 polling, 3 disabled, 4 training, 5 "
                                 "up, 6 recovering from errors, 7 under test.",
                                 21, "PhysicalState")},
    [PORT_LINK_RATE] = GAUGE("link_rate_bytes_per_second",
                             "The data rate of the link as it trained, or of a bond.", 22,
                             "LinkRate", .snmp_units = "Mb/s", .snmp_scale = 8e-6),
    [PORT_ERRORED_SECONDS] =
        COUNTER("errored_seconds", "Seconds in which a physical error was seen to occur.", 23,
                "ErroredSeconds", .snmp_units = "seconds"),
    [PORT_CLEARS] = COUNTER("counters_cleared",
                            "Times that another tool, or a reset, cleared the port's counters.", 24,
                            "CountersCleared"),
    [PORT_READ_FAILURES] =
        COUNTER("read_failures", "Reads that the driver failed or refused.", 25, "ReadFailures"),
    [PORT_TIMESTAMP] = {.name = "sample_timestamp_seconds",
                        .type = PLUGIN_GAUGE,
                        .options = PLUGIN_KEEP_WHEN_STALE,
                        .value = CATALOGUE_OUTPUT("hca_port_sample_timestamp_seconds",
                                                  "When the port was last read.", 26, "SampleTime",
                                                  .snmp_units = "seconds since 1970")},

    [MAD_TRANSMIT_WAIT] = {.name = "transmit_wait_ticks",
                           .type = PLUGIN_COUNTER,
                           .value = CATALOGUE_OUTPUT("hca_port_transmit_wait_ticks_total",
                                                     "Ticks in which the port had data to send "
                                                     "but no credit: a sign of congestion.",
                                                     30, "TxWaitTicks"),
                           .overflow = OVERFLOW("transmit_wait", 31, "TxWait")},
    [PORT_FIRST_CAST] =
        COUNTER("transmit_unicast_packets", "Unicast packets sent.", 32, "TxUnicastPackets"),
    COUNTER("receive_unicast_packets", "Unicast packets received.", 33, "RxUnicastPackets"),
    COUNTER("transmit_multicast_packets", "Multicast packets sent.", 34, "TxMulticastPackets"),
    COUNTER("receive_multicast_packets", "Multicast packets received.", 35, "RxMulticastPackets"),

    [PORT_LINK_LAYER] = INFO("link_layer", 40, "LinkLayer", "InfiniBand or Ethernet."),
    [PORT_WIDTH] = INFO("width", 41, "Width", "The link's lanes, such as 4X."),
    [PORT_SPEED] = INFO("speed", 42, "Speed", "The speed of a lane, such as NDR."),
    [PORT_NETDEV] = INFO("netdev", 43, "Netdev", "The port's network interface."),
    [PORT_GUID] = INFO("port_guid", 44, "Guid", "The port's GUID."),
    [PORT_LID] = INFO("lid", 45, "Lid", "The port's address in its subnet, in decimal."),
    [PORT_SOURCE] = SOURCE("source", 46, "Source",
                           "Where port counters come from: mad or sysfs, or netlink for a port "
                           "that has only driver counters."),
    [PORT_DRIVER_SOURCE] = SOURCE("driver_source", 47, "DriverSource",
                                  "Where driver counters come from: netlink or sysfs."),
    [PORT_PEER_SYSTEM] = PEER("peer_system", 50, "PeerSystem", "The switch or host."),
    [PORT_PEER_BOARD] = PEER("peer_board", 51, "PeerBoard", "The board in that system."),
    [PORT_PEER_CHIP] = PEER("peer_chip", 52, "PeerChip", "The chip on that board."),
    [PORT_PEER_PORT] = PEER("peer_port", 53, "PeerPort", "The port of that chip."),
    [PORT_PEER_GUID] = PEER("peer_guid", 54, "PeerGuid", "That chip's node GUID."),
    [PORT_CABLE] = {.name = "cable",
                    .type = PLUGIN_TEXT,
                    .meaning = "The GUID and port of its switch end.",
                    .options = PLUGIN_COMMON_NAME,
                    .value = CATALOGUE_OUTPUT(
                        "hca_port_cable_info",
                        "The port's cable, under the name that the fabric collector gives it.", 56,
                        "Cable")},
    [PORT_SUBJECT] = {.name = "subject",
                      .type = PLUGIN_TEXT,
                      .options = PLUGIN_SUBJECT | PLUGIN_KEEP_WHEN_STALE,
                      .value = CATALOGUE_OUTPUT(NULL, "The port and its cable's far end, in words.",
                                                55, "Subject")},

    [PORT_DOWN] = CONDITION(
        "down", CRITICAL, 60, "Down", "the port was active and no longer is",
        "If it is down, check the cable and the switch port; if in init or armed, "
        "the subnet manager. If it has no state, read dmesg.",
        .options = PLUGIN_RAISED_ONCE_CLEARED | PLUGIN_RAISED_WHEN_LOST | PLUGIN_RAISED_AT_START,
        CATALOGUE_HOLD, CATALOGUE_RULES(down)),
    [PORT_FLAPPING] =
        CONDITION("flapping", CRITICAL, 61, "Flapping", "the link keeps going down and coming back",
                  "Drain the node. Reseat the cable at both ends, then replace it.",
                  CATALOGUE_RULES(flapping), OF_THE_MODULE),
    [PORT_RATE_DEGRADED] = CONDITION("rate_degraded", WARNING, 62, "RateDegraded",
                                     "the link is narrower or slower than it should be",
                                     "Reseat the cable at both ends so that the link retrains. If "
                                     "it stays slow, replace the cable.",
                                     .options = PLUGIN_RAISED_AT_START, CATALOGUE_HOLD,
                                     CATALOGUE_RULES(rate_degraded)),
    [PORT_PCIE_DEGRADED] =
        CONDITION("pcie_degraded", WARNING, 63, "PcieDegraded",
                  "a PCIe link on the way to the adapter is narrower or slower than its ends allow",
                  "Compare LnkSta with LnkCap in lspci -vv. Power-cycle the "
                  "node, then reseat the adapter and its riser."),
    [PORT_LINK_ERRORS] =
        CONDITION("link_errors", WARNING, 64, "LinkErrors", "the link is damaging data",
                  "Clean and reseat the cable at both ends. If errors go on, "
                  "replace it, then try another switch port.",
                  CATALOGUE_RULES(link_errors), OF_THE_MODULE),
    [PORT_FEC_ERRORS] = CONDITION("fec_errors", WARNING, 65, "FecErrors",
                                  "the link has more errors than error correction can repair",
                                  "Clean and reseat the cable, and check its modules' temperature. "
                                  "If errors go on, replace it.",
                                  CATALOGUE_RULES(fec_errors), OF_THE_MODULE),
    [PORT_PAUSE_STORM] = CONDITION("pause_storm", WARNING, 66, "PauseStorm",
                                   "flow control keeps the link paused for much of the time",
                                   "If this node sends the pauses, check its PCIe link and memory "
                                   "load. If it receives them, look for congestion at the switch."),
    [PORT_STALE] = CONDITION("stale", WARNING, 67, "Stale",
                             "the adapter has stopped answering, so its values are withheld",
                             "Look in dmesg for firmware command timeouts. The adapter may need a "
                             "reset.",
                             .options = PLUGIN_RAISED_WHEN_STALE),
    [PORT_COUNTER_OVERFLOW] = CONDITION("counter_overflow", NOTICE, 68, "CounterOverflow",
                                        "a counter is stuck at its maximum and hides new events",
                                        "Clear the port's counters with perfquery -R, or FEC's "
                                        "with perfquery -T -R. The totals here are kept.",
                                        CATALOGUE_RULES(counter_overflow)),
    [PORT_RETRIES_EXCEEDED] = CONDITION("retries_exceeded", NOTICE, 69, "RetriesExceeded",
                                        "a connection gave up on its peer",
                                        "Look first for a peer that crashed or lost its link. If "
                                        "only this node shows it, check this link.",
                                        CATALOGUE_RULES(retries_exceeded)),
    [PORT_NOT_ACTIVE] = CONDITION(
        "not_active", WARNING, 70, "NotActive",
        "the link is up, but the port has not become active",
        "Run sminfo. If a subnet manager answers, look for this port in its log.", .hold = "1m"),
    [PORT_BOND_DEGRADED] = CONDITION("bond_degraded", WARNING, 71, "BondDegraded",
                                     "a member of the port's bond is down, unused or unsteady",
                                     "Find the member in /proc/net/bonding. Check its cable, and "
                                     "its switch port's LACP settings.",
                                     CATALOGUE_HOLD, CATALOGUE_RULES(bond_degraded)),
    [PORT_NO_ROCE_ADDRESS] = CONDITION("no_roce_address", WARNING, 72, "NoRoceAddress",
                                       "the port is active, but has no address that RoCE can use",
                                       "Give its interface an IP address. If it is not meant for "
                                       "RDMA, leave it out with --collector.hca.device-exclude.",
                                       .hold = "1m"),
    [PORT_FIRMWARE_FAULT] =
        CONDITION("firmware_fault", WARNING, 73, "FirmwareFault",
                  "the adapter's firmware has reported a fault",
                  "Read dmesg and devlink health show. Reset the adapter, or power-cycle the node.",
                  CATALOGUE_RULES(firmware_fault)),
    [PORT_PCIE_ERRORS] = CONDITION("pcie_errors", WARNING, 74, "PcieErrors",
                                   "a PCIe link on the way to the adapter has errors",
                                   "Find the function in hca_device_pcie_errors_total or dmesg. "
                                   "Reseat the adapter and its riser.",
                                   CATALOGUE_RULES(pcie_errors)),
    [PORT_FIRMWARE_MISMATCH] = CONDITION("firmware_mismatch", WARNING, 75, "FirmwareMismatch",
                                         "the adapter's firmware is not the expected version",
                                         "Install that version and reset the adapter, or correct "
                                         "firmware= in --collector.hca.expect."),
    [PORT_BIT_ERRORS] =
        CONDITION("bit_errors", WARNING, 76, "BitErrors", PHY_BIT_ERRORS, PHY_BIT_ERRORS_ADVICE,
                  CATALOGUE_RULES(bit_errors), OF_THE_MODULE),
    [PORT_MODULE_ALARM] = CONDITION("module_alarm", WARNING, 77, "ModuleAlarm", PHY_MODULE_ALARM,
                                    PHY_MODULE_ALARM_ADVICE, OF_THE_MODULE),

    [PORT_IDENTITY] = CATALOGUE_INPUT(TEXT, "identity", PLUGIN_IDENTITY),
    [PORT_PLACE] = CATALOGUE_INPUT(TEXT, "place", PLUGIN_PLACE),
    [PORT_ACTIVE] = CATALOGUE_INPUT(GAUGE, "active", 0),
    [PORT_GIGABITS] = CATALOGUE_INPUT(GAUGE, "gigabits", 0),
    [PORT_LEAST_GIGABITS] = CATALOGUE_INPUT(GAUGE, "least_gigabits", 0),
    [PORT_MOST_GIGABITS] = CATALOGUE_INPUT(GAUGE, "most_gigabits", 0),
    [PORT_DRIVER_DOWNS] = CATALOGUE_INPUT(COUNTER, "driver_link_downed", PLUGIN_JOURNALED),
    [PORT_GROUPS] = CATALOGUE_INPUT(GAUGE, "groups", 0),
    [PORT_LINK] = CATALOGUE_INPUT(TEXT, "rate", PLUGIN_JOURNALED),
    [PORT_PEER] = CATALOGUE_INPUT(TEXT, "peer", PLUGIN_JOURNALED),
    [PORT_FIRMWARE] = CATALOGUE_INPUT(TEXT, "firmware", PLUGIN_JOURNALED),
    [PORT_FIRMWARE_CRASHES] = CATALOGUE_INPUT(COUNTER, "firmware_crashes", 0),
    [PORT_PCIE_CORRECTABLE] = CATALOGUE_INPUT(COUNTER, "pcie_correctable", 0),
    [PORT_PCIE_UNCORRECTABLE] = CATALOGUE_INPUT(COUNTER, "pcie_uncorrectable", 0),
    [PORT_MODEL] = CATALOGUE_INPUT(TEXT, "model", PLUGIN_RECALLED),
    [PORT_BIT_ERROR_COUNT] = CATALOGUE_INPUT(COUNTER, "bit_error_count", 0),
    [PORT_ETHERNET_BIT_ERRORS] = CATALOGUE_INPUT(COUNTER, "ethernet_bit_error_count", 0),
    [PORT_LINE_GIGABITS] = CATALOGUE_INPUT(GAUGE, "line_gigabits", 0),
    [PORT_HELD] = CATALOGUE_INPUT(GAUGE, "held", 0),
    [PORT_PHY_TIMESTAMP] = CATALOGUE_INPUT(GAUGE, "phy_timestamp", 0),
    [PORT_SERIAL] = CATALOGUE_INPUT(TEXT, "serial", PLUGIN_JOURNALED | PLUGIN_SERIAL_NUMBER),
    [PORT_LAST_DOWN] = CATALOGUE_INPUT(TEXT, "last_down", 0),

    MAD_ERRORS(ERROR)};

#define BYTES(id, verb, column, snmp)                                                              \
    {                                                                                              \
        .name = id "_bytes", .type = PLUGIN_COUNTER,                                               \
        .value = CATALOGUE_OUTPUT("hca_port_" id "_bytes_total", "Bytes " verb ".", column,        \
                                  snmp "Bytes", .snmp_units = "bytes"),                            \
        .rate = CATALOGUE_OUTPUT("hca_port_" id "_bytes_per_second",                               \
                                 "Mean rate of data " verb " over the rate window.", (column) + 1, \
                                 snmp "Rate", .snmp_units = "Mb/s", .snmp_scale = 8e-6),           \
        .peak = CATALOGUE_OUTPUT("hca_port_" id "_peak_bytes_per_second",                          \
                                 "Highest rate of data " verb " between two samples in the rate "  \
                                 "window.",                                                        \
                                 (column) + 2, snmp "PeakRate", .snmp_units = "Mb/s",              \
                                 .snmp_scale = 8e-6),                                              \
        .overflow = OVERFLOW(id "_bytes", (column) + 3, snmp "Bytes"),                             \
    }

#define PACKETS(id, verb, column, snmp)                                                            \
    {                                                                                              \
        .name = id "_packets", .type = PLUGIN_COUNTER,                                             \
        .value = CATALOGUE_OUTPUT("hca_port_" id "_packets_total", "Packets " verb ".", column,    \
                                  snmp "Packets"),                                                 \
        .rate =                                                                                    \
            CATALOGUE_OUTPUT(NULL, "Mean rate of packets " verb " over the rate window.",          \
                             (column) + 1, snmp "PacketRate", .snmp_units = "packets per second"), \
        .overflow = OVERFLOW(id "_packets", (column) + 3, snmp "Packets"),                         \
    }

const struct plugin_column catalogue_traffic_columns[TRAFFIC_COLUMNS] = {
    BYTES("transmit", "sent", 20, "Tx"),
    BYTES("receive", "received", 24, "Rx"),
    PACKETS("transmit", "sent", 28, "Tx"),
    PACKETS("receive", "received", 32, "Rx"),
};
