/* The columns of the tables that --collector.fabric.phy fills. */
#include "plugins/fabric/catalogue.h"

const struct plugin_column fabric_phy_columns[PHY_COLUMNS] = {
    PHY_PORT_COLUMN_LIST("ibfabric_port_")};

const struct plugin_column fabric_phy_detail_columns[PHY_DETAIL_COLUMNS] = {
    PHY_DETAIL_COLUMN_LIST("ibfabric_port_")};

const struct plugin_column fabric_phy_lane_columns[PHY_LANE_COLUMNS] = {
    PHY_LANE_COLUMN_LIST("ibfabric_port_")};

#define GAUGE(id, ...) PHY_COLUMN(GAUGE, id, "ibfabric_switch_" id, __VA_ARGS__)
#define FIRMWARE(id, about, more, column, snmp)                                                    \
    {                                                                                              \
        .name = (id), .type = PLUGIN_TEXT, .meaning = (about), .options = (more), .value = {       \
            "ibfabric_switch_firmware_info",                                                       \
            "The firmware that a switch chip runs.",                                               \
            .snmp_column = (column),                                                               \
            .snmp_name = (snmp)                                                                    \
        }                                                                                          \
    }

const struct plugin_column fabric_health_columns[HEALTH_COLUMNS] = {
    GAUGE("temperature_celsius", "The switch chip's temperature.", 20, "Temperature",
          PHY_IN_CELSIUS),
    GAUGE("peak_temperature_celsius", "The highest that it has recorded.", 21, "PeakTemperature",
          PHY_IN_CELSIUS),
    GAUGE("temperature_limit_celsius", "Its own warning limit.", 22, "TemperatureLimit",
          PHY_IN_CELSIUS),
    GAUGE("uptime_seconds", "For how long its firmware had run when it was last read.", 23,
          "Uptime", .snmp_units = "seconds"),
    FIRMWARE("firmware", "Its version.", PLUGIN_JOURNALED, 24, "Firmware"),
    FIRMWARE("board_id", "The board's identifier (PSID).", 0, 25, "BoardId"),
};

const struct plugin_column fabric_fan_columns[FAN_COLUMNS] = {
    GAUGE("fan_rpm", "A fan's revolutions a minute.", 20, "Speed", .snmp_units = "rpm"),
    GAUGE("fan_fault", "1 while the switch finds a fan too slow or too fast.", 21, "Fault"),
};
