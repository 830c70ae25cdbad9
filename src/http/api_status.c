/* /api/v1/status: the collectors, their tables, and the conditions that are raised. */
#include <limits.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/text.h"
#include "core/conditions.h"
#include "http/api.h"
#include "http/json.h"

enum { MAX_CONDITIONS_OF_A_COLLECTOR = 2048 };

static const char *const TYPES[] = {"counter", "gauge", "text", "condition"};
static const char *const HEALTHS[] = {"starting", "up", "down"};

static json_t *describe_column(const struct plugin_column *column) {
    return json_pack("{ss ss ss* ss* ss* si sb}", "name", column->name, "type", TYPES[column->type],
                     "metric", column->value.metric, "labels", column->value.labels, "help",
                     column->meaning ? column->meaning : column->value.help, "decimals",
                     column->decimals, "rate", catalogue_aspect(column, ASPECT_RATE) != NULL);
}

static json_t *describe_table(const struct catalogue_table *table, size_t rows) {
    const struct plugin_table *declared = table->declared;
    json_t *keys = json_array();
    json_t *columns = json_array();
    for (size_t i = 0; i < table->key_count; i++)
        json_array_append_new(keys, json_string(declared->keys[i].label));
    for (size_t i = 0; i < table->column_count; i++)
        json_array_append_new(columns, describe_column(&declared->columns[i]));
    return json_pack("{ss ss* sb sI so so}", "name", declared->name, "help", declared->help,
                     "history", declared->history, "rows", (json_int_t)rows, "keys", keys,
                     "columns", columns);
}

static json_t *describe_collector(struct store *store) {
    const struct catalogue *catalogue = store_catalogue(store);
    const char *health = HEALTHS[store_health(store)];
    json_t *tables = json_array();
    struct snapshot snapshot;
    store_snapshot(store, &snapshot);
    for (size_t i = 0; i < snapshot.count; i++)
        json_array_append_new(tables,
                              describe_table(&catalogue->tables[i], snapshot.tables[i]->count));
    store_release(&snapshot);
    return json_pack("{ss ss* ss so}", "name", catalogue->plugin->name, "help",
                     catalogue->plugin->help, "state", health, "tables", tables);
}

struct listing {
    json_t *conditions;
    const struct plugin *plugin; /* whose conditions are being listed */
    size_t listed;
    json_int_t omitted;
};

static void list_condition(const struct raised *raised, void *context) {
    struct listing *listing = context;
    listing->listed = listing->plugin == raised->plugin ? listing->listed + 1 : 1;
    listing->plugin = raised->plugin;
    if (listing->listed > MAX_CONDITIONS_OF_A_COLLECTOR) {
        listing->omitted++;
        return;
    }
    const struct plugin_column *column = raised->column;
    json_array_append_new(
        listing->conditions,
        json_pack("{ss ss ss ss ss ss* ss* so}", "collector", raised->plugin->name, "table",
                  raised->table->declared->name, "condition", column->name, "severity",
                  catalogue_severity_name(column->severity), "subject", raised->subject, "meaning",
                  column->meaning, "advice", column->advice, "keys",
                  json_of_keys(raised->view->entry->row)));
}

static json_t *host_name(void) {
    char name[HOST_NAME_MAX + 1] = "";
    char printable[4 * sizeof name];
    gethostname(name, sizeof name - 1);
    text_printable(printable, sizeof printable, name);
    return json_string(printable);
}

enum MHD_Result api_status(const struct request *request) {
    /* The states are read first: one that says "up" vouches for the conditions after it. */
    json_t *collectors = json_array();
    for (size_t i = 0; i < request->stores->count; i++)
        json_array_append_new(collectors, describe_collector(request->stores->items[i]));
    struct listing listing = {.conditions = json_array()};
    conditions_visit(request->stores, clock_now(), list_condition, &listing);

    struct buffer body = {0};
    json_drain(json_pack("{ss so sI sI sI sI so so sI}", "version", PACKAGE_VERSION, "host",
                         host_name(), "now", (json_int_t)clock_now(), "wall",
                         (json_int_t)clock_wall(), "window", (json_int_t)request->retention->window,
                         "history", (json_int_t)request->retention->history, "collectors",
                         collectors, "conditions", listing.conditions, "conditions_omitted",
                         listing.omitted),
               &body);
    return json_answer(request, &body);
}
