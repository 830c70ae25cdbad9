/* Follows the links through a burn-in. One error, loss or lower rate fails a link, since the
 * daemon's limits are for a fabric in use. A link that could not be read does not pass. */
#include "hcactl/trial.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/text.h"

#define CABLE_COUNTERS(end)                                                                        \
    end "symbol," end "receive," end "link_recovery," end "local_link_integrity," end              \
        "excessive_buffer_overrun," end "link_downed," end "fec_uncorrectable," end                \
        "bit_error_count"

/* Rows of one collector with the same keys are one link. */
static const struct source {
    bool fabric;
    const char *table;
    const char *counters; /* each of which fails a link if it rises */
    const char *others;
} SOURCES[] = {
    {false, "port",
     "symbol_errors,receive_errors,link_recovery_errors,local_link_integrity_errors,"
     "excessive_buffer_overrun_errors,link_downed_errors,driver_link_downed,bit_error_count,"
     "ethernet_bit_error_count",
     ",state,gigabits,cable"},
    {false, "fec", "uncorrectable_blocks", ""},
    {true, "cables", CABLE_COUNTERS("") "," CABLE_COUNTERS("peer_"),
     ",state,gigabits,unread_ends,counter_overflow,message,cable,"
     "peer_system,peer_board,peer_chip,peer_port"},
};

/* Where each collector says when it last read its links. */
static const struct {
    const char *name, *words, *table, *column, *more;
} COLLECTORS[] = {{"hca", "this host", "port", "sample_timestamp_seconds", ",phy_timestamp"},
                  {"fabric", "the fabric", "status", "timestamp", ",phy_timestamp,phy_ports"}};

static void set_number(json_t *object, const char *name, double number) {
    json_object_set_new(object, name, json_real(number));
}

static json_t *link_of(json_t *links, json_t *keys) {
    char *name = memory_check(json_dumps(keys, JSON_COMPACT | JSON_ENCODE_ANY));
    json_t *link = member_child(links, name);
    json_object_set(link, "keys", keys);
    free(name);
    return link;
}

static void take_counters(json_t *link, const struct source *source, const json_t *row,
                          bool begun) {
    json_t *totals = member_child(link, "totals"), *gains = member_child(link, "gains");
    json_t *values = json_object_get(row, "values");
    for (const char *at = source->counters; *at; at += *at == ',') {
        char name[64];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(at, ","), at);
        at += strlen(name);
        double total = member_number(values, name), gained = total - member_number(totals, name);
        if (begun && gained > 0)
            set_number(gains, name, gained + fmax(member_number(gains, name), 0));
        if (!isnan(total))
            set_number(totals, name, total);
        else if (begun && json_object_get(totals, name) && strstr(name, "bit_error_count"))
            json_object_set_new(link, "bits_unread", json_true());
        if (json_object_get(json_object_get(row, "overflowed"), name))
            json_object_set_new(link, "stuck", json_true());
    }
}

static void take_state(json_t *link, const json_t *values, bool begun) {
    double state = member_number(values, "state"), rate = member_number(values, "gigabits");
    bool watched = begun && member_flag(link, "watched");
    if (watched && state < TRIAL_ACTIVE)
        json_object_set_new(link, "dropped", json_true());
    bool counted = json_object_size(json_object_get(link, "totals"));
    bool of_other_shard = !counted && member_number(values, "unread_ends") == 0;
    json_object_set_new(link, "watched",
                        json_boolean(watched || (state == TRIAL_ACTIVE && !of_other_shard)));
    json_object_set_new(link, "unread",
                        json_boolean(isnan(state) || member_number(values, "unread_ends") > 0 ||
                                     (!counted && !json_object_get(values, "unread_ends"))));
    if (member_number(values, "counter_overflow") > 0)
        json_object_set_new(link, "stuck", json_true());
    json_object_set(link, "subject", json_object_get(values, "message"));
    json_object_set(link, "cable", json_object_get(values, "cable"));
    json_object_set_new(link, "state", json_integer(isnan(state) ? 0 : (json_int_t)state));
    if (json_object_get(values, "peer_system"))
        json_object_set_new(link, "peer", member_peer_keys(values));
    if (state != TRIAL_ACTIVE || isnan(rate))
        return;
    if (watched && rate < fmin(member_number(link, "rate"), member_number(link, "slowest")))
        set_number(link, "slowest", rate);
    if (!watched || !json_object_get(link, "rate"))
        set_number(link, "rate", rate);
}

static json_t *fetch(struct trial *trial, bool fabric, const char *table, const char *columns,
                     const char *more) {
    char *query = memory_format("%s&columns=%s%s", table, columns, more);
    json_t *rows = client_rows(trial->client, COLLECTORS[fabric].name, query);
    free(query);
    return rows;
}

/* A link whose row has gone is left without the new stamp. */
static bool take_source(struct trial *trial, const struct source *source, double stamp) {
    json_t *rows = fetch(trial, source->fabric, source->table, source->counters, source->others);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        json_t *link = link_of(trial->links, json_object_get(row, "keys"));
        if (!trial->begun)
            json_object_del(link, "stuck");
        if (*source->others)
            json_object_del(link, "bits_unread");
        take_counters(link, source, row, trial->begun);
        if (!*source->others)
            continue;
        take_state(link, json_object_get(row, "values"), trial->begun);
        json_object_set_new(link, "fabric", json_boolean(source->fabric));
        set_number(link, "stamp", stamp);
    }
    bool answered = rows;
    json_decref(rows);
    return answered;
}

/* The physical layer is read less often, if at all. Before its first round it has no time. */
static double physical_stamp(const json_t *values) {
    double stamp = member_number(values, "phy_timestamp");
    return isnan(stamp) && member_number(values, "phy_ports") > 0 ? 0 : stamp;
}

/* A port that has stopped answering is stale, and holds up no other. */
static bool take_collector(struct trial *trial, bool fabric, bool is_up) {
    json_t *rows = fetch(trial, fabric, COLLECTORS[fabric].table, COLLECTORS[fabric].column,
                         COLLECTORS[fabric].more);
    if (!rows)
        return false;
    double stamp = is_up && !fabric ? trial->wall : NAN, physical = INFINITY;
    for (size_t i = 0; is_up && i < json_array_size(rows); i++) {
        const json_t *values = json_object_get(json_array_get(rows, i), "values");
        if (member_flag(json_array_get(rows, i), "stale"))
            continue;
        stamp = fmin(stamp, member_number(values, COLLECTORS[fabric].column));
        physical = fmin(physical, physical_stamp(values));
    }
    json_decref(rows);
    double read_at = fmin(fmax(stamp, 0), physical);
    if (read_at < trial->read_at) {
        trial->read_at = read_at;
        trial->laggard = COLLECTORS[fabric].words;
    }
    if (isnan(stamp) || stamp == trial->stamps[fabric])
        return true;
    for (size_t i = 0; i < PLUGIN_COUNT(SOURCES); i++)
        if (SOURCES[i].fabric == fabric && !take_source(trial, &SOURCES[i], stamp))
            return false;
    trial->stamps[fabric] = stamp;
    return true;
}

static json_t *ask_status(struct trial *trial) {
    json_decref(trial->status);
    return trial->status = client_get(trial->client, "/api/v1/status");
}

bool trial_look(struct trial *trial) {
    trial->links = trial->links ? trial->links : json_object();
    trial->unanswered = !ask_status(trial);
    trial->wall = member_number(trial->status, "wall") / (double)PLUGIN_SECOND;
    trial->read_at = INFINITY;
    for (size_t i = 0; i < PLUGIN_COUNT(COLLECTORS) && !trial->unanswered; i++) {
        const json_t *collector = member_named(trial->status, "collectors", COLLECTORS[i].name);
        trial->unanswered =
            collector && !take_collector(trial, i, member_is(collector, "state", "up"));
    }
    return !trial->unanswered;
}

bool trial_waits(const json_t *link) {
    return member_number(link, "state") == TRIAL_INIT ||
           member_number(link, "state") == TRIAL_ARMED;
}

const char *trial_cable_name(void *at) {
    const char *name = member_text(json_object_iter_value(at), "cable");
    return *name ? name : json_object_iter_key(at);
}

size_t trial_begin(struct trial *trial) {
    json_t *cables = json_object();
    for (void *at = json_object_iter(trial->links); at;
         at = json_object_iter_next(trial->links, at))
        if (member_flag(json_object_iter_value(at), "watched") ||
            trial_waits(json_object_iter_value(at)))
            json_object_set_new(cables, trial_cable_name(at), json_true());
    size_t count = json_object_size(cables);
    json_decref(cables);
    trial->begun = true;
    return count;
}

void trial_free(struct trial *trial) {
    json_decref(trial->status);
    json_decref(trial->links);
}
