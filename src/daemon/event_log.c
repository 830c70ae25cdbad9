/* Writes raises and clears to the log. */
#include "daemon/event_log.h"

#include "common/log.h"

#define PERIOD (10 * PLUGIN_SECOND)

/* Each severity has its own, so that a storm of warnings hides nothing critical. */
enum { LINES_A_PERIOD = 200 };

static const char *const VERBS[] = {[EVENT_RAISED] = "raised",
                                    [EVENT_CLEARED] = "cleared",
                                    [EVENT_CHANGED] = "changed",
                                    [EVENT_ACKNOWLEDGED] = "acknowledged",
                                    [EVENT_FORGOTTEN] = "forgot"};

void event_log_tell(struct event_log *log, const struct event *event, uint64_t now) {
    const struct plugin_column *column = event->column;
    if (!column || column->type != PLUGIN_CONDITION)
        return;
    if (now >= log->period_ends)
        *log = (struct event_log){.period_ends = now + PERIOD};
    unsigned lines = ++log->lines[column->severity];
    const char *severity = catalogue_severity_name(column->severity);
    if (lines == LINES_A_PERIOD + 1)
        log_warn("too many %s conditions are changing to log each; see hcactl events", severity);
    if (lines > LINES_A_PERIOD)
        return;
    bool alarming = event->kind == EVENT_RAISED && column->severity > PLUGIN_NOTICE;
    bool says_more = event->evidence && !strstr(event->subject, event->evidence);
    log_line(alarming ? PLUGIN_WARN : PLUGIN_INFO, "%s: %s %s (%s): %s%s%s", event->collector,
             VERBS[event->kind], column->name, severity, event->subject, says_more ? ": " : "",
             says_more ? event->evidence : "");
}
