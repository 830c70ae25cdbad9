/* Follows the links through a burn-in. One error, loss or lower rate fails a link, since the
 * daemon's limits are for a fabric in use. A link that could not be read does not pass. */
#include "hcactl/trial.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/text.h"

enum { ACTIVE = 4 };

#define CABLE_COUNTERS(end)                                                                        \
    end "symbol," end "receive," end "link_recovery," end "local_link_integrity," end              \
        "excessive_buffer_overrun," end "link_downed," end "fec_uncorrectable"

/* Rows of one collector with the same keys are one link. */
static const struct source {
    bool fabric;
    const char *table;
    const char *counters; /* each of which fails a link if it rises */
    const char *others;
} SOURCES[] = {
    {false, "port",
     "symbol_errors,receive_errors,link_recovery_errors,local_link_integrity_errors,"
     "excessive_buffer_overrun_errors,link_downed_errors,driver_link_downed",
     ",state,gigabits"},
    {false, "fec", "uncorrectable_blocks", ""},
    {true, "cables", CABLE_COUNTERS("") "," CABLE_COUNTERS("peer_"),
     ",state,gigabits,unread_ends,counter_overflow,message,cable"},
};

/* Where each collector says when it last read its links. */
static const struct {
    const char *name, *words, *table, *column;
} COLLECTORS[] = {{"hca", "this host", "port", "sample_timestamp_seconds"},
                  {"fabric", "the fabric", "status", "timestamp"}};

/* A link that was down or slow from the start fails by these, unless they are acknowledged. */
static const char *const STANDING[] = {
    "down",        "ports_missing", "not_active",     "rate_degraded", "link_lost",
    "switch_lost", "link_missing",  "switch_missing", "link_degraded", "unreachable"};

static json_t *child(json_t *object, const char *name) {
    if (!json_object_get(object, name))
        json_object_set_new(object, name, json_object());
    return json_object_get(object, name);
}

static void set_number(json_t *object, const char *name, double number) {
    json_object_set_new(object, name, json_real(number));
}

static bool has_flag(const json_t *object, const char *name) {
    return json_is_true(json_object_get(object, name));
}

static json_t *link_of(json_t *links, json_t *keys) {
    char *name = memory_check(json_dumps(keys, JSON_COMPACT | JSON_ENCODE_ANY));
    json_t *link = child(links, name);
    json_object_set(link, "keys", keys);
    free(name);
    return link;
}

static void take_counters(json_t *link, const struct source *source, const json_t *row,
                          bool begun) {
    json_t *totals = child(link, "totals"), *gains = child(link, "gains");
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
        if (json_object_get(json_object_get(row, "overflowed"), name))
            json_object_set_new(link, "stuck", json_true());
    }
}

static void take_state(json_t *link, const json_t *values, bool begun) {
    double state = member_number(values, "state"), rate = member_number(values, "gigabits");
    bool watched = begun && has_flag(link, "watched");
    if (watched && state < ACTIVE)
        json_object_set_new(link, "dropped", json_true());
    bool counted = json_object_size(json_object_get(link, "totals"));
    bool of_other_shard = !counted && member_number(values, "unread_ends") == 0;
    json_object_set_new(link, "watched",
                        json_boolean(watched || (state == ACTIVE && !of_other_shard)));
    json_object_set_new(link, "unread",
                        json_boolean(isnan(state) || member_number(values, "unread_ends") > 0 ||
                                     (!counted && !json_object_get(values, "unread_ends"))));
    if (member_number(values, "counter_overflow") > 0)
        json_object_set_new(link, "stuck", json_true());
    json_object_set(link, "subject", json_object_get(values, "message"));
    json_object_set(link, "cable", json_object_get(values, "cable"));
    if (state != ACTIVE || isnan(rate))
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

/* A port that has stopped answering is stale, and holds up no other. */
static bool take_collector(struct trial *trial, bool fabric, bool is_up) {
    json_t *rows = fetch(trial, fabric, COLLECTORS[fabric].table, COLLECTORS[fabric].column, "");
    if (!rows)
        return false;
    double stamp = is_up && !fabric ? trial->wall : NAN;
    for (size_t i = 0; is_up && i < json_array_size(rows); i++)
        if (!has_flag(json_array_get(rows, i), "stale"))
            stamp = fmin(stamp, member_number(json_object_get(json_array_get(rows, i), "values"),
                                              COLLECTORS[fabric].column));
    json_decref(rows);
    if (fmax(stamp, 0) < trial->read_at) {
        trial->read_at = fmax(stamp, 0);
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

size_t trial_begin(struct trial *trial) {
    size_t count = 0;
    for (void *at = json_object_iter(trial->links); at;
         at = json_object_iter_next(trial->links, at))
        count += has_flag(json_object_iter_value(at), "watched");
    trial->begun = true;
    return count;
}

static json_t *list_faults(const struct trial *trial, json_t *link) {
    json_t *faults = json_array(), *gains = json_object_get(link, "gains");
    if (!has_flag(link, "watched"))
        return faults;
    for (void *at = json_object_iter(gains); at; at = json_object_iter_next(gains, at)) {
        const char *name = json_object_iter_key(at);
        bool far = strncmp(name, "peer_", strlen("peer_")) == 0;
        json_array_append_new(faults, json_sprintf("%s +%s%s", far ? name + strlen("peer_") : name,
                                                   text_number(member_number(gains, name)).text,
                                                   far                        ? " at the second end"
                                                   : has_flag(link, "fabric") ? " at the first end"
                                                                              : ""));
    }
    if (has_flag(link, "dropped"))
        json_array_append_new(faults, json_string("it dropped"));
    if (json_object_get(link, "slowest"))
        json_array_append_new(faults, json_sprintf("it slowed from %g to %g Gb/s",
                                                   member_number(link, "rate"),
                                                   member_number(link, "slowest")));
    if (member_number(link, "stamp") != trial->stamps[has_flag(link, "fabric")])
        json_array_append_new(faults, json_string("it is gone"));
    return faults;
}

static void add_standing(const struct trial *trial, json_t *links) {
    const json_t *conditions = json_object_get(trial->status, "conditions");
    for (size_t i = 0; i < json_array_size(conditions); i++) {
        const json_t *condition = json_array_get(conditions, i);
        for (size_t j = 0; j < PLUGIN_COUNT(STANDING); j++) {
            if (!member_is(condition, "condition", STANDING[j]) ||
                has_flag(condition, "acknowledged"))
                continue;
            json_t *link = link_of(links, json_object_get(condition, "keys"));
            json_object_set(link, "subject", json_object_get(condition, "subject"));
            json_object_set_new(
                link, "standing",
                json_sprintf("%s: %s", STANDING[j], member_text(condition, "meaning")));
        }
    }
}

static json_t *doubt_of(const json_t *link) {
    if (has_flag(link, "watched") && has_flag(link, "unread"))
        return json_string("its counters could not be read");
    return has_flag(link, "watched") && json_object_get(link, "stuck")
               ? json_string("a counter is at its ceiling; clear it with perfquery -R")
               : NULL;
}

static json_t *subject_of(const json_t *link) {
    const json_t *keys = json_object_get(link, "keys");
    return json_object_get(link, "subject")
               ? json_string(member_text(link, "subject"))
               : json_sprintf("%s port %s", member_text(keys, "device"), member_text(keys, "port"));
}

json_t *trial_report(const struct trial *trial) {
    add_standing(trial, trial->links);
    json_int_t passed = 0, failed = 0, unknown = 0;
    json_t *listed = json_array();
    for (void *at = json_object_iter(trial->links); at;
         at = json_object_iter_next(trial->links, at)) {
        json_t *link = json_object_iter_value(at), *reasons = list_faults(trial, link);
        json_array_append(reasons, json_object_get(link, "standing"));
        bool fails = json_array_size(reasons);
        if (!fails)
            json_array_append_new(reasons, doubt_of(link));
        if (json_array_size(reasons)) {
            *(fails ? &failed : &unknown) += 1;
            json_array_append_new(
                listed,
                json_pack("{ss so sO sO* sO}", "result", fails ? "failed" : "unknown", "subject",
                          subject_of(link), "keys", json_object_get(link, "keys"), "cable",
                          json_object_get(link, "cable"), "reasons", reasons));
        } else {
            passed += has_flag(link, "watched");
        }
        json_decref(reasons);
    }
    return json_pack("{sI sI sI so}", "passed", passed, "failed", failed, "unknown", unknown,
                     "links", listed);
}

void trial_free(struct trial *trial) {
    json_decref(trial->status);
    json_decref(trial->links);
}
