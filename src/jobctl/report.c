/* Makes a job's report: what the ports counted, whether that was the job's alone, and what is not
 * known. No counter tells one user of a port from another. */
#include "jobctl/report.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/text.h"
#include "hcactl/member.h"
#include "plugin.h"

enum { MAX_EVENTS = 1000 };

static const char *const COPIED[] = {"job_id",        "user",           "started",
                                     "last_seen",     "ended",          "counted_from",
                                     "other_jobs",    "other_programs", "kernel_users",
                                     "adjacent_jobs", "names_left_out"};

static const struct {
    const char *flag, *sentence;
} CAVEATS[] = {
    {"pending", "The ports' latest seconds have not been read yet."},
    {"slow_pending", "FEC and Ethernet errors of the job's last seconds have not been read yet. "
                     "Ask again later for those."},
    {"ports_unwatched",
     "The daemon's hca collector was down for a time, and may have missed peaks, "
     "events and programs outside jobs."},
    {"ports_left_out", "Some ports are left out: the node has too many jobs and ports."},
    {"owners_unknown", "Some queue pairs could not be traced to their owners."},
};

static size_t count_of(const json_t *object, const char *list) {
    return json_array_size(json_object_get(object, list));
}

/* NULL if that is not known. */
static json_t *judge_exclusive(const json_t *record) {
    if (count_of(record, "other_jobs") || count_of(record, "other_programs"))
        return json_false();
    bool certain =
        member_flag(record, "queue_pairs_listed") && !member_flag(record, "owners_unknown") &&
        !member_flag(record, "jobs_unwatched") && !member_flag(record, "ports_unwatched");
    return certain ? json_true() : NULL;
}

static int compare_names(const void *left, const void *right) {
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

/* The record names a port "mlx5_0/1", and what a whole device counts "mlx5_0". */
static json_t *list_ports(json_t *ports) {
    const char **names = memory_new(json_object_size(ports) + 1, sizeof *names);
    size_t count = 0;
    for (void *at = json_object_iter(ports); at; at = json_object_iter_next(ports, at))
        names[count++] = json_object_iter_key(at);
    qsort((void *)names, count, sizeof *names, compare_names);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        size_t length = strcspn(names[i], "/");
        json_t *port = json_pack("{ss% ss*}", "device", names[i], length, "port",
                                 names[i][length] ? names[i] + length + 1 : NULL);
        json_object_update(port, json_object_get(ports, names[i]));
        json_array_append_new(list, port);
    }
    free((void *)names);
    return list;
}

static void add_caveat(json_t *caveats, bool holds, const char *sentence) {
    if (holds)
        json_array_append_new(caveats, json_string(sentence));
}

static json_t *list_caveats(const json_t *record, const json_t *status) {
    json_t *caveats = json_array();
    double from = member_number(record, "counted_from"), periods = member_number(record, "periods");
    bool has_ports = json_object_size(json_object_get(record, "ports"));
    if (!isnan(from))
        json_array_append_new(
            caveats,
            json_sprintf(
                "The daemon started, or restarted, at %s, after the job. Traffic, "
                "errors and other jobs before then are not known, and events may be missing.",
                text_time(from).text));
    add_caveat(caveats, isnan(from) && member_flag(record, "jobs_unwatched"),
               "The daemon's openmp collector was down or slow for a time, and may have missed "
               "other jobs, "
               "or this one's end.");
    if (periods > 1)
        json_array_append_new(
            caveats, json_sprintf("The job had processes here in %.0f periods. The figures leave "
                                  "out the time between them, but the events do not.",
                                  periods));
    add_caveat(caveats, !has_ports,
               member_named(status, "collectors", "hca")
                   ? "No port's counters were read."
                   : "The daemon's hca collector is off, so nothing is known of the ports.");
    add_caveat(
        caveats, has_ports && !member_flag(record, "queue_pairs_listed"),
        "No queue pairs were listed while it ran, so programs outside jobs could not be seen.");
    for (size_t i = 0; i < PLUGIN_COUNT(CAVEATS); i++)
        add_caveat(caveats, member_flag(record, CAVEATS[i].flag), CAVEATS[i].sentence);
    return caveats;
}

/* A fault that is older than the job has no event in its time. */
static json_t *list_older_conditions(const json_t *record, const json_t *status) {
    const json_t *conditions = json_object_get(status, "conditions");
    json_t *older = json_array();
    for (size_t i = 0; i < json_array_size(conditions); i++) {
        json_t *condition = json_array_get(conditions, i);
        if (member_is(condition, "collector", "hca") &&
            member_number(condition, "since") < member_number(record, "started"))
            json_array_append(older, condition);
    }
    return older;
}

json_t *report_new(json_t *record, const json_t *status) {
    json_t *report = json_pack("{ss}", "host", member_text(status, "host"));
    for (size_t i = 0; i < PLUGIN_COUNT(COPIED); i++)
        if (json_object_get(record, COPIED[i]))
            json_object_set(report, COPIED[i], json_object_get(record, COPIED[i]));
    json_object_update_new(
        report, json_pack("{so* so so s[] s[] so}", "exclusive", judge_exclusive(record), "ports",
                          list_ports(json_object_get(record, "ports")), "older_conditions",
                          list_older_conditions(record, status), "cleared_later", "events",
                          "caveats", list_caveats(record, status)));
    return report;
}

static bool concerns(const json_t *report, const json_t *event) {
    /* The job's own conditions clear when it is missed, which is a moment after its end. */
    if (member_is(event, "collector", "openmp"))
        return member_is(json_object_get(event, "keys"), "job_id", member_text(report, "job_id"));
    return !(member_number(event, "time") > member_number(report, "ended")) &&
           (member_is(event, "collector", "hca") || member_is(event, "collector", "exporter"));
}

/* A fault whose first event since the job's start is a clear after its end lasted all through it.
 */
static void note_cleared_later(json_t *report, json_t *event, json_t *seen) {
    bool cleared = member_is(event, "event", "cleared");
    if (!member_is(event, "collector", "hca") || (!cleared && !member_is(event, "event", "raised")))
        return;
    char *keys = json_dumps(json_object_get(event, "keys"), JSON_SORT_KEYS);
    char *fault = memory_format("%s %s", member_text(event, "condition"), keys ? keys : "");
    if (cleared && !json_object_get(seen, fault) &&
        member_number(event, "time") > member_number(report, "ended"))
        json_array_append(json_object_get(report, "cleared_later"), event);
    json_object_set_new(seen, fault, json_true());
    free(fault);
    free(keys);
}

void report_add_events(json_t *report, const json_t *events, json_t *seen) {
    json_t *kept = json_object_get(report, "events");
    json_int_t left_out = json_integer_value(json_object_get(report, "events_left_out"));
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);
        note_cleared_later(report, event, seen);
        if (concerns(report, event) && json_array_size(kept) < MAX_EVENTS)
            json_array_append(kept, event);
        else if (concerns(report, event))
            json_object_set_new(report, "events_left_out", json_integer(++left_out));
    }
}
