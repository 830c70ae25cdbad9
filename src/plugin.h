/* The plugin ABI of hca-exporter: all that a plugin knows of the daemon.
 *
 * A plugin is a shared object NAME.so that defines `hca_exporter_plugin`. It declares its tables
 * and flags as constant data, and submits samples of the tables' rows. Totals, rates, peaks,
 * /metrics, SNMP, the MIB and notifications all follow from that. docs/plugins.md is the guide.
 *
 * A plugin loads if its major version equals the daemon's and its minor version is no newer. A new
 * minor version only appends to `plugin` and `plugin_host`, fills reserved fields, and adds enum
 * values. Zero is every field's default, so use designated initializers. */
#ifndef HCA_EXPORTER_PLUGIN_H
#define HCA_EXPORTER_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PLUGIN_ABI_MAJOR 1
#define PLUGIN_ABI_MINOR 1

#define PLUGIN_MAX_TABLES 32
#define PLUGIN_MAX_KEYS 6
#define PLUGIN_MAX_COLUMNS 128
#define PLUGIN_MAX_RULES 8 /* of a condition */
#define PLUGIN_MAX_RULE_COLUMNS 32
#define PLUGIN_MAX_TEXT 255         /* bytes of a key or a text; longer ones are cut */
#define PLUGIN_FIRST_SNMP_COLUMN 20 /* lower numbers hold the keys */

#define PLUGIN_SECOND UINT64_C(1000000000) /* times are CLOCK_MONOTONIC nanoseconds */
#define PLUGIN_FOREVER UINT64_MAX
#define PLUGIN_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* The catalogue. */

enum plugin_type {
    PLUGIN_COUNTER,
    PLUGIN_GAUGE,
    PLUGIN_TEXT,      /* a label; a table's texts with one `metric` form one series of value 1 */
    PLUGIN_CONDITION, /* a fault: raised until evidence clears it, journaled and notified */
};

enum plugin_severity { PLUGIN_NOTICE = 1, PLUGIN_WARNING, PLUGIN_CRITICAL };

/* One way in which a column is served. Outputs may share a `metric`, across a plugin's tables too,
 * if their labels tell them apart; the first one's `help` is then the family's. */
struct plugin_output {
    const char *metric; /* the family's name; NULL keeps it off /metrics */
    const char *help;
    const char *labels; /* constant, as on /metrics: error="symbol",class="physical" */
    bool hide_zero;     /* off /metrics while the column's value (a rate's total) is zero */

    unsigned snmp_column;   /* never reused; 0 keeps it out of SNMP */
    const char *snmp_name;  /* follows the table's: "SymbolErrors" */
    const char *snmp_units; /* of the integer that SNMP serves */
    double snmp_scale;      /* gauges, rates, peaks: that integer is value * scale; 0 means 1 */
    bool snmp_signed;       /* Integer32, not Gauge32 */

    const char *label; /* texts: the label's name, if it is not the column's; ABI 1.1 */

    const void *reserved[1];
};

enum plugin_column_option {
    /* Served even when the row is stale, as a sample's timestamp should be. */
    PLUGIN_KEEP_WHEN_STALE = 1 << 0,
    /* A condition that the daemon raises if the row is stale while its collector reports. */
    PLUGIN_RAISED_WHEN_STALE = 1 << 1,
    /* A condition that is not raised until it has been clear in this boot, or in any if its table
     * outlasts a boot: "was up, and is not". */
    PLUGIN_RAISED_ONCE_CLEARED = 1 << 2,
    /* A text that names the row in a sentence, in place of its keys. */
    PLUGIN_SUBJECT = 1 << 3,
    /* The rest are of ABI 1.1. */
    /* It is there for the rules and the journal, and is not served. */
    PLUGIN_INPUT = 1 << 4,
    /* A change of this text or gauge, or a rise of this counter, is an event in the journal. */
    PLUGIN_JOURNALED = 1 << 5,
    /* A text that tells the hardware, such as a GUID. Conditions follow it to a row with other
     * keys, and other hardware does not inherit them. */
    PLUGIN_IDENTITY = 1 << 6,
    /* A text that says where the hardware sits, to follow "its": "adapter at 0000:3b:00.0/1". What
     * comes after a slash is not shown. Only a row that has a place can be lost. */
    PLUGIN_PLACE = 1 << 7,
    /* A condition whose symptom is that the row is lost, besides what is submitted. */
    PLUGIN_RAISED_WHEN_LOST = 1 << 8,
    /* A condition that does not wait for its hold if the daemon's first sample has the symptom. */
    PLUGIN_RAISED_AT_START = 1 << 9,
    /* A condition without which the node's verdict is unknown. */
    PLUGIN_REQUIRED = 1 << 10,
    /* A text whose last known value is saved, for plugin_host.recall(). */
    PLUGIN_RECALLED = 1 << 11,
    /* With PLUGIN_RECALLED: a text that the parts of one thing share, as a cable's lanes do. While
     * one of them has a condition, the rules do not raise it for another. */
    PLUGIN_PART_OF = 1 << 12,
    /* A text under which other collectors know the same thing, as a cable's name is. The node's
     * verdict lists a condition that several of them have on it once. */
    PLUGIN_COMMON_NAME = 1 << 13,
    /* With PLUGIN_JOURNALED: a text that tells a part that can be replaced, such as a cable.
     * Several have ", " between them, and one is replaced if it goes while another comes. */
    PLUGIN_SERIAL_NUMBER = 1 << 14,
    /* A condition of that part. It and its windows are forgotten when the serial number changes. */
    PLUGIN_ENDS_WITH_SERIAL = 1 << 15,
};

enum plugin_rule_kind {
    /* The counters together gain more than `limit` within `window`. With a `gate`, only what they
     * gain between two samples in which it is not zero. */
    PLUGIN_GAINS = 1,
    /* The gauge falls to zero, or its row is lost, more than `limit` times within `window`. */
    PLUGIN_FALLS,
    /* While the `gate` is not zero, the first gauge is below the best seen. Two more gauges may
     * give the least and the most that is due, whatever was seen. */
    PLUGIN_BELOW_BEST,
    /* One of the counters is at its ceiling. */
    PLUGIN_STUCK,
    /* A row of `table` whose PLUGIN_RAISED_WHEN_LOST condition was clear in an earlier boot is
     * absent `window` after this one, or has had the symptom for twice as long. */
    PLUGIN_NOT_BACK,
    /* Judges nothing. It says which rows of `table` the condition is made of, so that acknowledging
     * or ignoring them covers it. Their two gauges are a bit for each group that the row is in, and
     * whether it counts now. `gate` is a text: how many each group lacks, with spaces between. */
    PLUGIN_SHARED_BY,
    /* Judges nothing. A text of the condition's own row is added to its evidence, while it has one.
     */
    PLUGIN_EXPLAINED_BY,
};

enum plugin_rule_option {
    PLUGIN_AT_LIMIT = 1 << 0,    /* reaching the limit is enough */
    PLUGIN_UNTIL_QUIET = 1 << 1, /* once raised, it takes a whole window with no gain to clear */
    PLUGIN_REDUNDANT = 1 << 2,   /* another sees the same, so its blindness only delays a clear */
    /* The least that is due is only what its like have: `hcactl forget` waives it for good. */
    PLUGIN_LEAST_BY_LIKE = 1 << 3,
    /* The last column of PLUGIN_GAINS is a gauge of Gb/s, and `limit` is a share of the bits that
     * this makes in the window. */
    PLUGIN_SHARE_OF_BITS = 1 << 4,
};

/* Finds a condition's symptom in the daemon's totals. Any one of a condition's rules raises it. */
struct plugin_rule {
    enum plugin_rule_kind kind;
    unsigned options;    /* of enum plugin_rule_option */
    const char *table;   /* that has `columns`, in its row with the same keys; NULL for this one */
    const char *columns; /* names, with spaces between */
    const char *gate;    /* a column of the condition's own row */
    const char *limit;   /* the name of one of the plugin's flags, or a number */
    const char *window;  /* a flag's name, or a duration */
    const char *noun;    /* what is counted or measured, for the evidence: "symbol errors" */

    const void *reserved[2];
};

struct plugin_column {
    const char *name; /* unique in the table: a text's label, a condition's name */
    enum plugin_type type;
    const char *meaning; /* this column alone, if `help` is shared; a condition's "what is wrong" */
    unsigned options;    /* of enum plugin_column_option */
    unsigned decimals;   /* counters: 9 if they count nanoseconds and are served as seconds */

    struct plugin_output value;
    struct plugin_output rate;     /* counters: the mean per second over --rate.window */
    struct plugin_output peak;     /* counters: the highest rate between two samples in it */
    struct plugin_output overflow; /* counters: 1 while stuck at the ceiling, else off /metrics */

    enum plugin_severity severity; /* conditions */
    const char *advice;            /* conditions: what to try first */

    const struct plugin_rule *rules; /* conditions; without any, the plugin submits the symptom */
    size_t rule_count;
    /* Conditions: how long the symptom must last. A duration, a number of samples, or the name of a
     * flag that is either. */
    const char *hold;
    const char *states; /* gauges: names for 0, 1, 2 and on, with commas between */
};

struct plugin_key {
    const char *label;
    const char *snmp_name; /* follows the table's: "Device" */
    const char *help;
    bool numeric; /* always a decimal number below 2^32, which makes a shorter SNMP index */
};

enum plugin_table_option {
    /* It counts in other machines, so its saved totals hold after this one has booted. */
    PLUGIN_OUTLASTS_BOOT = 1 << 0,
    /* A sample in which every value is absent, or a sparse reading of zero, creates no row. */
    PLUGIN_SPARSE = 1 << 1,
    /* Its rows have a long interval, and are sampled sooner if a reader waits or something happens.
     * They go stale by the collector's own interval if it falls silent, or by outdate(). */
    PLUGIN_ON_DEMAND = 1 << 2,
};

/* A row that is swept has ended, as a job does, and its conditions clear. In a table that has this,
 * it is lost instead, as an adapter is, and they stay. Each field is a flag's name, or NULL. */
struct plugin_loss {
    const char *forget_after;      /* a duration */
    const char *include, *exclude; /* a row whose first key these leave out has ended after all */

    const void *reserved[2];
};

struct plugin_table {
    const char *name; /* unique in the plugin */
    const char *help;
    const char *snmp_name; /* "hcaPort" gives hcaPortTable, hcaPortEntry, hcaPortDevice, ... */
    unsigned snmp_arc;     /* never reused; 0 keeps the table out of SNMP */
    unsigned max_rows;     /* more are refused and counted; 0 means 1024 */
    bool history;          /* keep --history.duration of samples, for sparklines and traces */

    struct plugin_key keys[PLUGIN_MAX_KEYS]; /* without keys, a table has one row */
    const struct plugin_column *columns;
    size_t column_count;

    size_t options; /* of enum plugin_table_option */
    const struct plugin_loss *loss;

    const void *reserved[2];
};

enum plugin_flag_type {
    PLUGIN_FLAG_TEXT,
    PLUGIN_FLAG_SWITCH,   /* --name and --no-name; its fallback is "true" or "false" */
    PLUGIN_FLAG_NUMBER,   /* not negative */
    PLUGIN_FLAG_DURATION, /* 250ms, 5s, 1m, 1h30m */
    PLUGIN_FLAG_REGEX,    /* POSIX extended */
};

/* The daemon refuses a value of the wrong type, or out of range, before the plugin sees it. */
struct plugin_flag {
    const char *name; /* whole, without dashes: "collector.hca.expect" */
    enum plugin_flag_type type;
    const char *fallback; /* the default; NULL for none */
    const char *help;
    const char *placeholder; /* for --help: "FILE"; NULL gives the type's */
    bool repeatable;
    double minimum, maximum; /* numbers, and durations in seconds; a maximum of 0 means none */

    const void *reserved[2];
};

/* Samples. */

/* How the hardware keeps a counter. All zero is a 64-bit count of the column's unit. */
struct plugin_format {
    uint8_t bits;       /* it sticks at 2^bits - 1, unless it wraps */
    uint8_t multiplier; /* 4 for a count of words in a column of bytes */
    uint8_t source;     /* any number; when it changes, the reading is a new baseline */
    bool wraps;
};

enum plugin_value_kind {
    PLUGIN_VALUE_ABSENT, /* unknown; a counter's total is remembered for the next reading */
    PLUGIN_VALUE_READING,
    PLUGIN_VALUE_INCREMENT,
    PLUGIN_VALUE_AT_LEAST,
    PLUGIN_VALUE_VERBATIM,
    PLUGIN_VALUE_NUMBER,
    PLUGIN_VALUE_TEXT,
    PLUGIN_VALUE_SPARSE,
    PLUGIN_VALUE_SUM,
    PLUGIN_VALUE_NOT_APPLICABLE,
};

struct plugin_value {
    enum plugin_value_kind kind;
    struct plugin_format format;
    union {
        uint64_t count;
        double number;
        const char *text;
    };
};

/* A counter as the hardware shows it. The daemon extends it to a total that never falls. */
static inline struct plugin_value plugin_reading(uint64_t raw, struct plugin_format format) {
    return (struct plugin_value){.kind = PLUGIN_VALUE_READING, .format = format, .count = raw};
}

/* The same, but it is not served while its total is zero. */
static inline struct plugin_value plugin_sparse(uint64_t raw, struct plugin_format format) {
    return (struct plugin_value){.kind = PLUGIN_VALUE_SPARSE, .format = format, .count = raw};
}

/* The sum of the totals in another table's row with the same keys, which is submitted first. */
static inline struct plugin_value plugin_sum(unsigned table) {
    return (struct plugin_value){.kind = PLUGIN_VALUE_SUM, .count = table};
}

/* What a counter gained since the row's previous sample. */
static inline struct plugin_value plugin_increment(uint64_t count) {
    return (struct plugin_value){.kind = PLUGIN_VALUE_INCREMENT, .count = count};
}

/* Raises a total to `count` if it is lower. Use it for what happened before a row's first sample:
 * as an increment, that would be counted again whenever the collector restarts. */
static inline struct plugin_value plugin_at_least(uint64_t count) {
    return (struct plugin_value){.kind = PLUGIN_VALUE_AT_LEAST, .count = count};
}

/* A counter that is served as it is, even if it falls. */
static inline struct plugin_value plugin_verbatim(uint64_t count) {
    return (struct plugin_value){.kind = PLUGIN_VALUE_VERBATIM, .count = count};
}

/* A gauge. NaN and the infinities are absent. */
static inline struct plugin_value plugin_number(double number) {
    return (struct plugin_value){.kind = PLUGIN_VALUE_NUMBER, .number = number};
}

/* Whether a condition's symptom is there. False clears it, so give that only on evidence. While
 * the value is absent, a condition that is raised stays so. */
static inline struct plugin_value plugin_verdict(bool raised) {
    return plugin_number(raised ? 1 : 0);
}

/* The symptom is there, and this shows it, with its numbers: "2 threads on 1 CPU". */
static inline struct plugin_value plugin_evidence(const char *sentence) {
    return (struct plugin_value){.kind = PLUGIN_VALUE_TEXT, .text = sentence};
}

/* The same, for a symptom that comes in degrees. A higher grade ends an acknowledgement. */
static inline struct plugin_value plugin_graded(const char *sentence, uint8_t grade) {
    return (struct plugin_value){
        .kind = PLUGIN_VALUE_TEXT, .format.multiplier = grade, .text = sentence};
}

/* The row cannot have this condition, as things are set up. It is absent, and cleared if raised. */
static inline struct plugin_value plugin_not_applicable(void) {
    return (struct plugin_value){.kind = PLUGIN_VALUE_NOT_APPLICABLE};
}

/* Any bytes: what is not printable UTF-8 is served as \xNN, in keys too. NULL is absent. */
static inline struct plugin_value plugin_text(const char *text) {
    return (struct plugin_value){.kind = text ? PLUGIN_VALUE_TEXT : PLUGIN_VALUE_ABSENT,
                                 .text = text};
}

/* All that is known of one row. Its first sample creates the row. */
struct plugin_sample {
    unsigned table; /* an index into plugin.tables */
    const char *keys[PLUGIN_MAX_KEYS];
    const struct plugin_value *values; /* one for each column */
    uint64_t began, ended;             /* when the read did; 0 means now */
    /* The time until the row's next sample; 0 means the collector's interval. After three of them,
     * and 3 s at least, the row is stale and its values are withheld. PLUGIN_FOREVER: never. */
    uint64_t interval;
};

/* The host. */

enum plugin_level { PLUGIN_DEBUG, PLUGIN_INFO, PLUGIN_WARN, PLUGIN_ERROR };

/* Call `submit`, `keep`, `sweep`, `end` and `progress` only from collect(), on its thread; the rest
 * from any thread. They copy what they are given. Rows come and go, and conditions are raised and
 * cleared, together when collect() returns. */
struct plugin_host {
    const char *sysfs;  /* --path.sysfs */
    const char *procfs; /* --path.procfs */
    uint64_t interval;  /* --collector.NAME.interval */
    bool once;          /* --once: collect() is called one time, and should sample everything */
    bool trial;         /* open() is being tried as the daemon starts, and nothing will follow */

    void (*submit)(const struct plugin_sample *sample);
    /* Spares from the next sweep the rows whose first `count` keys are these. They still age. */
    void (*keep)(unsigned table, const char *const *keys, size_t count);
    /* Removes the rows that were neither submitted nor kept since the table's previous sweep. */
    void (*sweep)(unsigned table);

    /* A flag's value or fallback, else NULL. `index` counts through a repeatable flag. */
    const char *(*flag)(const char *name, size_t index);
    /* A number, a duration in seconds, or a switch as 0 or 1. NaN if the flag has no value. */
    double (*number)(const char *name);

    uint64_t (*now)(void);
    /* The next time at which the wall clock is a multiple of `interval`. */
    uint64_t (*next_tick)(uint64_t interval);
    /* One line, made printable and prefixed with the plugin's name. */
    void (*log)(enum plugin_level level, const char *format, ...)
        __attribute__((format(printf, 2, 3)));

    /* Before a sweep: rows at this PLUGIN_PLACE, up to its slash, that are gone have ended. */
    void (*end)(unsigned table, const char *place);
    /* Starts `timeout_seconds` afresh, for a long collect() that is getting on. It is cheap. */
    void (*progress)(void);
    /* From collect() only. Calls `take` with each row that the daemon remembers, from before a
     * restart too: its keys, and the texts that are recalled, journaled or an identity. */
    void (*recall)(unsigned table, void (*take)(const struct plugin_sample *row, void *context),
                   void *context);

    /* These three are for PLUGIN_ON_DEMAND, and from collect() only. */
    /* A reader who comes after this time has collect() called at once, and waits 200 ms for it. */
    void (*fresh_until)(uint64_t time);
    /* Whether a reader waits for this call. */
    bool (*is_awaited)(void);
    /* Has the rows whose first `count` keys are these go stale as if they had the collector's
     * interval, and their last sample had been at `time`. */
    void (*outdate)(unsigned table, const char *const *keys, size_t count, uint64_t time);

    /* With PLUGIN_NEEDS_EEPROM and its flag, a socket to hca-exporter-eeprom; else -1. */
    int eeprom;
    /* From collect() only. How many times SIGHUP has asked for the plugin's files to be read. */
    unsigned hangups;
};

/* A collector may read files, start threads and use netlink and Unix sockets (as root, datagram
 * ones only). It asks for more. */
enum plugin_need {
    PLUGIN_NEEDS_UMAD = 1 << 0,     /* to send MADs */
    PLUGIN_NEEDS_PTRACE = 1 << 1,   /* to read other processes' memory */
    PLUGIN_NEEDS_CHILDREN = 1 << 2, /* to fork, and to kill what it forked */
    /* To have modules' EEPROMs read for it, if its switch collector.NAME.eeprom is on; ABI 1.1. */
    PLUGIN_NEEDS_EEPROM = 1 << 3,
};

struct plugin {
    uint16_t abi_major, abi_minor; /* PLUGIN_ABI */
    const char *name;              /* the file's, without .so */
    const char *help;
    unsigned snmp_arc; /* 100 and up for a site's own plugins */
    bool enabled;      /* by default */
    unsigned needs;    /* of enum plugin_need */

    const char *interval;     /* the default of --collector.NAME.interval; NULL means "1s" */
    unsigned timeout_seconds; /* a collect() that takes longer is killed; 0 means 10 */

    const struct plugin_table *tables;
    size_t table_count;
    const struct plugin_flag *flags;
    size_t flag_count;

    /* Checks the flags and the files they name, and returns the plugin's state. If one is bad, it
     * logs one error and returns NULL, and the daemon exits with 2. The daemon first calls it in a
     * trial process, so it leaves devices and threads to collect(). After the trial, NULL only
     * has the collector started again. */
    void *(*open)(const struct plugin_host *host);
    /* Samples what is due. Returns when to be called next, or 0 for the interval's next tick. */
    uint64_t (*collect)(void *state);
    /* Optional. Must not wait for a read that hangs. */
    void (*close)(void *state);
};

#define PLUGIN_ABI .abi_major = PLUGIN_ABI_MAJOR, .abi_minor = PLUGIN_ABI_MINOR

extern const struct plugin hca_exporter_plugin __attribute__((visibility("default")));

#endif
