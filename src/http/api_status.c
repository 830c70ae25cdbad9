/* /api/v1/status: the collectors, their tables, the conditions that are raised, and the verdict. */
#include <limits.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/text.h"
#include "core/verdict.h"
#include "http/api.h"
#include "http/json.h"
#include "journal/batch.h"

enum { MAX_CONDITIONS_OF_A_COLLECTOR = 2048, MAX_FINDINGS = 2048 };

static const char *const TYPES[] = {"counter", "gauge", "text", "condition"};
static const char *const HEALTHS[] = {"starting", "up", "down"};

static json_t *describe_states(const char *names) {
    json_t *states = names ? json_array() : NULL;
    for (const char *at = names; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL)
        json_array_append_new(states, json_stringn(at, strcspn(at, ",")));
    return states;
}

static json_t *describe_column(const struct plugin_column *column) {
    return json_pack("{ss ss ss* ss* ss* si sb so*}", "name", column->name, "type",
                     TYPES[column->type], "metric", column->value.metric, "labels",
                     column->value.labels, "help",
                     column->meaning ? column->meaning : column->value.help, "decimals",
                     column->decimals, "rate", catalogue_aspect(column, ASPECT_RATE) != NULL,
                     "states", describe_states(column->states));
}

static json_t *describe_table(const struct catalogue_table *table, size_t rows, bool brief) {
    const struct plugin_table *declared = table->declared;
    json_t *keys = json_array();
    json_t *columns = brief ? NULL : json_array();
    for (size_t i = 0; i < table->key_count; i++)
        json_array_append_new(keys, json_string(declared->keys[i].label));
    for (size_t i = 0; columns && i < table->column_count; i++)
        if (!(declared->columns[i].options & PLUGIN_INPUT))
            json_array_append_new(columns, describe_column(&declared->columns[i]));
    return json_pack("{ss ss* sb sI so so*}", "name", declared->name, "help", declared->help,
                     "history", declared->history, "rows", (json_int_t)rows, "keys", keys,
                     "columns", columns);
}

static json_t *describe_collector(const struct store *store, const struct snapshot *snapshot,
                                  bool brief) {
    const struct catalogue *catalogue = store_catalogue(store);
    json_t *tables = json_array();
    for (size_t i = 0; i < snapshot->count; i++)
        json_array_append_new(
            tables, describe_table(&catalogue->tables[i], snapshot->tables[i]->count, brief));
    return json_pack("{ss ss* ss so}", "name", catalogue->plugin->name, "help",
                     catalogue->plugin->help, "state", HEALTHS[snapshot->health], "tables", tables);
}

/* json_real() gives NULL for NaN, and the member is then left out. */
static json_t *describe_condition(const struct raised *raised) {
    const struct plugin_column *column = raised->column;
    const struct condition *condition = raised->condition;
    return json_pack("{ss ss ss ss ss ss* ss* so sI ss so* so* sb sb ss*}", "collector",
                     raised->plugin->name, "table", raised->row->table->declared->name, "condition",
                     column->name, "severity", catalogue_severity_name(column->severity), "subject",
                     raised->subject, "meaning", column->meaning, "advice", column->advice, "keys",
                     batch_keys(raised->row), "since", (json_int_t)condition_since(condition),
                     "evidence", condition->evidence, "value", json_real(condition->value), "limit",
                     json_real(condition->limit), "unconfirmed", raised->unconfirmed,
                     "acknowledged", condition->acknowledged, "why", condition->why);
}

struct listing {
    json_t *conditions;
    size_t listed; /* of one collector */
    json_int_t omitted;
};

static void list_condition(const struct raised *raised, void *context) {
    struct listing *listing = context;
    if (!raised->condition)
        return;
    if (++listing->listed > MAX_CONDITIONS_OF_A_COLLECTOR)
        listing->omitted++;
    else
        json_array_append_new(listing->conditions, describe_condition(raised));
}

static json_t *describe_finding(const struct verdict_finding *finding) {
    json_t *described = json_pack("{ss}", "status", verdict_level_name(finding->level));
    json_t *facts =
        finding->raised.condition
            ? describe_condition(&finding->raised)
            : json_pack("{ss ss ss ss}", "condition", finding->name, "subject", finding->subject,
                        "meaning", finding->meaning, "advice", finding->advice);
    json_object_update(described, facts);
    json_decref(facts);
    if (finding->twin.condition)
        json_object_set_new(described, "twin", describe_condition(&finding->twin));
    return described;
}

static json_t *describe_verdict(const struct verdict *verdict) {
    json_t *findings = json_array();
    for (size_t i = 0; i < verdict->count && i < MAX_FINDINGS; i++)
        json_array_append_new(findings, describe_finding(&verdict->findings[i]));
    return json_pack("{ss sI so}", "status", verdict_level_name(verdict->level), "omitted",
                     (json_int_t)(verdict->count - json_array_size(findings)), "conditions",
                     findings);
}

static json_t *host_name(void) {
    char name[HOST_NAME_MAX + 1] = "";
    char printable[4 * sizeof name];
    gethostname(name, sizeof name - 1);
    text_printable(printable, sizeof printable, name);
    return json_string(printable);
}

/* All of it is from the verdict's snapshots, so its parts agree. */
enum MHD_Result api_status(const struct request *request) {
    const struct http_sources *sources = &request->sources;
    uint64_t now = clock_now();
    bool brief = request_parameter(request, "brief");
    struct verdict_request asked = {request_parameter(request, "collectors"),
                                    request_parameter(request, "ignore")};
    struct verdict verdict = verdict_new(sources->stores, asked, now);
    json_t *collectors = json_array();
    struct listing listing = {.conditions = brief ? NULL : json_array()};
    for (size_t i = 0; i < sources->stores->count; i++) {
        const struct store *store = sources->stores->items[i];
        json_array_append_new(collectors, describe_collector(store, &verdict.snapshots[i], brief));
        listing.listed = 0;
        if (!brief)
            raised_visit(store, &verdict.snapshots[i], now, list_condition, &listing);
    }

    struct buffer body = {0};
    json_drain(json_pack("{ss so sI sI sI sI so so* sI so}", "version", PACKAGE_VERSION, "host",
                         host_name(), "now", (json_int_t)clock_now(), "wall",
                         (json_int_t)clock_wall(), "window", (json_int_t)sources->retention->window,
                         "history", (json_int_t)sources->retention->history, "collectors",
                         collectors, "conditions", listing.conditions, "conditions_omitted",
                         listing.omitted, "verdict", describe_verdict(&verdict)),
               &body);
    verdict_free(&verdict);
    return json_answer(request, &body);
}
