/* The daemon's verdict on a node, as `hcactl check` and `hcactl top` show it. */
#include "hcactl/verdict.h"

#include <stdlib.h>

#include "common/buffer.h"
#include "common/memory.h"
#include "common/text.h"
#include "hcactl/member.h"
#include "plugin.h"

static const struct {
    const char *name, *label;
} LEVELS[] = {
    [LEVEL_IGNORED] = {"ignored", "IGNORED"},    [LEVEL_ACKNOWLEDGED] = {"acknowledged", "ACKED"},
    [LEVEL_NOTICE] = {"notice", "NOTICE"},       [LEVEL_OK] = {"ok", "OK"},
    [LEVEL_WARNING] = {"warning", "WARNING"},    [LEVEL_UNKNOWN] = {"unknown", "UNKNOWN"},
    [LEVEL_CRITICAL] = {"critical", "CRITICAL"},
};

const char *level_name(enum level level) {
    return LEVELS[level].name;
}

const char *level_label(enum level level) {
    return LEVELS[level].label;
}

static enum level level_of(const json_t *object) {
    for (size_t i = 0; i < PLUGIN_COUNT(LEVELS); i++)
        if (member_is(object, "status", LEVELS[i].name))
            return (enum level)i;
    return LEVEL_UNKNOWN;
}

static json_t *printable(const char *text) {
    char room[2048];
    text_printable(room, sizeof room, text);
    return json_string(room);
}

struct verdict verdict_unknown(const char *condition, const char *subject, const char *meaning,
                               const char *advice) {
    struct verdict verdict = {LEVEL_UNKNOWN, memory_new(1, sizeof *verdict.findings), .count = 1};
    verdict.findings[0] = (struct finding){
        LEVEL_UNKNOWN,
        json_pack("{ss ss so so ss}", "status", level_name(LEVEL_UNKNOWN), "condition", condition,
                  "subject", printable(subject), "meaning", printable(meaning), "advice", advice)};
    return verdict;
}

struct verdict verdict_read(const json_t *status) {
    const json_t *given = json_object_get(status, "verdict");
    if (!given)
        return verdict_unknown("no_verdict", "hca-exporter", "it is older than this hcactl",
                               "Restart it, so that it runs the version that is installed.");
    const json_t *list = json_object_get(given, "conditions");
    struct verdict verdict = {
        level_of(given), memory_new(json_array_size(list), sizeof *verdict.findings),
        json_array_size(list), (size_t)json_integer_value(json_object_get(given, "omitted"))};
    for (size_t i = 0; i < verdict.count; i++) {
        json_t *facts = json_incref(json_array_get(list, i));
        verdict.findings[i] = (struct finding){level_of(facts), facts};
    }
    return verdict;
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
    *verdict = (struct verdict){.level = LEVEL_UNKNOWN};
}

static void add_particulars(struct buffer *sentence, const json_t *facts) {
    const char *evidence = member_text(facts, "evidence");
    if (!json_object_get(facts, "since"))
        return;
    buffer_add(sentence, " (");
    if (!strstr(member_text(facts, "subject"), evidence) && !member_is(facts, "meaning", evidence))
        buffer_format(sentence, "%s; ", evidence);
    buffer_format(sentence, "since %s", text_time(member_number(facts, "since")).text);
    if (json_is_true(json_object_get(facts, "unconfirmed")))
        buffer_add(sentence, "; unconfirmed");
    if (*member_text(facts, "why"))
        buffer_format(sentence, "; acknowledged: %s", member_text(facts, "why"));
    buffer_add(sentence, ")");
}

char *finding_sentence(const struct finding *finding) {
    const char *meaning = member_text(finding->facts, "meaning");
    struct buffer sentence = {0};
    buffer_format(&sentence, "%s: %s%s%s", member_text(finding->facts, "subject"),
                  member_text(finding->facts, "condition"), *meaning ? ": " : "", meaning);
    sentence.length -= *meaning && meaning[strlen(meaning) - 1] == '.';
    add_particulars(&sentence, finding->facts);
    buffer_add(&sentence, ".");
    return buffer_text(&sentence);
}
