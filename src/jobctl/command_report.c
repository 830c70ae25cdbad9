/* `hcactl job report`: what the ports saw from a job's start to its end. */
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"
#include "hcactl/journal.h"
#include "hcactl/member.h"
#include "jobctl/commands.h"
#include "jobctl/print_report.h"
#include "jobctl/report.h"

#define SAMPLE_PATIENCE (3 * PLUGIN_SECOND)
#define ACCOUNT_PATIENCE (PLUGIN_SECOND / 2) /* a job is listed a moment before it has a record */

enum { HTTP_NOT_FOUND = 404, POLL_MICROSECONDS = 100000 };

static const struct plugin_flag FLAGS[] = {
    {"wait", PLUGIN_FLAG_DURATION, "0s", .maximum = 86400,
     .help = "Wait up to this long for the daemon to see the job end, which takes it 4 s at most."},
};

/* How long to go on asking for a better record than this one, which may be NULL. */
static uint64_t patience_with(const struct client *client, const json_t *record, uint64_t wait) {
    if (!record)
        return client_status(client) == HTTP_NOT_FOUND ? ACCOUNT_PATIENCE : 0;
    if (member_flag(record, "pending"))
        return wait + SAMPLE_PATIENCE;
    return json_object_get(record, "ended") ? 0 : wait;
}

/* Asks until the ports have been read since `status` was, or since the job's end. */
static json_t *fetch_record(struct client *client, const char *id, const json_t *status,
                            uint64_t wait) {
    char *escaped = client_escape(id);
    uint64_t began = clock_now();
    json_t *record = NULL;
    for (;; usleep(POLL_MICROSECONDS)) {
        json_decref(record);
        record = client_get(client, "/api/v1/job?id=%s&after=%" JSON_INTEGER_FORMAT, escaped,
                            json_integer_value(json_object_get(status, "now")));
        if (clock_now() - began >= patience_with(client, record, wait))
            break;
    }
    free(escaped);
    return record;
}

static bool fetch_events(struct client *client, json_t *report) {
    struct journal_cursor cursor = {.since = member_number(report, "started")};
    json_t *seen = json_object();
    bool fetched = false;
    do {
        json_t *events = journal_next(client, &cursor);
        fetched = events != NULL;
        report_add_events(report, events, seen);
        json_decref(events);
    } while (fetched && cursor.more);
    json_decref(seen);
    return fetched;
}

static void explain_failure(const struct client *client, const char *id, const json_t *status) {
    if (!status || client_status(client) != HTTP_NOT_FOUND)
        log_error("%s", client_error(client));
    else if (!member_named(status, "collectors", "openmp"))
        log_error("the daemon's openmp collector, which finds the jobs, is off");
    else
        log_error("the daemon has no record of job %s: it has none of a job that ran for under "
                  "4 s, has no cgroup, or ended before the daemon started or 512 jobs ago",
                  id);
}

static json_t *fetch_report(struct client *client, const char *id, uint64_t wait) {
    json_t *status = client_get(client, "/api/v1/status");
    json_t *record = status ? fetch_record(client, id, status, wait) : NULL;
    json_t *report = record ? report_new(record, status) : NULL;
    if (!report || !fetch_events(client, report)) {
        explain_failure(client, id, status);
        json_decref(report);
        report = NULL;
    }
    json_decref(record);
    json_decref(status);
    return report;
}

static int run(const struct flags *flags) {
    const char *id = flags_operand(flags, 0);
    if (!id || !*id) {
        log_error("job report needs a job's ID; see hcactl job list");
        return COMMAND_TROUBLE;
    }
    struct client *client = client_new(flags);
    if (!client)
        return COMMAND_TROUBLE;
    json_t *report = fetch_report(client, id, flags_nanoseconds(flags, "wait"));
    client_free(client);
    if (!report)
        return COMMAND_TROUBLE;
    if (flags_on(flags, "json"))
        command_print_json(report);
    else
        print_report(report);
    json_decref(report);
    return EXIT_SUCCESS;
}

const struct command COMMAND_REPORT = {
    .usage = "Usage: hcactl job report [FLAGS] ID\n"
             "Shows the ports' traffic, peaks, errors and events from a job's start to its end,\n"
             "or until now, and whether the job had the ports to itself. It asks the daemon.",
    .flags = FLAGS,
    .flag_count = PLUGIN_COUNT(FLAGS),
    .max_operands = 1,
    .define_more = client_define_flags,
    .run = run,
};
