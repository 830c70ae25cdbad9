/* The fabric plugin's tables, and the indexes of their columns. */
#ifndef FABRIC_CATALOGUE_H
#define FABRIC_CATALOGUE_H

#include "mad/counters.h"
#include "phy/columns.h"
#include "plugin.h"

#define FLAG(name) "collector.fabric." name

#define FABRIC_FINDINGS_OF_A_KIND 1000
#define FABRIC_MAX_FINDINGS 30000
#define FABRIC_MAX_PORTS 400000

enum {
    TABLE_STATUS,
    TABLE_PLAN,
    TABLE_KINDS,
    TABLE_FINDINGS,
    TABLE_PORTS,
    TABLE_ERRORS, /* its columns are the twelve errors of enum mad_counter */
    TABLE_CABLES,
    TABLE_SWITCHES,
    TABLE_MANAGERS,
    TABLE_PHY, /* these three are in the order of enum phy_table */
    TABLE_PHY_DETAIL,
    TABLE_PHY_LANES,
    TABLE_HEALTH,
    TABLE_FANS,
    TABLE_COUNT
};

enum {
    STATUS_CHIPS,
    STATUS_CABLES,
    STATUS_DISCOVERY_SECONDS,
    STATUS_SWEEP_SECONDS,
    STATUS_PORTS_READ,
    STATUS_PORTS_UNANSWERED,
    STATUS_TIMESTAMP,
    STATUS_SUBJECT,
    STATUS_DISCOVERY_FAILED,
    STATUS_MASTER,
    STATUS_NO_SUBNET_MANAGER,
    STATUS_TWO_MASTERS,
    STATUS_NO_STANDBY,
    STATUS_PHY_PORTS,
    STATUS_PHY_UNANSWERED,
    STATUS_PHY_TIMESTAMP,
    STATUS_COLUMNS
};

enum { PLAN_CHIPS, PLAN_CABLES, PLAN_TIMESTAMP, PLAN_SUBJECT, PLAN_BROKEN, PLAN_COLUMNS };

enum {
    FINDING_PRESENT,
    FINDING_MESSAGE,
    FINDING_CONNECTOR,
    FINDING_PEER_SYSTEM,
    FINDING_PEER_BOARD,
    CONDITION_SWITCH_MISSING,
    CONDITION_UNREACHABLE,
    CONDITION_LINK_MISSING,
    CONDITION_MISCABLED,
    CONDITION_LINK_DEGRADED,
    CONDITION_UNPLANNED,
    FINDING_COLUMNS
};

enum {
    PORT_STATE,
    PORT_LINK_RATE,
    PORT_TRANSMIT_WAIT, /* these five are in the order of enum mad_counter */
    PORT_TRANSMIT_BYTES,
    PORT_RECEIVE_BYTES,
    PORT_TRANSMIT_PACKETS,
    PORT_RECEIVE_PACKETS,
    PORT_ALL_ERRORS,
    PORT_FEC_CORRECTED,
    PORT_FEC_UNCORRECTABLE,
    PORT_READ_FAILURES,
    PORT_CONNECTOR,
    PORT_PEER_SYSTEM,
    PORT_PEER_BOARD,
    PORT_PEER_CHIP,
    PORT_PEER_PORT,
    PORT_PEER_GUID,
    PORT_CABLE,
    PORT_CABLE_CONNECTOR,
    PORT_RACK,
    PORT_LABEL,
    PORT_COLUMNS
};

/* X(ID, name) for each counter by which a cable is judged; MAD_##ID is its mad_counter. */
#define END_COUNTERS(X)                                                                            \
    X(ERROR_SYMBOL, "symbol")                                                                      \
    X(ERROR_LINK_RECOVERY, "link_recovery")                                                        \
    X(ERROR_LINK_DOWNED, "link_downed")                                                            \
    X(ERROR_RECEIVE, "receive")                                                                    \
    X(ERROR_LOCAL_LINK_INTEGRITY, "local_link_integrity")                                          \
    X(ERROR_EXCESSIVE_BUFFER_OVERRUN, "excessive_buffer_overrun")                                  \
    X(FEC_UNCORRECTABLE, "fec_uncorrectable")

#define END_COUNTER_ID(id, name) END_##id,

enum { END_COUNTERS(END_COUNTER_ID) END_COUNTER_COUNT };

/* A cable has the keys of the end that names it. The other end is its peer. */
enum {
    CABLE_SUBJECT,
    CABLE_IDENTITY,
    CABLE_NAME,
    CABLE_LANE_OF,
    CABLE_TAKEN,
    CABLE_END, /* each of these three is followed by the peer's */
    CABLE_PEER_END,
    CABLE_LABEL,
    CABLE_PEER_LABEL,
    CABLE_LAST_DOWNED,
    CABLE_PEER_LAST_DOWNED,
    CABLE_PEER_SYSTEM,
    CABLE_PEER_BOARD,
    CABLE_PEER_CHIP,
    CABLE_PEER_PORT,
    CABLE_PEER_TYPE,
    CABLE_RATE,
    CABLE_LIKENESS,
    CABLE_STATE,
    CABLE_GIGABITS,
    CABLE_UNREAD_ENDS,
    CABLE_LIKE_GIGABITS,
    CABLE_IS_UP,
    CABLE_IS_ACTIVE,
    CABLE_IS_STEADY,
    CABLE_LINK_ERRORS,
    CABLE_FEC_ERRORS,
    CABLE_FLAPPING,
    CABLE_RATE_DEGRADED,
    CABLE_NOT_ACTIVE,
    CABLE_LINK_LOST,
    CABLE_HOST_LOST,
    CABLE_COUNTER_OVERFLOW,
    CABLE_BIT_ERRORS,
    CABLE_MODULE_ALARM,
    CABLE_ALARMED,
    CABLE_BLAME,
    CABLE_LAST_DOWN,
    CABLE_SERIAL, /* each of these three is followed by the peer's */
    CABLE_PEER_SERIAL,
    CABLE_PHY_ERRORS,
    CABLE_PEER_PHY_ERRORS,
    CABLE_PHY_HELD,
    CABLE_PEER_PHY_HELD,
    CABLE_COUNTERS,
    CABLE_PEER_COUNTERS = CABLE_COUNTERS + END_COUNTER_COUNT,
    CABLE_COLUMNS = CABLE_PEER_COUNTERS + END_COUNTER_COUNT
};

enum { SWITCH_SUBJECT, SWITCH_LOST, SWITCH_COUNTERS_UNREAD, SWITCH_COLUMNS };

enum { MANAGER_SYSTEM, MANAGER_STATE, MANAGER_PRIORITY, MANAGER_COLUMNS };

enum {
    HEALTH_TEMPERATURE,
    HEALTH_PEAK,
    HEALTH_LIMIT,
    HEALTH_UPTIME,
    HEALTH_FIRMWARE,
    HEALTH_BOARD,
    HEALTH_COLUMNS
};

enum { FAN_SPEED, FAN_FAULT, FAN_COLUMNS };

extern const struct plugin_column fabric_cable_columns[CABLE_COLUMNS];
extern const struct plugin_column fabric_phy_columns[PHY_COLUMNS];
extern const struct plugin_column fabric_phy_detail_columns[PHY_DETAIL_COLUMNS];
extern const struct plugin_column fabric_phy_lane_columns[PHY_LANE_COLUMNS];
extern const struct plugin_column fabric_health_columns[HEALTH_COLUMNS];
extern const struct plugin_column fabric_fan_columns[FAN_COLUMNS];

extern const struct plugin_table fabric_tables[TABLE_COUNT];

enum { FABRIC_FLAG_COUNT = 22 };
extern const struct plugin_flag fabric_flags[FABRIC_FLAG_COUNT];

#endif
