/* The plugin's tables, and the place of each value in their rows. */
#ifndef HCA_CATALOGUE_H
#define HCA_CATALOGUE_H

#include "mad/counters.h"
#include "phy/columns.h"
#include "plugin.h"
#include "plugins/hca/compat.h"
#include "plugins/hca/transport.h"

/* Those of one source stand together: see sources.c. */
enum hca_table {
    /* Sampled with the ports: see idle.c. */
    TABLE_PORT,
    TABLE_TRAFFIC,
    TABLE_PORT_TRANSPORT,
    TABLE_PORT_EVENTS,
    TABLE_PORT_VALUES,
    TABLE_DEVICE_TRANSPORT,
    TABLE_DEVICE_EVENTS,
    TABLE_DEVICE_VALUES,
    TABLE_COMPAT,
    TABLE_NODE,
    TABLE_GROUP,
    /* Sampled at the slow interval. */
    TABLE_DEVICE,
    TABLE_TEMPERATURE,
    TABLE_PCIE_ERRORS,
    TABLE_HEALTH,
    TABLE_COMPAT_INFO,
    TABLE_FEC,
    TABLE_PAUSE,
    TABLE_ETHERNET,
    TABLE_QUEUE_PAIRS,
    /* Sampled at the physical layer's interval; in the order of enum phy_table. */
    TABLE_PHY,
    TABLE_PHY_DETAIL,
    TABLE_PHY_LANES,
    TABLE_COUNT,
};

/* It starts with the twelve errors and the transmit wait, as enum mad_counter does. */
enum port_column {
    PORT_FIRST_CAST = MAD_TRANSMIT_WAIT + 1,
    PORT_STATE = PORT_FIRST_CAST + 4,
    PORT_PHYSICAL_STATE,
    PORT_LINK_RATE,
    PORT_ERRORED_SECONDS,
    PORT_CLEARS,
    PORT_READ_FAILURES,
    PORT_TIMESTAMP,
    PORT_LINK_LAYER,
    PORT_WIDTH,
    PORT_SPEED,
    PORT_NETDEV,
    PORT_GUID,
    PORT_LID,
    PORT_SOURCE,
    PORT_DRIVER_SOURCE,
    PORT_PEER_SYSTEM,
    PORT_PEER_BOARD,
    PORT_PEER_CHIP,
    PORT_PEER_PORT,
    PORT_PEER_GUID,
    PORT_CABLE,
    PORT_SUBJECT,
    PORT_DOWN,
    PORT_FLAPPING,
    PORT_RATE_DEGRADED,
    PORT_PCIE_DEGRADED,
    PORT_LINK_ERRORS,
    PORT_FEC_ERRORS,
    PORT_PAUSE_STORM,
    PORT_STALE,
    PORT_COUNTER_OVERFLOW,
    PORT_RETRIES_EXCEEDED,
    PORT_NOT_ACTIVE,
    PORT_BOND_DEGRADED,
    PORT_NO_ROCE_ADDRESS,
    PORT_FIRMWARE_FAULT,
    PORT_PCIE_ERRORS,
    PORT_FIRMWARE_MISMATCH,
    PORT_BIT_ERRORS,
    PORT_MODULE_ALARM,
    /* Inputs of the rules and of the journal. */
    PORT_IDENTITY,
    PORT_PLACE,
    PORT_ACTIVE,
    PORT_GIGABITS,
    PORT_LEAST_GIGABITS,
    PORT_MOST_GIGABITS,
    PORT_DRIVER_DOWNS,
    PORT_GROUPS,
    PORT_LINK,
    PORT_PEER,
    PORT_FIRMWARE,
    PORT_FIRMWARE_CRASHES,
    PORT_PCIE_CORRECTABLE,
    PORT_PCIE_UNCORRECTABLE,
    PORT_MODEL,
    PORT_BIT_ERROR_COUNT,
    PORT_ETHERNET_BIT_ERRORS,
    PORT_LINE_GIGABITS,
    PORT_HELD,
    PORT_PHY_TIMESTAMP,
    PORT_SERIAL,
    PORT_LAST_DOWN,
    PORT_COLUMNS,
};

/* In the order of enum mad_counter, from MAD_TRANSMIT_BYTES and from MAD_FEC_CORRECTED. */
enum { TRAFFIC_COLUMNS = 4 };
enum fec_column { FEC_CORRECTED, FEC_UNCORRECTABLE, FEC_COLUMNS };

enum ethernet_column {
    ETHERNET_CRC,
    ETHERNET_SYMBOL,
    ETHERNET_LINK_DOWN,
    ETHERNET_ERRORS,
    ETHERNET_FIRST_STEADY = ETHERNET_ERRORS, /* the first two again, for the rules */
    ETHERNET_MTU = ETHERNET_FIRST_STEADY + ETHERNET_LINK_DOWN,
    ETHERNET_PFC,
    ETHERNET_TRUST,
    ETHERNET_ROCE_VERSION,
    ETHERNET_GID_INDEX,
    ETHERNET_MEMBER_DOWN,
    ETHERNET_COLUMNS,
};

enum health_column { HEALTH_FAILED, HEALTH_ERRORS, HEALTH_COLUMNS };

/* What a device may have too many of. */
enum limit { LIMIT_PORTS, LIMIT_COUNTERS, LIMIT_MEMBERS, LIMIT_SENSORS, LIMIT_COUNT };

enum device_column {
    DEVICE_DRIVER,
    DEVICE_NODE_GUID,
    DEVICE_SYSTEM_GUID,
    DEVICE_FIRMWARE,
    DEVICE_BOARD,
    DEVICE_TYPE,
    DEVICE_DESCRIPTION,
    DEVICE_PCI_ADDRESS,
    DEVICE_TEXTS,
    DEVICE_PCIE_LANES = DEVICE_TEXTS,
    DEVICE_PCIE_MAX_LANES,
    DEVICE_PCIE_SPEED,
    DEVICE_PCIE_MAX_SPEED,
    DEVICE_FIRST_LEFT_OUT,
    DEVICE_COLUMNS = DEVICE_FIRST_LEFT_OUT + LIMIT_COUNT,
};

enum node_column {
    NODE_SUBJECT,
    NODE_PORTS_MISSING,
    NODE_ADAPTER_LOST,
    NODE_SHORTFALLS,
    NODE_DEVICES_LEFT_OUT,
    NODE_COLUMNS
};
enum group_column { GROUP_EXPECTED, GROUP_ACTIVE, GROUP_COLUMNS };

/* PORT_PLACE is this, the PCI address, a slash and the port. */
#define CATALOGUE_PLACE "adapter at "

extern const struct plugin_table catalogue_tables[TABLE_COUNT];

/* From port_columns.c. */
extern const struct plugin_column catalogue_port_columns[PORT_COLUMNS];
extern const struct plugin_column catalogue_traffic_columns[TRAFFIC_COLUMNS];

/* For the two files that define columns. */

#define CATALOGUE_OUTPUT(family, text, column, snmp, ...)                                          \
    { .metric = (family), .help = (text), .snmp_column = (column), .snmp_name = snmp, __VA_ARGS__ }

#define CATALOGUE_COLUMN(kind, id, ...)                                                            \
    { .name = (id), .type = PLUGIN_##kind, .value = CATALOGUE_OUTPUT(__VA_ARGS__) }

#define CATALOGUE_LABEL(id, family, text, column, snmp, what)                                      \
    {                                                                                              \
        .name = (id), .type = PLUGIN_TEXT, .meaning = (what),                                      \
        .value = CATALOGUE_OUTPUT(family, text, column, snmp)                                      \
    }

#define CATALOGUE_INPUT(kind, id, more)                                                            \
    { .name = (id), .type = PLUGIN_##kind, .options = PLUGIN_INPUT | (more) }

#define CATALOGUE_FLAG(name) "collector.hca." name
#define CATALOGUE_RULES(array) .rules = (array), .rule_count = PLUGIN_COUNT(array)
#define CATALOGUE_HOLD .hold = CATALOGUE_FLAG("hold")

#define CATALOGUE_PER_HOUR .hide_zero = true, .snmp_units = "errors per hour", .snmp_scale = 3600

#endif
