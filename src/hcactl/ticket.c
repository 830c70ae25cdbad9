/* Finds a cable among this host's ports and the fabric's cables, and joins what each says of it. */
#include "hcactl/ticket.h"

#include <stdlib.h>

#include "common/buffer.h"
#include "common/log.h"
#include "common/memory.h"
#include "hcactl/journal.h"
#include "hcactl/member.h"

enum { MOST_EVENTS = 50 };

#define MODULE_FAMILY "_port_module_"

struct search {
    struct client *client;
    const char *name;
    json_t *status, *ticket;
    bool failed; /* the daemon did not answer */
};

/* NULL too if the daemon lacks the collector. */
static json_t *fetch(struct search *search, const char *collector, const char *table) {
    if (!member_named(search->status, "collectors", collector))
        return NULL;
    json_t *rows = client_rows(search->client, collector, table);
    search->failed |= !rows;
    return rows;
}

static void set_text(json_t *object, const char *name, const char *text) {
    if (*text)
        json_object_set_new(object, name, json_string(text));
}

static json_t *list_in(const struct search *search, const char *name) {
    return json_object_get(search->ticket, name);
}

static bool spells(const char *name, const char *system, const char *board, const char *chip,
                   const char *port) {
    char *full = memory_format("%s%s%s%s%s/%s", system, *board ? "/" : "", board, *chip ? "/" : "",
                               chip, port);
    char *brief = memory_format("%s/%s", system, port);
    bool same = strcmp(name, full) == 0 || strcmp(name, brief) == 0;
    free(full);
    free(brief);
    return same;
}

/* "leaf1/17/1" names "leaf1 cage 17/1 (port 33)", and "core/L1/P7" names "core L1/P7". */
static bool names_panel(const char *name, const char *system, const char *words) {
    size_t length = strlen(system);
    if (strncmp(name, system, length) != 0 || name[length] != '/' ||
        strncmp(words, system, length) != 0 || words[length] != ' ')
        return false;
    const char *wanted = name + length + 1, *panel = words + length + 1;
    panel += strncmp(panel, "cage ", strlen("cage ")) == 0 ? strlen("cage ") : 0;
    length = strlen(wanted);
    return strncmp(panel, wanted, length) == 0 &&
           (!panel[length] || strncmp(panel + length, " (", 2) == 0);
}

static json_t *peer_keys(const json_t *values) {
    return json_pack("{ss ss ss so}", "system", member_text(values, "peer_system"), "board",
                     member_text(values, "peer_board"), "chip", member_text(values, "peer_chip"),
                     "port", json_sprintf("%.0f", member_number(values, "peer_port")));
}

static bool names_end(const char *name, const json_t *keys, const char *words) {
    const char *system = member_text(keys, "system");
    return spells(name, system, member_text(keys, "board"), member_text(keys, "chip"),
                  member_text(keys, "port")) ||
           names_panel(name, system, words);
}

static bool names_cable(const char *name, const json_t *row) {
    const json_t *values = json_object_get(row, "values");
    json_t *far = peer_keys(values);
    bool named = member_is(values, "cable", name) ||
                 names_end(name, json_object_get(row, "keys"), member_text(values, "end")) ||
                 names_end(name, far, member_text(values, "peer_end"));
    json_decref(far);
    return named;
}

static void add_conditions(const struct search *search, const json_t *keys) {
    const json_t *conditions = json_object_get(search->status, "conditions");
    for (size_t i = 0; i < json_array_size(conditions); i++) {
        json_t *condition = json_array_get(conditions, i);
        json_t *place = json_copy(json_object_get(condition, "keys"));
        json_object_del(place, "kind"); /* a finding's */
        bool whole_system = json_object_get(place, "system") && !*member_text(place, "port") &&
                            member_is(place, "system", member_text(keys, "system"));
        for (const char *const *key = (const char *const[]){"board", "chip", NULL}; *key; key++)
            whole_system &=
                !*member_text(place, *key) || member_is(place, *key, member_text(keys, *key));
        if (whole_system || json_equal(place, keys))
            json_array_append(list_in(search, "conditions"), condition);
        json_decref(place);
    }
}

/* Any key may hold a pattern's special characters. */
static char *pattern_of(json_t *keys) {
    struct buffer pattern = {0};
    buffer_add(&pattern, "*");
    for (void *at = json_object_iter(keys); at; at = json_object_iter_next(keys, at)) {
        const char *key = member_text(keys, json_object_iter_key(at));
        buffer_add(&pattern, *key ? "/" : "");
        for (; *key; key++)
            buffer_format(&pattern, "%s%c", strchr("*?[\\", *key) ? "\\" : "", *key);
    }
    return buffer_text(&pattern);
}

static void add_history(struct search *search, json_t *keys) {
    char *pattern = pattern_of(keys);
    struct journal_cursor cursor = {.pattern = pattern};
    json_t *history = list_in(search, "history");
    do {
        json_t *events = journal_next(search->client, &cursor);
        search->failed |= !events;
        for (size_t i = 0; i < json_array_size(events); i++) {
            json_t *event = json_array_get(events, i);
            size_t place = json_array_size(history);
            while (place && member_number(json_array_get(history, place - 1), "id") >
                                member_number(event, "id"))
                place--;
            json_array_insert(history, place, event);
            if (json_array_size(history) > MOST_EVENTS)
                json_array_remove(history, 0);
        }
        json_decref(events);
    } while (cursor.more && !search->failed);
    free(pattern);
}

/* The member of an end that a column belongs in, by the family that it is served as; or NULL. */
static const char *group_of(const json_t *column) {
    const char *metric = member_text(column, "metric");
    if (strstr(metric, MODULE_FAMILY))
        return "module";
    if (strstr(metric, "_port_cable_info"))
        return "plan";
    return strstr(metric, "_port_errors_total") || strstr(metric, "_port_fec_uncorrectable")
               ? "errors"
               : NULL;
}

static bool has_keys(const json_t *row, json_t *keys) {
    bool same = true;
    for (void *at = json_object_iter(keys); at; at = json_object_iter_next(keys, at))
        same &= json_equal(json_object_iter_value(at),
                           json_object_get(json_object_get(row, "keys"), json_object_iter_key(at)));
    return same;
}

static void add_cells(json_t *end, const json_t *columns, const json_t *row) {
    const char *lane = member_text(json_object_get(row, "keys"), "lane");
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const json_t *column = json_array_get(columns, i);
        const char *group = group_of(column), *name = member_text(column, "name");
        json_t *value = json_object_get(json_object_get(row, "values"), name);
        if (!group || !value || (strcmp(group, "errors") == 0 && json_number_value(value) == 0))
            continue;
        if (strcmp(group, "plan") == 0) {
            json_object_set(end, strcmp(name, "cable_connector") ? name : "connector", value);
            continue;
        }
        if (!json_object_get(end, group))
            json_object_set_new(end, group, json_object());
        char *key = memory_format("%s%s%s", name, *lane ? " of lane " : "", lane);
        json_object_set(json_object_get(end, group), key, value);
        free(key);
    }
}

static void add_table(struct search *search, const char *collector, const json_t *table,
                      json_t *keys, json_t *end) {
    const json_t *columns = json_object_get(table, "columns");
    struct buffer query = {0};
    for (size_t i = 0; i < json_array_size(columns); i++)
        if (group_of(json_array_get(columns, i)))
            buffer_format(
                &query, "%s%s%s", query.length ? "" : member_text(table, "name"),
                query.length ? "," : "&columns=", member_text(json_array_get(columns, i), "name"));
    json_t *rows = query.length ? fetch(search, collector, buffer_text(&query)) : NULL;
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (has_keys(json_array_get(rows, i), keys))
            add_cells(end, columns, json_array_get(rows, i));
    json_decref(rows);
    buffer_free(&query);
}

static void add_port(struct search *search, const char *collector, json_t *keys, json_t *end) {
    const json_t *tables =
        json_object_get(member_named(search->status, "collectors", collector), "tables");
    for (size_t i = 0; i < json_array_size(tables); i++)
        add_table(search, collector, json_array_get(tables, i), keys, end);
    add_conditions(search, keys);
    add_history(search, keys);
}

static json_t *add_end(const struct search *search, json_t *keys, const char *words) {
    json_t *end = json_copy(keys);
    set_text(end, "name", words);
    json_array_append_new(list_in(search, "ends"), end);
    return end;
}

static void describe_link(const struct search *search, const char *collector, const char *table,
                          const json_t *values) {
    const json_t *column = member_named(
        member_named(member_named(search->status, "collectors", collector), "tables", table),
        "columns", "state");
    double state = member_number(values, "state");
    if (state >= 0)
        json_object_set(search->ticket, "state",
                        json_array_get(json_object_get(column, "states"), (size_t)state));
    set_text(search->ticket, "rate", member_text(values, "rate"));
}

static void take_cable(struct search *search, const json_t *row) {
    const json_t *values = json_object_get(row, "values");
    json_t *keys[] = {json_incref(json_object_get(row, "keys")), peer_keys(values)};
    set_text(search->ticket, "cable", member_text(values, "cable"));
    describe_link(search, "fabric", "cables", values);
    for (size_t side = 0; side < 2; side++) {
        json_t *end = add_end(search, keys[side], member_text(values, side ? "peer_end" : "end"));
        set_text(end, "label", member_text(values, side ? "peer_label" : "label"));
        add_port(search, "fabric", keys[side], end);
        json_decref(keys[side]);
    }
}

/* Returns how many cables have the name, and takes the first. */
static size_t search_fabric(struct search *search, const char *name) {
    json_t *rows = fetch(search, "fabric",
                         "cables&columns=cable,end,peer_end,label,peer_label,peer_system,"
                         "peer_board,peer_chip,peer_port,state,rate");
    const json_t *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *cable = member_text(json_object_get(row, "values"), "cable");
        if (!*name || !names_cable(name, row))
            continue;
        count +=
            !first || !member_is(json_object_get(first, "values"), "cable", cable); /* not a lane */
        first = first ? first : row;
    }
    if (count == 1)
        take_cable(search, first);
    json_decref(rows);
    return count;
}

/* If the fabric's collector runs here too, it has both ends. */
static void take_host_port(struct search *search, const json_t *row) {
    json_t *keys = json_object_get(row, "keys"), *values = json_object_get(row, "values");
    if (search_fabric(search, member_text(values, "cable")) == 1) {
        add_port(search, "hca", keys, json_array_get(list_in(search, "ends"), 1));
        return;
    }
    char *words = memory_format("%s/%s port %s", member_text(search->status, "host"),
                                member_text(keys, "device"), member_text(keys, "port"));
    json_t *end = add_end(search, keys, words);
    free(words);
    add_port(search, "hca", keys, end);
    set_text(search->ticket, "cable", member_text(end, "cable"));
    describe_link(search, "hca", "port", values);
    if (*member_text(values, "width") && !member_is(search->ticket, "state", "down"))
        json_object_set_new(
            search->ticket, "rate",
            json_sprintf("%s %s", member_text(values, "width"), member_text(values, "speed")));
    if (!*member_text(values, "peer_port"))
        return;
    const char *system = member_text(values, "peer_system"),
               *board = member_text(values, "peer_board");
    const char *chip = member_text(values, "peer_chip"), *port = member_text(values, "peer_port");
    json_array_append_new(list_in(search, "ends"),
                          json_pack("{ss ss ss ss so}", "system", system, "board", board, "chip",
                                    chip, "port", port, "name",
                                    json_sprintf("%s%s%s%s%s port %s", system, *board ? "/" : "",
                                                 board, *chip ? "/" : "", chip, port)));
}

static size_t search_host(struct search *search) {
    json_t *rows = fetch(search, "hca", "port");
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(rows) && !count; i++) {
        const json_t *row = json_array_get(rows, i), *keys = json_object_get(row, "keys");
        count =
            spells(search->name, member_text(keys, "device"), "", "", member_text(keys, "port"));
        if (count)
            take_host_port(search, row);
    }
    json_decref(rows);
    return count;
}

json_t *ticket_gather(struct client *client, const char *port) {
    struct search search = {client, port, client_get(client, "/api/v1/status"),
                            .ticket = json_pack("{s[] s[] s[]}", "ends", "conditions", "history")};
    search.failed = !search.status;
    size_t count = search_host(&search);
    count = count ? count : search_fabric(&search, port);
    json_decref(search.status);
    if (search.failed)
        log_error("%s", client_error(client));
    else if (count > 1)
        log_error("%zu cables are in a port %s; give the board and chip too, as in core/L01/U1/8",
                  count, port);
    else if (!count)
        log_error("the daemon knows no cable in %s; name a port as in mlx5_2/1 or, if it has "
                  "--collector.fabric, leaf1/8",
                  port);
    else
        return search.ticket;
    json_decref(search.ticket);
    return NULL;
}
