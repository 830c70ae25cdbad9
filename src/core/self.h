/* The tables in which the exporter describes itself. They are served like any plugin's. */
#ifndef CORE_SELF_H
#define CORE_SELF_H

#include "plugin.h"

enum self_table { SELF_PROCESS, SELF_COLLECTOR, SELF_TABLE, SELF_RAISED, SELF_SUMMARY };

enum {
    SELF_PROCESS_VERSION,
    SELF_PROCESS_ABI,
    SELF_PROCESS_CPU,
    SELF_PROCESS_RESIDENT,
    SELF_PROCESS_VIRTUAL,
    SELF_PROCESS_OPEN_FDS,
    SELF_PROCESS_MAX_FDS,
    SELF_PROCESS_START,
    SELF_PROCESS_COLUMNS
};

/* Key: collector. */
enum {
    SELF_COLLECTOR_UP,
    SELF_COLLECTOR_RESTARTS,
    SELF_COLLECTOR_DURATION,
    SELF_COLLECTOR_CPU,
    SELF_COLLECTOR_BAD_RECORDS,
    SELF_COLLECTOR_DOWN,
    SELF_COLLECTOR_COLUMNS
};

/* Keys: collector, table. */
enum { SELF_TABLE_ROWS, SELF_TABLE_REFUSED, SELF_TABLE_COLUMNS };

/* Keys: collector, condition, subject. */
enum {
    SELF_RAISED_SEVERITY,
    SELF_RAISED_MEANING,
    SELF_RAISED_ADVICE,
    SELF_RAISED_EVIDENCE,
    SELF_RAISED_SINCE,
    SELF_RAISED_ACKNOWLEDGED,
    SELF_RAISED_UNCONFIRMED,
    /* Why it is not to be notified, if it is not. A text, so that a change relists the table. */
    SELF_RAISED_MUTED,
    SELF_RAISED_COLUMNS
};

enum { SELF_SUMMARY_WORST, SELF_SUMMARY_COUNT, SELF_SUMMARY_COLUMNS };

extern const struct plugin self_plugin;

#endif
