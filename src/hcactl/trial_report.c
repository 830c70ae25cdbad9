/* Judges each cable of a burn-in once, from all the links and conditions that speak of it. */
#include <stdlib.h>

#include "common/memory.h"
#include "common/text.h"
#include "hcactl/trial.h"

#define PEER "peer_"

/* What was wrong from the start counts by these conditions, unless they are acknowledged. A host
 * that does not answer may be switched off, so its cable is only in doubt. */
static const struct standing {
    const char *condition, *list;
} STANDING[] = {
    {"down", "faults"},          {"ports_missing", "faults"},
    {"not_active", "faults"},    {"rate_degraded", "faults"},
    {"link_lost", "faults"},     {"switch_lost", "faults"},
    {"link_missing", "faults"},  {"switch_missing", "faults"},
    {"link_degraded", "faults"}, {"unreachable", "faults"},
    {"miscabled", "faults"},     {"no_subnet_manager", "faults"},
    {"two_masters", "faults"},   {"module_alarm", "faults"},
    {"host_lost", "doubts"},     {"discovery_failed", "doubts"},
};

/* An entry is a cable, or whatever else a condition is about. */
struct report {
    json_t *entries;  /* by name */
    json_t *by_place; /* the cables among them, by each of their ends */
};

/* Takes over `reason`. */
static void add_reason(json_t *entry, const char *list, json_t *reason) {
    if (reason)
        json_object_set(member_child(entry, list), json_string_value(reason), reason);
    json_decref(reason);
}

static char *place_in(const json_t *keys, bool with_chip, bool with_port) {
    return memory_format("%s\t%s\t%s\t%s\t%s", member_text(keys, "device"),
                         member_text(keys, "system"), member_text(keys, "board"),
                         with_chip ? member_text(keys, "chip") : "",
                         with_port ? member_text(keys, "port") : "");
}

/* A finding on all lanes of an XDR cable may name no chip. One on a missing host names no port. */
static void index_end(struct report *report, json_t *entry, const json_t *keys, bool with_port) {
    for (int with_chip = 0; keys && with_chip < 2; with_chip++) {
        char *place = place_in(keys, with_chip, with_port);
        json_object_set(report->by_place, place, entry);
        free(place);
    }
}

static void add_gains(json_t *sums, json_t *gains) {
    for (void *at = json_object_iter(gains); at; at = json_object_iter_next(gains, at)) {
        const char *name = json_object_iter_key(at);
        json_object_set_new(
            sums, name, json_real(fmax(member_number(sums, name), 0) + member_number(gains, name)));
    }
}

static void add_watched(const struct trial *trial, json_t *entry, const json_t *link) {
    bool fabric = member_flag(link, "fabric");
    json_object_set_new(entry, "watched", json_true());
    add_gains(member_child(entry, fabric ? "gains" : "host_gains"), json_object_get(link, "gains"));
    if (member_flag(link, "dropped"))
        add_reason(entry, "faults", json_string("it dropped"));
    if (json_object_get(link, "slowest"))
        add_reason(entry, "faults",
                   json_sprintf("it slowed from %g to %g Gb/s", member_number(link, "rate"),
                                member_number(link, "slowest")));
    if (member_number(link, "stamp") != trial->stamps[fabric])
        add_reason(entry, "faults", json_string("it is gone"));
    if (member_flag(link, "unread"))
        add_reason(entry, "doubts", json_string("its counters could not be read"));
    else if (member_flag(link, "bits_unread"))
        add_reason(entry, "doubts", json_string("its bit errors could no longer be read"));
    else if (member_flag(link, "stuck"))
        add_reason(entry, "doubts",
                   json_string("a counter is at its ceiling; clear it with perfquery -R"));
}

/* The fabric's words are preferred to this host's, since they name both ends. */
static void add_link(struct report *report, const struct trial *trial, void *at) {
    json_t *link = json_object_iter_value(at), *keys = json_object_get(link, "keys");
    json_t *entry = member_child(report->entries, trial_cable_name(at));
    bool fabric = member_flag(link, "fabric");
    if (!json_object_get(entry, "keys") || (fabric && !member_flag(entry, "fabric"))) {
        json_object_set(entry, "keys", keys);
        json_object_set(entry, "subject", json_object_get(link, "subject"));
        json_object_set(entry, "cable", json_object_get(link, "cable"));
        json_object_set_new(entry, "fabric", json_boolean(fabric));
    }
    if (member_flag(link, "watched"))
        add_watched(trial, entry, link);
    if (member_number(link, "stamp") != trial->stamps[fabric])
        return;
    if (trial_waits(link))
        json_object_set(entry, "waits", json_object_get(link, "state"));
    index_end(report, entry, keys, true);
    index_end(report, entry, json_object_get(link, "peer"), true);
    if (member_number(link, "state") < TRIAL_INIT)
        index_end(report, entry, json_object_get(link, "peer"), false);
}

/* A switch that is gone is not one of its cables. */
static json_t *cable_of(const struct report *report, const json_t *condition) {
    const json_t *keys = json_object_get(condition, "keys");
    if (!*member_text(keys, "port") && !member_is(condition, "condition", "link_missing"))
        return NULL;
    char *place = place_in(keys, true, true);
    json_t *entry = json_object_get(report->by_place, place);
    free(place);
    return entry;
}

static json_t *own_entry(struct report *report, const json_t *condition) {
    json_t *keys = json_object_get(condition, "keys");
    char *dump = memory_check(json_dumps(keys, JSON_COMPACT | JSON_ENCODE_ANY));
    char *name = memory_format("%s %s", member_text(condition, "collector"), dump);
    json_t *entry = member_child(report->entries, name);
    json_object_set(entry, "keys", keys);
    json_object_set(entry, "subject", json_object_get(condition, "subject"));
    free(name);
    free(dump);
    return entry;
}

static void add_condition(struct report *report, const json_t *condition,
                          const struct standing *standing) {
    json_t *cable = cable_of(report, condition);
    if (member_is(condition, "condition", "not_active"))
        json_object_del(cable, "waits"); /* the condition says so, or is acknowledged */
    if (member_flag(condition, "acknowledged"))
        return;
    /* A finding's subject is its sentence, which says where a cable belongs. */
    bool finding = json_object_get(json_object_get(condition, "keys"), "kind");
    if (cable && !member_flag(cable, "fabric"))
        json_object_set(cable, "subject", json_object_get(condition, "subject"));
    add_reason(cable ? cable : own_entry(report, condition), standing->list,
               json_sprintf("%s: %s", standing->condition,
                            member_text(condition, cable && finding ? "subject" : "meaning")));
}

static void add_conditions(struct report *report, const json_t *status) {
    const json_t *conditions = json_object_get(status, "conditions");
    for (size_t i = 0; i < json_array_size(conditions); i++)
        for (size_t j = 0; j < PLUGIN_COUNT(STANDING); j++)
            if (member_is(json_array_get(conditions, i), "condition", STANDING[j].condition))
                add_condition(report, json_array_get(conditions, i), &STANDING[j]);
    if (member_number(status, "conditions_omitted") > 0) {
        json_t *entry = json_pack("{ss s{}}", "subject", "the daemon", "keys");
        add_reason(entry, "doubts", json_string("it has more conditions than it lists"));
        json_object_set_new(report->entries, "omitted", entry);
    }
}

/* This host's symbol_errors are the fabric's peer_symbol, and so on. */
static bool fabric_has_gain(const json_t *entry, const char *name) {
    const char *suffix = strstr(name, "_errors");
    char *same = memory_format(PEER "%.*s", (int)(suffix ? (size_t)(suffix - name) : strlen(name)),
                               strcmp(name, "uncorrectable_blocks") ? name : "fec_uncorrectable");
    bool has = json_object_get(json_object_get(entry, "gains"), same);
    free(same);
    return has;
}

static void list_gains(json_t *reasons, const json_t *entry, bool of_host) {
    json_t *gains = json_object_get(entry, of_host ? "host_gains" : "gains");
    for (void *at = json_object_iter(gains); at; at = json_object_iter_next(gains, at)) {
        const char *name = json_object_iter_key(at);
        bool far = strncmp(name, PEER, strlen(PEER)) == 0;
        const char *where = far ? " at the second end" : " at the first end";
        if (of_host)
            where = member_flag(entry, "fabric") ? " at this host" : "";
        if (!of_host || !fabric_has_gain(entry, name))
            json_array_append_new(
                reasons, json_sprintf("%s +%s%s", far ? name + strlen(PEER) : name,
                                      text_number(member_number(gains, name)).text, where));
    }
}

static void list_reasons(json_t *reasons, json_t *list) {
    for (void *at = json_object_iter(list); at; at = json_object_iter_next(list, at))
        json_array_append(reasons, json_object_iter_value(at));
}

static json_t *list_faults(const json_t *entry) {
    json_t *faults = json_array();
    list_gains(faults, entry, false);
    list_gains(faults, entry, true);
    list_reasons(faults, json_object_get(entry, "faults"));
    if (json_object_get(entry, "waits"))
        json_array_append_new(faults, json_string(member_number(entry, "waits") == TRIAL_ARMED
                                                      ? "it is in Armed"
                                                      : "it is in Init"));
    return faults;
}

static json_t *subject_of(const json_t *entry) {
    const json_t *keys = json_object_get(entry, "keys");
    return json_object_get(entry, "subject")
               ? json_string(member_text(entry, "subject"))
               : json_sprintf("%s port %s", member_text(keys, "device"), member_text(keys, "port"));
}

static json_t *summarize(json_t *entries) {
    json_int_t passed = 0, failed = 0, unknown = 0;
    json_t *listed = json_array();
    for (void *at = json_object_iter(entries); at; at = json_object_iter_next(entries, at)) {
        json_t *entry = json_object_iter_value(at), *reasons = list_faults(entry);
        bool fails = json_array_size(reasons);
        if (!fails)
            list_reasons(reasons, json_object_get(entry, "doubts"));
        if (json_array_size(reasons)) {
            *(fails ? &failed : &unknown) += 1;
            json_array_append_new(
                listed,
                json_pack("{ss so sO sO* sO}", "result", fails ? "failed" : "unknown", "subject",
                          subject_of(entry), "keys", json_object_get(entry, "keys"), "cable",
                          json_object_get(entry, "cable"), "reasons", reasons));
        } else {
            passed += member_flag(entry, "watched");
        }
        json_decref(reasons);
    }
    return json_pack("{sI sI sI so}", "passed", passed, "failed", failed, "unknown", unknown,
                     "links", listed);
}

json_t *trial_report(const struct trial *trial) {
    struct report report = {json_object(), json_object()};
    for (void *at = json_object_iter(trial->links); at;
         at = json_object_iter_next(trial->links, at))
        add_link(&report, trial, at);
    add_conditions(&report, trial->status);
    json_t *summary = summarize(report.entries);
    json_decref(report.by_place);
    json_decref(report.entries);
    return summary;
}
