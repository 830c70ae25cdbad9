/* The columns of the table of cables, and the rules that judge them: those of a host's port,
 * applied to each end. */
#include "plugins/fabric/catalogue.h"

#define LOSSES(kind, column)                                                                       \
    {                                                                                              \
        kind, PLUGIN_AT_LIMIT | PLUGIN_UNTIL_QUIET | PLUGIN_REDUNDANT,                             \
            .columns = (column), .limit = FLAG("flap-count"), .window = FLAG("flap-window"),       \
            .noun = "losses of the link"                                                           \
    }

/* One loss may show in the state and in both ends' counters, so each is counted on its own. */
static const struct plugin_rule flapping[] = {
    LOSSES(PLUGIN_FALLS, "up"),
    LOSSES(PLUGIN_GAINS, "link_downed"),
    LOSSES(PLUGIN_GAINS, "peer_link_downed"),
    {PLUGIN_EXPLAINED_BY, .columns = "last_down"},
};

#define ERRORS(flag, names, what)                                                                  \
    {                                                                                              \
        PLUGIN_GAINS, .columns = (names), .gate = "steady", .limit = FLAG(flag),                   \
                      .window = FLAG("error-window"), .noun = (what)                               \
    }

#define DAMAGE(end)                                                                                \
    end "receive " end "link_recovery " end "local_link_integrity " end "excessive_buffer_overrun"

static const struct plugin_rule link_errors[] = {
    ERRORS("symbol-error-limit", "symbol", "symbol errors at the first end"),
    ERRORS("symbol-error-limit", "peer_symbol", "symbol errors at the second end"),
    ERRORS("link-error-limit", DAMAGE(""),
           "receive, recovery, integrity and overrun errors at the first end"),
    ERRORS("link-error-limit", DAMAGE("peer_"),
           "receive, recovery, integrity and overrun errors at the second end"),
};

static const struct plugin_rule fec_errors[] = {
    ERRORS("fec-error-limit", "fec_uncorrectable", "uncorrectable blocks at the first end"),
    ERRORS("fec-error-limit", "peer_fec_uncorrectable", "uncorrectable blocks at the second end"),
};

#define BIT_ERRORS(end, where)                                                                     \
    {                                                                                              \
        PLUGIN_GAINS, PLUGIN_SHARE_OF_BITS, .columns = end "bit_error_count gigabits",             \
                                            .gate = end "held", .limit = FLAG("bit-error-limit"),  \
                                            .window = FLAG("error-window"),                        \
                                            .noun = "unrepaired bit errors at the " where " end"   \
    }

static const struct plugin_rule bit_errors[] = {
    BIT_ERRORS("", "first"),
    BIT_ERRORS("peer_", "second"),
    {PLUGIN_EXPLAINED_BY, .columns = "blame"},
};

static const struct plugin_rule rate_degraded[] = {{PLUGIN_BELOW_BEST, PLUGIN_LEAST_BY_LIKE,
                                                    .columns = "gigabits like_gigabits",
                                                    .gate = "active", .noun = "Gb/s"}};

#define BOTH_NAMES(id, name) name " peer_" name " "

static const struct plugin_rule counter_overflow[] = {
    {PLUGIN_STUCK, .columns = END_COUNTERS(BOTH_NAMES)}};

#define COLUMN(kind, id, about, more, ...)                                                         \
    { .name = (id), .type = PLUGIN_##kind, .meaning = (about), .options = (more), __VA_ARGS__ }
#define INPUT(kind, id, more) COLUMN(kind, id, NULL, PLUGIN_INPUT | (more))
#define SNMP(column, name) .value = {.snmp_column = (column), .snmp_name = (name)}

#define CONDITION(id, level, column, snmp, what, todo, ...)                                        \
    {                                                                                              \
        .name = (id), .type = PLUGIN_CONDITION, .severity = PLUGIN_##level, .meaning = (what),     \
        .advice = (todo),                                                                          \
        .value = {.metric = "ibfabric_port_condition",                                             \
                  .help = "1, and present while the cable in this port has this condition.",       \
                  .labels = "condition=\"" id "\"",                                                \
                  .hide_zero = true,                                                               \
                  .snmp_column = (column),                                                         \
                  .snmp_name = (snmp)},                                                            \
        __VA_ARGS__                                                                                \
    }
#define RULES(array) .rules = (array), .rule_count = PLUGIN_COUNT(array)
#define OF_THE_MODULES .options = PLUGIN_ENDS_WITH_SERIAL
#define HOLD .hold = FLAG("persistence")

#define BOTH_COUNTERS(id, name)                                                                    \
    [CABLE_COUNTERS + END_##id] =                                                                  \
        INPUT(COUNTER, name, END_##id == END_ERROR_LINK_DOWNED ? PLUGIN_JOURNALED : 0),            \
                      [CABLE_PEER_COUNTERS + END_##id] = INPUT(COUNTER, "peer_" name, 0),

const struct plugin_column fabric_cable_columns[CABLE_COLUMNS] = {
    [CABLE_SUBJECT] = COLUMN(TEXT, "message", "The cable in words, with both of its ends.",
                             PLUGIN_SUBJECT, SNMP(20, "Message")),
    [CABLE_IDENTITY] = INPUT(TEXT, "identity", PLUGIN_IDENTITY),
    [CABLE_NAME] = COLUMN(TEXT, "cable", "Its switch end, as GUID/port.",
                          PLUGIN_RECALLED | PLUGIN_COMMON_NAME, SNMP(21, "Name")),
    [CABLE_LANE_OF] = INPUT(TEXT, "lane_of", PLUGIN_RECALLED | PLUGIN_PART_OF),
    [CABLE_TAKEN] = INPUT(TEXT, "taken", PLUGIN_RECALLED), /* the identity's end 1 or 2; or 0 */
    [CABLE_END] = COLUMN(TEXT, "end", "The first end in words.", PLUGIN_RECALLED),
    [CABLE_PEER_END] = COLUMN(TEXT, "peer_end", "The second end in words.", PLUGIN_RECALLED),
    [CABLE_LABEL] = COLUMN(TEXT, "label", "What the first end is labelled.", PLUGIN_RECALLED),
    [CABLE_PEER_LABEL] =
        COLUMN(TEXT, "peer_label", "What the second end is labelled.", PLUGIN_RECALLED),
    [CABLE_LAST_DOWNED] = INPUT(TEXT, "downed", PLUGIN_RECALLED),
    [CABLE_PEER_LAST_DOWNED] = INPUT(TEXT, "peer_downed", PLUGIN_RECALLED),
    [CABLE_PEER_SYSTEM] = COLUMN(TEXT, "peer_system", "The second end's system.", PLUGIN_RECALLED),
    [CABLE_PEER_BOARD] = COLUMN(TEXT, "peer_board", "Its board.", PLUGIN_RECALLED),
    [CABLE_PEER_CHIP] = COLUMN(TEXT, "peer_chip", "Its chip.", PLUGIN_RECALLED),
    [CABLE_PEER_PORT] =
        COLUMN(GAUGE, "peer_port", "Its port; 0 if another cable has taken that.", 0),
    [CABLE_PEER_TYPE] = COLUMN(TEXT, "peer_type", "Whether it is a switch or a host.", 0),
    [CABLE_RATE] =
        COLUMN(TEXT, "rate", "The link's width and speed.", PLUGIN_JOURNALED | PLUGIN_RECALLED),
    [CABLE_LIKENESS] = INPUT(TEXT, "likeness", PLUGIN_RECALLED), /* its kind, and its top rate */
    [CABLE_STATE] = COLUMN(GAUGE, "state", "The lower of its ends' logical states.",
                           PLUGIN_JOURNALED, .states = "unknown,down,init,armed,active"),
    [CABLE_GIGABITS] = COLUMN(GAUGE, "gigabits", "The data that the link can carry each way.", 0),
    [CABLE_UNREAD_ENDS] = COLUMN(GAUGE, "unread_ends",
                                 "Ends whose errors this host should have read, and could not.", 0),
    [CABLE_LIKE_GIGABITS] = INPUT(GAUGE, "like_gigabits", 0),
    [CABLE_IS_UP] = INPUT(GAUGE, "up", 0),
    [CABLE_IS_ACTIVE] = INPUT(GAUGE, "active", 0),
    [CABLE_IS_STEADY] = INPUT(GAUGE, "steady", 0),

    [CABLE_LINK_ERRORS] =
        CONDITION("link_errors", WARNING, 30, "LinkErrors", "the link is damaging data",
                  "Clean and reseat both ends. If errors go on, replace the cable; hcactl cable "
                  "prints the ticket.",
                  RULES(link_errors), OF_THE_MODULES),
    [CABLE_FEC_ERRORS] = CONDITION("fec_errors", WARNING, 31, "FecErrors",
                                   "the link has more errors than error correction can repair",
                                   "Clean and reseat both ends, and check the modules' "
                                   "temperature. If errors go on, replace the cable.",
                                   RULES(fec_errors), OF_THE_MODULES),
    [CABLE_FLAPPING] = CONDITION(
        "flapping", WARNING, 32,
        "Flapping", "the link keeps going down and coming back",
        "Disable the port, since each loss reroutes the fabric. Reseat the cable, then replace it.",
        RULES(flapping), OF_THE_MODULES),
    [CABLE_RATE_DEGRADED] =
        CONDITION("rate_degraded", WARNING, 33, "RateDegraded",
                  "the link is narrower or slower than it has been, or than its like",
                  "Reseat both ends so that it retrains. If the rate is meant, run hcactl forget.",
                  HOLD, RULES(rate_degraded)),
    [CABLE_NOT_ACTIVE] =
        CONDITION("not_active", WARNING, 34, "NotActive",
                  "the link is up, but the subnet manager has not put it to use",
                  "Read the master subnet manager's log for this port, and have it sweep.", HOLD),
    [CABLE_LINK_LOST] = CONDITION(
        "link_lost", WARNING, 35,
        "LinkLost", "the link was there, and is down",
        "Reseat both ends, then replace the cable. If it was taken out, run hcactl forget.", HOLD,
        .options = PLUGIN_RAISED_ONCE_CLEARED),
    [CABLE_HOST_LOST] = CONDITION(
        "host_lost", NOTICE, 36, "HostLost", "the host is off, or has lost its last link",
        "If the host is running, reseat the cable. If it is gone for good, run hcactl forget.",
        HOLD, .options = PLUGIN_RAISED_ONCE_CLEARED),
    [CABLE_COUNTER_OVERFLOW] =
        CONDITION("counter_overflow", NOTICE, 37, "CounterOverflow",
                  "an error counter is stuck at its maximum and hides new errors",
                  "Clear the port's counters with perfquery -R. The totals here are kept.",
                  RULES(counter_overflow)),
    [CABLE_BIT_ERRORS] = CONDITION("bit_errors", WARNING, 38, "BitErrors", PHY_BIT_ERRORS,
                                   PHY_BIT_ERRORS_ADVICE, RULES(bit_errors), OF_THE_MODULES),
    [CABLE_MODULE_ALARM] = CONDITION("module_alarm", WARNING, 39, "ModuleAlarm", PHY_MODULE_ALARM,
                                     PHY_MODULE_ALARM_ADVICE, OF_THE_MODULES),

    [CABLE_ALARMED] = INPUT(TEXT, "alarmed", PLUGIN_RECALLED), /* which of the identity's ends */
    [CABLE_BLAME] = COLUMN(TEXT, "blame", "What the light at its two ends points to.", 0),
    [CABLE_LAST_DOWN] = COLUMN(TEXT, "last_down", PHY_LAST_DOWN, 0),
    [CABLE_SERIAL] = COLUMN(TEXT, "serial", "The serial number at the first end.",
                            PLUGIN_JOURNALED | PLUGIN_SERIAL_NUMBER, SNMP(22, "Serial")),
    [CABLE_PEER_SERIAL] = COLUMN(TEXT, "peer_serial", "The serial number at the second end.",
                                 PLUGIN_JOURNALED | PLUGIN_SERIAL_NUMBER, SNMP(23, "PeerSerial")),
    [CABLE_PHY_ERRORS] = INPUT(COUNTER, "bit_error_count", 0),
    [CABLE_PEER_PHY_ERRORS] = INPUT(COUNTER, "peer_bit_error_count", 0),
    [CABLE_PHY_HELD] = INPUT(GAUGE, "held", 0),
    [CABLE_PEER_PHY_HELD] = INPUT(GAUGE, "peer_held", 0),

    END_COUNTERS(BOTH_COUNTERS)};
