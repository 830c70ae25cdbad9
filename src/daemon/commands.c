/* Carries out `hcactl ack` and `hcactl forget`. */
#include "daemon/commands.h"

#include <stdlib.h>

#include "common/flags.h"
#include "common/memory.h"
#include "common/text.h"
#include "core/acks.h"
#include "core/forget.h"
#include "core/raised.h"
#include "core/self.h"
#include "journal/remembered.h"

static json_t *refuse(const char *reason) {
    return json_pack("{ss}", "error", reason);
}

static void publish_all(const struct commands *commands) {
    for (size_t i = 0; i < commands->stores->count; i++) {
        store_review_acks(commands->stores->items[i]);
        store_publish(commands->stores->items[i]);
    }
}

bool commands_expire(const struct commands *commands) {
    if (!acks_expire(commands->judging->acks, commands->judging->wall()))
        return false;
    publish_all(commands);
    return true;
}

/* Fails if it is missing, empty or too long. */
static bool read_text(const json_t *request, const char *name, char text[PLUGIN_MAX_TEXT + 1]) {
    const char *given = json_string_value(json_object_get(request, name));
    char printable[2 * PLUGIN_MAX_TEXT];
    size_t length = text_printable(printable, sizeof printable, given ? given : "");
    if (length == 0 || length > PLUGIN_MAX_TEXT)
        return false;
    memcpy(text, printable, length + 1);
    return true;
}

/* The raised conditions that a pattern is about. */
struct survey {
    const char *pattern;
    size_t matched;
    enum plugin_severity worst;
};

static bool is_matched(const char *path, const void *pattern) {
    return condition_matches(pattern, path);
}

static void survey_condition(const struct raised *raised, void *context) {
    struct survey *survey = context;
    if (!raised->condition)
        return;
    char path[CONDITION_PATH_SIZE];
    condition_path(path, raised->row, raised->column->name);
    bool matched = condition_matches(survey->pattern, path);
    if (!matched && !condition_shares_match(raised->condition, true, is_matched, survey->pattern))
        return;
    survey->matched++;
    if (raised->column->severity > survey->worst)
        survey->worst = raised->column->severity;
}

static struct survey survey_stores(const struct stores *stores, const char *pattern) {
    struct survey survey = {.pattern = pattern};
    for (size_t i = 0; i < stores->count; i++) {
        struct snapshot snapshot;
        store_snapshot(stores->items[i], &snapshot);
        raised_visit(stores->items[i], &snapshot, 0, survey_condition, &survey);
        store_release(&snapshot);
    }
    return survey;
}

static void tell_of_pattern(const struct commands *commands, enum event_kind kind,
                            const char *pattern, const char *evidence) {
    event_tell(commands->judging,
               &(struct event){kind, self_plugin.name, .subject = pattern, .evidence = evidence});
}

/* An acknowledgement covers conditions up to the worst severity that it matches now. One that
 * matches nothing yet is for planned work, and covers whatever that raises. */
static json_t *acknowledge(const struct commands *commands, const json_t *request, uint32_t user) {
    struct ack ack = {.made = commands->judging->wall(), .user = user};
    double seconds = json_number_value(json_object_get(request, "seconds"));
    if (!read_text(request, "pattern", ack.pattern) || !read_text(request, "why", ack.why))
        return refuse("a pattern and a reason are needed, of 255 bytes at most");
    if (!(seconds > 0 && seconds <= FLAGS_LONGEST_SECONDS))
        return refuse("an acknowledgement lasts a year at most");
    ack.until = ack.made + (uint64_t)(seconds * (double)PLUGIN_SECOND);
    struct survey survey = survey_stores(commands->stores, ack.pattern);
    ack.severity = survey.matched ? survey.worst : PLUGIN_CRITICAL;
    if (!acks_add(commands->judging->acks, &ack))
        return refuse(
            "there are 256 acknowledgements already; remove some, or use a wider pattern");
    if (!survey.matched) {
        char *evidence = memory_format("for %s, by user %u, before any condition: %s",
                                       text_duration(ack.until - ack.made).text, user, ack.why);
        tell_of_pattern(commands, EVENT_ACKNOWLEDGED, ack.pattern, evidence);
        free(evidence);
    }
    publish_all(commands);
    return json_pack("{sI so}", "matched", (json_int_t)survey.matched, "acknowledgement",
                     ack_to_json(&ack));
}

static json_t *list(const struct commands *commands, const json_t *request, uint32_t user) {
    (void)request, (void)user;
    const struct acks *acks = commands->judging->acks;
    json_t *items = json_array();
    for (size_t i = 0; i < acks->count; i++)
        json_array_append_new(items, ack_to_json(&acks->items[i]));
    return json_pack("{so}", "acknowledgements", items);
}

static json_t *remove_ack(const struct commands *commands, const json_t *request, uint32_t user) {
    (void)user;
    char pattern[PLUGIN_MAX_TEXT + 1];
    bool removed =
        read_text(request, "pattern", pattern) && acks_remove(commands->judging->acks, pattern);
    if (removed)
        publish_all(commands);
    return json_pack("{si}", "matched", removed);
}

static json_t *forget(const struct commands *commands, const json_t *request, uint32_t user) {
    (void)user;
    char pattern[PLUGIN_MAX_TEXT + 1];
    if (!read_text(request, "pattern", pattern))
        return refuse("a pattern is needed, of 255 bytes at most");
    size_t matched = 0;
    for (size_t i = 0; i < commands->stores->count; i++) {
        struct store *store = commands->stores->items[i];
        for (size_t j = 0; j < store_catalogue(store)->table_count; j++)
            matched += forget_matching(store_table(store, j), pattern);
    }
    publish_all(commands);
    return json_pack("{sI}", "matched", (json_int_t)matched);
}

static const struct {
    const char *name;
    json_t *(*run)(const struct commands *commands, const json_t *request, uint32_t user);
} COMMANDS[] = {{"ack", acknowledge}, {"list", list}, {"remove", remove_ack}, {"forget", forget}};

json_t *commands_run(const struct commands *commands, const json_t *request, uint32_t user) {
    const char *name = json_string_value(json_object_get(request, "command"));
    commands_expire(commands);
    for (size_t i = 0; name && i < PLUGIN_COUNT(COMMANDS); i++)
        if (strcmp(name, COMMANDS[i].name) == 0)
            return COMMANDS[i].run(commands, request, user);
    return refuse("the daemon does not know that command");
}
