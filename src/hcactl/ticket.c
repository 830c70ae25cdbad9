/* Finds a cable among this host's ports and the fabric's cables, and joins what each says of it. */
#include "hcactl/ticket.h"

#include <stdlib.h>

#include "common/buffer.h"
#include "common/log.h"
#include "common/memory.h"
#include "hcactl/cable_names.h"
#include "hcactl/journal.h"
#include "hcactl/member.h"

enum { MOST_EVENTS = 50, MOST_CHOICES = 3 };

struct search {
    struct client *client;
    const char *name;
    json_t *status, *ticket;
    json_t *fitting; /* by name, the first row of each of the fabric's cables that fits */
    bool failed;     /* the daemon did not answer */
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

/* Whether the keys are the port's, or those of its chip, board or system. A finding on all lanes of
 * an XDR cable may name no chip. */
static bool concerns(const json_t *condition, const json_t *keys) {
    const json_t *place = json_object_get(condition, "keys");
    if (!json_object_get(place, "system"))
        return json_equal(place, keys);
    bool within = member_is(place, "system", member_text(keys, "system"));
    for (const char *const *key = (const char *const[]){"board", "chip", "port", NULL}; *key; key++)
        within &= !*member_text(place, *key) || member_is(place, *key, member_text(keys, *key));
    return within;
}

static void add_conditions(const struct search *search, const json_t *keys) {
    const json_t *conditions = json_object_get(search->status, "conditions");
    json_t *taken = list_in(search, "conditions");
    for (size_t i = 0; i < json_array_size(conditions); i++) {
        json_t *condition = json_array_get(conditions, i);
        bool wanted = concerns(condition, keys);
        for (size_t j = 0; wanted && j < json_array_size(taken); j++)
            wanted = json_array_get(taken, j) != condition;
        if (wanted)
            json_array_append(taken, condition);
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
    static const char *const GROUPS[][2] = {{"_limit_", "limits"},
                                            {"_port_module_", "module"},
                                            {"_port_phy_", "signal"},
                                            {"_port_bit_error_", "signal"},
                                            {"_port_cable_info", "plan"},
                                            {"_port_errors_total", "errors"},
                                            {"_port_fec_uncorrectable", "errors"}};
    const char *metric = member_text(column, "metric");
    for (size_t i = 0; strstr(metric, "_port_") && i < PLUGIN_COUNT(GROUPS); i++)
        if (strstr(metric, GROUPS[i][0]))
            return GROUPS[i][1];
    return member_is(column, "name", "last_down") ? "signal" : NULL;
}

static bool has_keys(const json_t *row, json_t *keys) {
    bool same = true;
    for (void *at = json_object_iter(keys); at; at = json_object_iter_next(keys, at))
        same &= json_equal(json_object_iter_value(at),
                           json_object_get(json_object_get(row, "keys"), json_object_iter_key(at)));
    return same;
}

/* The planes of an XDR cable each have a lane 0. */
static json_t *cells_of(json_t *end, const char *group, const json_t *row, bool has_planes) {
    const json_t *keys = json_object_get(row, "keys");
    if (!*member_text(keys, "lane"))
        return member_child(end, group);
    char *name = memory_format("%s%s%s", member_text(keys, "lane"), has_planes ? " of " : "",
                               has_planes ? member_text(keys, "chip") : "");
    json_t *cells = member_child(member_child(end, "lanes"), name);
    free(name);
    return cells;
}

static void add_cells(json_t *end, const json_t *columns, const json_t *row, bool has_planes) {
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
        json_t *cells = cells_of(end, group, row, has_planes);
        bool adds_up =
            strcmp(group, "errors") == 0 || (has_planes && member_is(column, "type", "counter"));
        if (adds_up && json_object_get(cells, name))
            json_object_set_new(
                cells, name,
                json_integer((json_int_t)fmin(member_number(cells, name) + json_number_value(value),
                                              0x1p62)));
        else
            json_object_set(cells, name, value);
    }
}

static void add_table(struct search *search, const char *collector, const json_t *table,
                      const json_t *ports, json_t *end) {
    const json_t *columns = json_object_get(table, "columns");
    struct buffer query = {0};
    for (size_t i = 0; i < json_array_size(columns) && !member_is(table, "name", "cables"); i++)
        if (group_of(json_array_get(columns, i)))
            buffer_format(
                &query, "%s%s%s", query.length ? "" : member_text(table, "name"),
                query.length ? "," : "&columns=", member_text(json_array_get(columns, i), "name"));
    json_t *rows = query.length ? fetch(search, collector, buffer_text(&query)) : NULL;
    for (size_t i = 0; i < json_array_size(rows); i++)
        for (size_t j = 0; j < json_array_size(ports); j++)
            if (has_keys(json_array_get(rows, i), json_array_get(ports, j)))
                add_cells(end, columns, json_array_get(rows, i), json_array_size(ports) > 1);
    json_decref(rows);
    buffer_free(&query);
}

/* Takes over `ports`, which has the keys of each lane at this end. */
static void add_ports(struct search *search, const char *collector, json_t *ports, json_t *end) {
    const json_t *tables =
        json_object_get(member_named(search->status, "collectors", collector), "tables");
    for (size_t i = 0; i < json_array_size(tables); i++)
        add_table(search, collector, json_array_get(tables, i), ports, end);
    for (size_t i = 0; i < json_array_size(ports); i++) {
        add_conditions(search, json_array_get(ports, i));
        add_history(search, json_array_get(ports, i));
    }
    json_decref(ports);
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

static const json_t *values_at(const json_t *rows, size_t index) {
    return json_object_get(json_array_get(rows, index), "values");
}

/* The state is the worst lane's. Four lanes of "1x XDR" are "4x XDR". */
static void describe_lanes(const struct search *search, const json_t *lanes) {
    const json_t *worst = values_at(lanes, 0);
    json_t *widths = json_object(); /* by speed */
    for (size_t i = 0; i < json_array_size(lanes); i++) {
        const json_t *values = values_at(lanes, i);
        if (member_number(values, "state") < member_number(worst, "state") ||
            isnan(member_number(worst, "state")))
            worst = values;
        char *speed;
        double width = (double)strtoul(member_text(values, "rate"), &speed, 10);
        if (*speed)
            json_object_set_new(widths, speed,
                                json_real(fmax(member_number(widths, speed), 0) + width));
    }
    describe_link(search, "fabric", "cables", worst);
    struct buffer rate = {0};
    for (void *at = json_object_iter(widths); at; at = json_object_iter_next(widths, at))
        buffer_format(&rate, "%s%.0f%s", rate.length ? " and " : "",
                      json_real_value(json_object_iter_value(at)), json_object_iter_key(at));
    set_text(search->ticket, "rate", buffer_text(&rate));
    buffer_free(&rate);
    json_decref(widths);
}

/* An XDR cable has a row for each lane. */
static void take_cable(struct search *search, const json_t *rows, const char *cable) {
    json_t *lanes = json_array(), *ports[] = {json_array(), json_array()};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (!member_is(values_at(rows, i), "cable", cable))
            continue;
        json_array_append(lanes, json_array_get(rows, i));
        json_array_append(ports[0], json_object_get(json_array_get(rows, i), "keys"));
        json_array_append_new(ports[1], member_peer_keys(values_at(rows, i)));
    }
    const json_t *values = values_at(lanes, 0);
    set_text(search->ticket, "cable", cable);
    describe_lanes(search, lanes);
    for (size_t side = 0; side < 2; side++) {
        json_t *end = add_end(search, json_array_get(ports[side], 0),
                              member_text(values, side ? "peer_end" : "end"));
        set_text(end, "label", member_text(values, side ? "peer_label" : "label"));
        add_ports(search, "fabric", ports[side], end);
    }
    json_decref(lanes);
}

static void find_fitting(struct search *search, const json_t *rows, const char *name) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *cable = member_text(values_at(rows, i), "cable");
        if (cable_names_row(name, json_array_get(rows, i)) &&
            !json_object_get(search->fitting, cable))
            json_object_set(search->fitting, cable, json_array_get(rows, i));
    }
}

/* Only the table of ports has a connector just as the plan spells it. */
static void find_by_connector(struct search *search, const json_t *rows, const char *name) {
    json_t *ports = fetch(search, "fabric", "ports&columns=cable,cable_connector");
    for (size_t i = 0; i < json_array_size(ports); i++) {
        const json_t *keys = json_object_get(json_array_get(ports, i), "keys");
        const char *connector = member_text(values_at(ports, i), "cable_connector");
        if (*connector && cable_names_port(name, member_text(keys, "system"), "", "", connector))
            find_fitting(search, rows, member_text(values_at(ports, i), "cable"));
    }
    json_decref(ports);
}

/* Returns how many cables have the name, and takes it if there is one. */
static size_t search_fabric(struct search *search, const char *name) {
    json_t *rows = fetch(search, "fabric",
                         "cables&columns=cable,end,peer_end,label,peer_label,peer_system,"
                         "peer_board,peer_chip,peer_port,state,rate");
    find_fitting(search, rows, name);
    if (rows && *name && !json_object_size(search->fitting))
        find_by_connector(search, rows, name);
    size_t count = json_object_size(search->fitting);
    if (count == 1)
        take_cable(search, rows, json_object_iter_key(json_object_iter(search->fitting)));
    json_decref(rows);
    return count;
}

/* If the fabric's collector runs here too, it has both ends. */
static void take_host_port(struct search *search, const json_t *row) {
    json_t *keys = json_object_get(row, "keys"), *values = json_object_get(row, "values");
    if (search_fabric(search, member_text(values, "cable")) == 1) {
        add_ports(search, "hca", json_pack("[O]", keys),
                  json_array_get(list_in(search, "ends"), 1));
        return;
    }
    char *words = memory_format("%s/%s port %s", member_text(search->status, "host"),
                                member_text(keys, "device"), member_text(keys, "port"));
    json_t *end = add_end(search, keys, words);
    free(words);
    add_ports(search, "hca", json_pack("[O]", keys), end);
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
        count = cable_names_port(search->name, member_text(keys, "device"), "", "",
                                 member_text(keys, "port"));
        if (count)
            take_host_port(search, row);
    }
    json_decref(rows);
    return count;
}

static void log_choices(const struct search *search) {
    struct buffer choices = {0};
    void *at = json_object_iter(search->fitting);
    for (size_t i = 0; at && i < MOST_CHOICES;
         i++, at = json_object_iter_next(search->fitting, at)) {
        const json_t *values = json_object_get(json_object_iter_value(at), "values");
        buffer_format(&choices, "%s%s (%s to %s)", i ? ", " : "", json_object_iter_key(at),
                      member_text(values, "end"), member_text(values, "peer_end"));
    }
    log_error("%zu cables fit %s; give the board and chip too, as in core/L01/U1/8, or a cable's "
              "name: %s%s",
              json_object_size(search->fitting), search->name, buffer_text(&choices),
              at ? ", ..." : "");
    buffer_free(&choices);
}

json_t *ticket_gather(struct client *client, const char *port) {
    struct search search = {client, port, client_get(client, "/api/v1/status"),
                            .ticket = json_pack("{s[] s[] s[]}", "ends", "conditions", "history"),
                            .fitting = json_object()};
    search.failed = !search.status;
    size_t count = search_host(&search);
    count = count ? count : search_fabric(&search, port);
    json_decref(search.status);
    if (search.failed)
        log_error("%s", client_error(client));
    else if (count > 1)
        log_choices(&search);
    else if (!count)
        log_error("the daemon knows no cable in %s; name a port as in mlx5_2/1 or, if it has "
                  "--collector.fabric, leaf1/8",
                  port);
    json_decref(search.fitting);
    if (!search.failed && count == 1)
        return search.ticket;
    json_decref(search.ticket);
    return NULL;
}
