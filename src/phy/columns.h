/* The columns of the physical layer's three tables, which the hca and the fabric plugin both have.
 * `prefix` begins their families' names. */
#ifndef PHY_COLUMNS_H
#define PHY_COLUMNS_H

#include "phy/port.h"

/* All that a healthy port of a large fabric has. */
enum {
    PHY_COLUMN_BITS,
    PHY_COLUMN_ERRORS,
    PHY_COLUMN_VENDOR = PHY_COLUMN_ERRORS + PHY_STAGES,
    PHY_COLUMN_PART,
    PHY_COLUMN_SERIAL,
    PHY_COLUMN_TYPE,
    PHY_COLUMN_LENGTH,
    PHY_COLUMN_TEMPERATURE,
    PHY_COLUMN_LINK_DOWN,
    PHY_COLUMNS
};

enum {
    PHY_DETAIL_RATIOS,
    PHY_DETAIL_RETRANSMISSIONS = PHY_DETAIL_RATIOS + PHY_STAGES,
    PHY_DETAIL_HIGHEST_BIN = PHY_DETAIL_RETRANSMISSIONS + PHY_RETRANSMISSIONS,
    PHY_DETAIL_MOST_SYMBOLS,
    PHY_DETAIL_CODE,
    PHY_DETAIL_DIAGNOSIS,
    PHY_DETAIL_LINK_DOWN,
    PHY_DETAIL_VOLTAGE,
    PHY_DETAIL_LIMITS,
    PHY_DETAIL_COLUMNS = PHY_DETAIL_LIMITS + PHY_MEASURES * PHY_LIMITS
};

/* The last three are in the order of enum phy_measure. */
enum { PHY_LANE_ERRORS, PHY_LANE_RECEIVED, PHY_LANE_SENT, PHY_LANE_BIAS, PHY_LANE_COLUMNS };

#define PHY_COLUMN(kind, id, family, text, column, snmp, ...)                                      \
    {                                                                                              \
        .name = (id), .type = PLUGIN_##kind, .value = {                                            \
            .metric = (family),                                                                    \
            .help = (text),                                                                        \
            .snmp_column = (column),                                                               \
            .snmp_name = (snmp),                                                                   \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

#define PHY_LABEL(id, family, text, column, snmp, about)                                           \
    {                                                                                              \
        .name = (id), .type = PLUGIN_TEXT, .meaning = (about), .value = {                          \
            .metric = (family),                                                                    \
            .help = (text),                                                                        \
            .snmp_column = (column),                                                               \
            .snmp_name = (snmp)                                                                    \
        }                                                                                          \
    }

#define PHY_IN_CELSIUS                                                                             \
    .snmp_units = "thousandths of a degree Celsius", .snmp_scale = 1e3, .snmp_signed = true
#define PHY_IN_VOLTS .snmp_units = "millivolts", .snmp_scale = 1e3
#define PHY_IN_WATTS .snmp_units = "nanowatts", .snmp_scale = 1e9
#define PHY_IN_AMPERES .snmp_units = "microamperes", .snmp_scale = 1e6

#define PHY_ERRORS(prefix, stage, column, snmp)                                                    \
    PHY_COLUMN(COUNTER, stage "_errors", prefix "phy_errors_total",                                \
               "Bit errors: raw ones as they arrive, which healthy links have many of; effective " \
               "ones after error correction; symbol errors after retransmission too.",             \
               column, snmp "Errors", .labels = "stage=\"" stage "\"")

#define PHY_IDENTITY(prefix, id, column, snmp, about)                                              \
    PHY_LABEL(id, prefix "module_info", "The cable's module that was last seen in the port.",      \
              column, snmp, about)

#define PHY_LAST_DOWN "Why the link last went down, and whose end took it down."

#define PHY_PORT_COLUMN_LIST(prefix)                                                               \
    PHY_COLUMN(COUNTER, "received_bits", prefix "phy_received_bits_total",                         \
               "Bits received at the line's rate, with or without traffic.", 20, "RxBits"),        \
        PHY_ERRORS(prefix, "raw", 21, "Raw"), PHY_ERRORS(prefix, "effective", 22, "Effective"),    \
        PHY_ERRORS(prefix, "symbol", 23, "Symbol"),                                                \
        PHY_IDENTITY(prefix, "vendor", 24, "Vendor", "Its maker."),                                \
        PHY_IDENTITY(prefix, "part", 25, "Part", "Its part number."),                              \
        PHY_IDENTITY(prefix, "serial", 26, "Serial", "Its serial number."),                        \
        PHY_IDENTITY(prefix, "type", 27, "ModuleType",                                             \
                     "Its form and medium, such as OSFP optical module."),                         \
        PHY_IDENTITY(prefix, "length", 28, "Length",                                               \
                     "The cable's length, such as 30 m, if it says."),                             \
        PHY_COLUMN(GAUGE, "temperature_celsius", prefix "module_temperature_celsius",              \
                   "The module's temperature.", 29, "Temperature", PHY_IN_CELSIUS),                \
        PHY_LABEL("last_down", NULL, PHY_LAST_DOWN, 30, "LastDown", NULL)

#define PHY_RATIO(prefix, stage, column, snmp, units, scale)                                       \
    PHY_COLUMN(GAUGE, stage "_ratio", prefix "bit_error_ratio",                                    \
               "Errors for each bit received between the last two reads, if the link held.",       \
               column, snmp "Ratio", .labels = "stage=\"" stage "\"",                              \
               .snmp_units = "errors in 1" units " bits", .snmp_scale = (scale))

#define PHY_STATUS(prefix, id, column, snmp, about)                                                \
    PHY_LABEL(id, prefix "phy_status_info", "What the firmware says of the link.", column, snmp,   \
              about)

#define PHY_LIMIT(prefix, id, unit, side, what, column, snmp, ...)                                 \
    PHY_COLUMN(GAUGE, id "_" side "_limit", prefix "module_" id "_limit_" unit,                    \
               "The module's own alarm limit for " what ".", column, snmp,                         \
               .labels = "limit=\"" side "\"", __VA_ARGS__)
#define PHY_BOTH_LIMITS(prefix, id, unit, what, column, snmp, ...)                                 \
    PHY_LIMIT(prefix, id, unit, "high", what, column, snmp "High", __VA_ARGS__),                   \
        PHY_LIMIT(prefix, id, unit, "low", what, (column) + 1, snmp "Low", __VA_ARGS__)

#define PHY_DETAIL_COLUMN_LIST(prefix)                                                             \
    PHY_RATIO(prefix, "raw", 20, "Raw", "e12", 1e12),                                              \
        PHY_RATIO(prefix, "effective", 21, "Effective", "e15", 1e15),                              \
        PHY_RATIO(prefix, "symbol", 22, "Symbol", "e15", 1e15),                                    \
        PHY_COLUMN(COUNTER, "rejected_codewords", prefix "phy_rejected_codewords_total",           \
                   "Codewords that arrived damaged, and were asked for again.", 23, "Rejected"),   \
        PHY_COLUMN(COUNTER, "retransmitted_codewords", prefix "phy_retransmitted_codewords_total", \
                   "Codewords that the port sent again.", 24, "Retransmitted"),                    \
        PHY_COLUMN(COUNTER, "retransmissions", prefix "phy_retransmissions_total",                 \
                   "Times that the port had to send codewords again.", 25, "Retransmissions"),     \
        PHY_COLUMN(GAUGE, "fec_highest_bin", prefix "phy_fec_highest_bin",                         \
                   "The highest bin of the FEC histogram that has counted a codeword since it "    \
                   "was cleared.",                                                                 \
                   26, "HighestBin"),                                                              \
        PHY_COLUMN(                                                                                \
            GAUGE, "fec_most_bad_symbols", prefix "phy_fec_most_bad_symbols",                      \
            "The most bad symbols that a codeword of that bin has. RS(544,514) corrects 15.", 27,  \
            "MostBadSymbols"),                                                                     \
        PHY_COLUMN(GAUGE, "diagnosis_code", prefix "phy_diagnosis_code",                           \
                   "The firmware's diagnosis: 0 fine, 15 a bad signal, 57 no signal, 1024 "        \
                   "unplugged, 1030 overheated, and more.",                                        \
                   28, "DiagnosisCode"),                                                           \
        PHY_STATUS(prefix, "diagnosis", 29, "Diagnosis", "That diagnosis in its own words."),      \
        PHY_STATUS(prefix, "last_down", 0, NULL, PHY_LAST_DOWN),                                   \
        PHY_COLUMN(GAUGE, "voltage_volts", prefix "module_voltage_volts", "The module's supply.",  \
                   30, "Voltage", PHY_IN_VOLTS),                                                   \
        PHY_BOTH_LIMITS(prefix, "temperature", "celsius", "its temperature", 31, "Temperature",    \
                        PHY_IN_CELSIUS),                                                           \
        PHY_BOTH_LIMITS(prefix, "voltage", "volts", "its supply", 33, "Voltage", PHY_IN_VOLTS),    \
        PHY_BOTH_LIMITS(prefix, "receive_power", "watts", "the light that a lane receives", 35,    \
                        "RxPower", PHY_IN_WATTS),                                                  \
        PHY_BOTH_LIMITS(prefix, "transmit_power", "watts", "the light that a lane sends", 37,      \
                        "TxPower", PHY_IN_WATTS),                                                  \
        PHY_BOTH_LIMITS(prefix, "bias", "amperes", "a laser's current", 39, "Bias",                \
                        PHY_IN_AMPERES)

#define PHY_LANE_COLUMN_LIST(prefix)                                                               \
    PHY_COLUMN(COUNTER, "raw_errors", prefix "phy_lane_errors_total", "A lane's raw bit errors.",  \
               20, "RawErrors"),                                                                   \
        PHY_COLUMN(GAUGE, "receive_power_watts", prefix "module_receive_power_watts",              \
                   "The light that a lane receives.", 21, "RxPower", PHY_IN_WATTS),                \
        PHY_COLUMN(GAUGE, "transmit_power_watts", prefix "module_transmit_power_watts",            \
                   "The light that a lane sends.", 22, "TxPower", PHY_IN_WATTS),                   \
        PHY_COLUMN(GAUGE, "bias_amperes", prefix "module_bias_amperes",                            \
                   "The current through a lane's laser.", 23, "Bias", PHY_IN_AMPERES)

#define PHY_LANE_KEY                                                                               \
    { "lane", "Lane", "The port's lane, from 0.", true }

/* What the two plugins say of the conditions. */
#define PHY_BIT_ERRORS "the link has bit errors that nothing could repair"
#define PHY_BIT_ERRORS_ADVICE                                                                      \
    "Clean and reseat both ends. If errors go on, replace the cable or the module; hcactl cable "  \
    "prints the ticket."
#define PHY_MODULE_ALARM "a module is outside its own limits"
#define PHY_MODULE_ALARM_ADVICE                                                                    \
    "For weak light, clean and reseat both ends, then replace the sender or the fibre. For heat, " \
    "check the airflow."

#endif
