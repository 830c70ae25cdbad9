/* Joins the daemon's conditions to its cables. A plan's finding may be at either end. */
#include "topology/route_verdicts.h"

#include <stdlib.h>

#include "common/log.h"
#include "common/memory.h"
#include "hcactl/member.h"

#define CABLES                                                                                     \
    "cables&columns=cable,peer_system,peer_board,peer_chip,peer_port,"                             \
    "symbol,peer_symbol,link_errors"

static char *place_in(const json_t *keys) {
    return memory_format("%s\t%s\t%s\t%s", member_text(keys, "system"), member_text(keys, "board"),
                         member_text(keys, "chip"), member_text(keys, "port"));
}

/* A cable is well only if the errors of both ends are judged. The lanes of an XDR cable share a
 * verdict.
 */
static void add_cable(json_t *verdicts, json_t *by_place, const json_t *row) {
    const json_t *values = json_object_get(row, "values");
    const char *name = member_text(values, "cable");
    if (!json_object_get(verdicts, name))
        json_object_set_new(verdicts, name, json_pack("{ss s[]}", "verdict", "ok", "conditions"));
    json_t *verdict = json_object_get(verdicts, name);
    if (!json_object_get(values, "symbol") || !json_object_get(values, "peer_symbol") ||
        !json_object_get(values, "link_errors") || !*name)
        json_object_set_new(verdict, "verdict", json_string("unknown"));
    char *places[] = {place_in(json_object_get(row, "keys")),
                      memory_format("%s\t%s\t%s\t%.0f", member_text(values, "peer_system"),
                                    member_text(values, "peer_board"),
                                    member_text(values, "peer_chip"),
                                    member_number(values, "peer_port"))};
    for (size_t i = 0; i < PLUGIN_COUNT(places); i++) {
        json_object_set(by_place, places[i], verdict);
        free(places[i]);
    }
}

/* The daemon lists the worst first. */
static void add_condition(const json_t *by_place, json_t *condition) {
    char *place = place_in(json_object_get(condition, "keys"));
    json_t *verdict = json_object_get(by_place, place);
    json_t *conditions = json_object_get(verdict, "conditions");
    if (verdict && !json_array_size(conditions))
        json_object_set(verdict, "verdict", json_object_get(condition, "status"));
    json_array_append(conditions, condition);
    free(place);
}

static json_t *join(const json_t *status, const json_t *rows) {
    json_t *verdicts = json_object(), *by_place = json_object();
    const json_t *whole = json_object_get(status, "verdict");
    const json_t *conditions = json_object_get(whole, "conditions");
    for (size_t i = 0; i < json_array_size(rows); i++)
        add_cable(verdicts, by_place, json_array_get(rows, i));
    for (void *at = json_object_iter(verdicts); at && member_number(whole, "omitted") > 0;
         at = json_object_iter_next(verdicts, at))
        json_object_set_new(json_object_iter_value(at), "verdict", json_string("unknown"));
    for (size_t i = 0; i < json_array_size(conditions); i++)
        add_condition(by_place, json_array_get(conditions, i));
    json_decref(by_place);
    return verdicts;
}

json_t *route_verdicts_fetch(const struct flags *flags) {
    struct client *client = *flags_text(flags, "url", 0) ? client_new(flags) : NULL;
    if (!client)
        return NULL;
    json_t *status = client_get(client, "/api/v1/status?collectors=fabric");
    json_t *rows = status ? client_rows(client, "fabric", CABLES) : NULL;
    json_t *verdicts = rows ? join(status, rows) : NULL;
    if (!rows && flags_given(flags, "url"))
        log_warn("the cables have no verdicts: %s", client_error(client));
    json_decref(rows);
    json_decref(status);
    client_free(client);
    return verdicts;
}
