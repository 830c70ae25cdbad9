/* Prints a verdict in the form of a Nagios plugin, or as JSON. */
#include "hcactl/check_report.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/buffer.h"
#include "common/log.h"
#include "common/text.h"
#include "hcactl/member.h"

/* The summary becomes a drain reason, which people read in a column of sinfo. */
enum { SUBJECT_SIZE = 150, SUMMARY_ROOM = 120 };

static const int EXIT_STATUSES[] = {
    [LEVEL_OK] = 0, [LEVEL_WARNING] = 1, [LEVEL_CRITICAL] = 2, [LEVEL_UNKNOWN] = CHECK_UNKNOWN};

/* Names as many of the findings that count as fit, the condition first: sinfo cuts the rest. */
static void name_findings(struct buffer *summary, const struct verdict *verdict) {
    size_t left_out = 0;
    for (size_t i = 0; i < verdict->count && verdict->findings[i].level > LEVEL_OK; i++) {
        const char *condition = member_text(verdict->findings[i].facts, "condition");
        char subject[SUBJECT_SIZE];
        size_t length = text_printable(subject, sizeof subject,
                                       member_text(verdict->findings[i].facts, "subject"));
        if (i == 0 || (!left_out && summary->length + strlen(condition) + length < SUMMARY_ROOM))
            buffer_format(summary, "%s%.40s: %s", i ? "; " : "", condition, subject);
        else
            left_out++;
    }
    if (verdict->count && verdict->findings[verdict->count - 1].level > LEVEL_OK)
        left_out += verdict->omitted;
    if (left_out)
        buffer_format(summary, "; and %zu more", left_out);
}

static void summarize(struct buffer *summary, const struct verdict *verdict, const char *healthy) {
    buffer_format(summary, "%s: ", level_label(verdict->level));
    if (verdict->level != LEVEL_OK) {
        name_findings(summary, verdict);
        return;
    }
    size_t notices = verdict_count(verdict, LEVEL_NOTICE);
    size_t acknowledged = verdict_count(verdict, LEVEL_ACKNOWLEDGED);
    size_t ignored = verdict_count(verdict, LEVEL_IGNORED);
    buffer_add(summary, healthy);
    if (notices)
        buffer_format(summary, ", %zu notice%s", notices, notices > 1 ? "s" : "");
    if (acknowledged)
        buffer_format(summary, ", %zu acknowledged", acknowledged);
    if (ignored)
        buffer_format(summary, ", %zu ignored", ignored);
}

/* Nagios takes whatever follows a | for performance data. */
static void print_text(const char *text) {
    char printable[4096];
    text_printable(printable, sizeof printable, text);
    for (const char *byte = printable; *byte; byte++)
        if (*byte == '|')
            fputs("\\x7c", stdout);
        else
            putchar(*byte);
}

static void print_lines(const struct verdict *verdict, const char *summary, enum level fabric) {
    print_text(summary);
    putchar('\n');
    for (size_t i = 0; i < verdict->count; i++) {
        const struct finding *finding = &verdict->findings[i];
        const char *advice = member_text(finding->facts, "advice");
        char *sentence = finding_sentence(finding);
        printf("%-8s ", level_label(finding->level));
        print_text(sentence);
        fputs(*advice ? " " : "", stdout);
        print_text(advice);
        putchar('\n');
        free(sentence);
    }
    if (verdict->omitted)
        printf("And %zu more, none of them worse. /metrics has every one.\n", verdict->omitted);
    if (fabric > LEVEL_OK)
        printf("The fabric is %s: see hcactl check --collector=fabric\n", level_label(fabric));
}

static void print_json(const struct verdict *verdict, const char *summary, enum level fabric) {
    json_t *conditions = json_array();
    for (size_t i = 0; i < verdict->count; i++)
        json_array_append(conditions, verdict->findings[i].facts);
    enum level level = verdict->level;
    json_t *report = json_pack("{ss si ss so}", "status", level_name(level), "exit",
                               EXIT_STATUSES[level], "summary", summary, "conditions", conditions);
    if (fabric > LEVEL_OK)
        json_object_set_new(report, "fabric", json_string(level_name(fabric)));
    json_dumpf(report, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(report);
}

int check_report(const struct verdict *verdict, const char *healthy, enum level fabric,
                 bool as_json) {
    struct buffer summary = {0};
    summarize(&summary, verdict, healthy);
    (as_json ? print_json : print_lines)(verdict, buffer_text(&summary), fabric);
    buffer_free(&summary);
    return log_flush_stdout("the output") ? EXIT_STATUSES[verdict->level] : CHECK_UNKNOWN;
}
