/* Turns the daemon's status into findings. `hcactl check` and `hcactl top` both go by this. */
#include "hcactl/verdict.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "common/buffer.h"
#include "common/memory.h"
#include "common/text.h"
#include "hcactl/member.h"
#include "plugin.h"

enum { LISTED_OF_A_COLLECTOR = 2048 }; /* docs/api.md */

static const struct {
    const char *name, *label;
} LEVELS[] = {
    [LEVEL_IGNORED] = {"ignored", "IGNORED"},    [LEVEL_PAST] = {"past", "PAST"},
    [LEVEL_NOTICE] = {"notice", "NOTICE"},       [LEVEL_OK] = {"ok", "OK"},
    [LEVEL_WARNING] = {"warning", "WARNING"},    [LEVEL_UNKNOWN] = {"unknown", "UNKNOWN"},
    [LEVEL_CRITICAL] = {"critical", "CRITICAL"},
};

/* By a collector's state; "" is one that the daemon does not list. */
static const struct {
    const char *state, *condition, *meaning, *advice;
} SILENCES[] = {
    {"", "collector_off", "the daemon does not run it",
     "Check the name, or start hca-exporter with this collector enabled."},
    {"starting", "collector_starting", "it has yet to take its first sample",
     "Ask again in a moment; hcactl check waits with --wait-ready."},
    {"down", "collector_down", "it has ended or hung, so what it watches is unknown",
     "Read the exporter's log (journalctl -u hca-exporter). It restarts the collector itself."},
};

const char *level_name(enum level level) {
    return LEVELS[level].name;
}

const char *level_label(enum level level) {
    return LEVELS[level].label;
}

static void add(struct verdict *verdict, enum level level, json_t *facts) {
    verdict->findings = memory_grow(verdict->findings, &verdict->capacity, verdict->count + 1,
                                    sizeof *verdict->findings);
    verdict->findings[verdict->count] = (struct finding){level, facts, verdict->count};
    verdict->count++;
}

static json_t *printable(const char *text) {
    char room[2048];
    text_printable(room, sizeof room, text);
    return json_string(room);
}

void verdict_add_unknown(struct verdict *verdict, const char *condition, const char *subject,
                         const char *meaning, const char *advice) {
    add(verdict, LEVEL_UNKNOWN,
        json_pack("{ss so so ss}", "condition", condition, "subject", printable(subject), "meaning",
                  printable(meaning), "advice", advice));
}

static enum level severity_of(const json_t *condition) {
    for (size_t i = 0; i < PLUGIN_COUNT(LEVELS); i++)
        if (member_is(condition, "severity", LEVELS[i].name))
            return (enum level)i;
    return LEVEL_UNKNOWN;
}

/* A silent collector's rows all go stale, which says nothing of the devices behind them. */
static size_t add_conditions(struct verdict *verdict, const json_t *status, const char *collector,
                             bool reporting) {
    const json_t *conditions = json_object_get(status, "conditions");
    size_t listed = 0;
    for (size_t i = 0; i < json_array_size(conditions); i++) {
        json_t *condition = json_array_get(conditions, i);
        if (!member_is(condition, "collector", collector))
            continue;
        listed++;
        if (reporting || !member_is(condition, "condition", "stale"))
            add(verdict, reporting ? severity_of(condition) : LEVEL_PAST, json_incref(condition));
    }
    return listed;
}

void verdict_judge(struct verdict *verdict, const json_t *status, const char *collector) {
    const json_t *described = member_named(status, "collectors", collector);
    char *subject = memory_format("collector %s", collector);
    for (size_t i = 0; i < PLUGIN_COUNT(SILENCES); i++)
        if (member_is(described, "state", SILENCES[i].state))
            verdict_add_unknown(verdict, SILENCES[i].condition, subject, SILENCES[i].meaning,
                                SILENCES[i].advice);
    size_t listed = add_conditions(verdict, status, collector, member_is(described, "state", "up"));
    if (listed >= LISTED_OF_A_COLLECTOR && member_number(status, "conditions_omitted") > 0)
        verdict_add_unknown(verdict, "conditions_omitted", subject,
                            "it has more conditions than the daemon lists",
                            "Look for one cause of them all. /metrics has every one.");
    free(subject);
}

static bool matches(const json_t *facts, const char *pattern) {
    struct buffer path = {0};
    buffer_add(&path, member_text(facts, "condition"));
    json_t *keys = json_object_get(facts, "keys");
    for (void *key = json_object_iter(keys); key; key = json_object_iter_next(keys, key))
        if (json_string_length(json_object_iter_value(key)) > 0)
            buffer_format(&path, "/%s", json_string_value(json_object_iter_value(key)));
    bool found = fnmatch(pattern, buffer_text(&path), FNM_PATHNAME | FNM_LEADING_DIR) == 0;
    buffer_free(&path);
    return found;
}

/* What is unknown cannot be ignored: the verdict would be "ok" with nothing behind it. */
void verdict_ignore(struct verdict *verdict, const char *pattern) {
    for (size_t i = 0; i < verdict->count; i++) {
        struct finding *finding = &verdict->findings[i];
        if (finding->level != LEVEL_UNKNOWN && matches(finding->facts, pattern))
            finding->level = LEVEL_IGNORED;
    }
}

static int compare(const void *one, const void *other) {
    const struct finding *a = one;
    const struct finding *b = other;
    return a->level != b->level ? (int)b->level - (int)a->level : (int)a->order - (int)b->order;
}

void verdict_sort(struct verdict *verdict) {
    if (verdict->count)
        qsort(verdict->findings, verdict->count, sizeof *verdict->findings, compare);
}

enum level verdict_level(const struct verdict *verdict) {
    enum level worst = LEVEL_OK;
    for (size_t i = 0; i < verdict->count; i++)
        if (verdict->findings[i].level > worst)
            worst = verdict->findings[i].level;
    return worst;
}

size_t verdict_count(const struct verdict *verdict, enum level level) {
    size_t count = 0;
    for (size_t i = 0; i < verdict->count; i++)
        count += verdict->findings[i].level == level;
    return count;
}

void verdict_clear(struct verdict *verdict) {
    for (size_t i = 0; i < verdict->count; i++)
        json_decref(verdict->findings[i].facts);
    free(verdict->findings);
    *verdict = (struct verdict){0};
}

char *finding_sentence(const struct finding *finding) {
    const char *meaning = member_text(finding->facts, "meaning");
    bool ended = !*meaning || meaning[strlen(meaning) - 1] == '.';
    return memory_format("%s: %s%s%s%s", member_text(finding->facts, "subject"),
                         member_text(finding->facts, "condition"), *meaning ? ": " : ".", meaning,
                         ended ? "" : ".");
}
