/* `hcactl check`: asks the daemon what is wrong with this node. Whatever keeps it from knowing, a
 * bad flag too, is "unknown", since Nagios and Slurm would take the usual 2 for "critical". */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "hcactl/check_report.h"
#include "hcactl/client.h"
#include "hcactl/member.h"

#define HARDWARE "hca"

enum { PORT_ACTIVE = 4, RETRY_MICROSECONDS = 200000 };

static const struct plugin_flag FLAGS[] = {
    {"collector", .help = "Judge this collector too: fabric, openmp or a site's own.",
     .placeholder = "NAME[,NAME]", .repeatable = true},
    {"hardware", PLUGIN_FLAG_SWITCH, "true", .help = "Judge this node's own adapters."},
    {"ignore",
     .help = "List a condition without counting it: rate_degraded, down/mlx5_3, */mlx5_3/1.",
     .placeholder = "CONDITION[/DEVICE[/PORT]][,...]", .repeatable = true},
    {"wait-ready", PLUGIN_FLAG_DURATION,
     .help = "While the answer is unknown, ask again for this long; 30s if no duration follows."},
    {"json", PLUGIN_FLAG_SWITCH, .help = "Print one JSON object."},
    {"help", PLUGIN_FLAG_SWITCH, .help = "Show this help."},
};

struct check {
    const struct flags *flags;
    struct client *client;
    json_t *collectors, *ignored; /* sets of names: objects, of which only the keys matter */
    struct verdict verdict;
    char healthy[128];
};

static void add_words(json_t *set, const struct flags *flags, const char *name) {
    const char *list = NULL;
    for (size_t i = 0; (list = flags_text(flags, name, i)); i++) {
        char *copy = memory_text(list);
        char *rest = NULL;
        for (char *word = strtok_r(copy, ", ", &rest); word; word = strtok_r(NULL, ", ", &rest))
            json_object_set_new_nocheck(set, word, json_true());
        free(copy);
    }
}

static void add_no_answer(struct check *check, const char *reason) {
    verdict_add_unknown(&check->verdict, "no_answer", "hca-exporter", reason,
                        "Check that it runs (systemctl status hca-exporter), and --url.");
}

static json_t *hardware_rows(struct check *check, const char *table) {
    json_t *rows = client_rows(check->client, HARDWARE, table);
    if (!rows)
        add_no_answer(check, client_error(check->client));
    return rows;
}

static void count_ports(struct check *check) {
    json_t *ports = hardware_rows(check, "port");
    size_t active = 0;
    size_t count = json_array_size(ports);
    for (size_t i = 0; i < count; i++)
        active += member_number(json_object_get(json_array_get(ports, i), "values"), "state") ==
                  PORT_ACTIVE;
    if (count)
        snprintf(check->healthy, sizeof check->healthy, "%zu of %zu port%s active", active, count,
                 count > 1 ? "s" : "");
    else
        strcpy(check->healthy, "no RDMA ports, and none expected (--collector.hca.expect)");
    json_decref(ports);
}

static bool is_listed(const struct verdict *verdict, const char *condition) {
    for (size_t i = 0; i < verdict->count; i++)
        if (member_is(verdict->findings[i].facts, "condition", condition))
            return true;
    return false;
}

/* The verdict on the expected ports is withheld while an adapter is slow with its first sample.
 * A check at boot is asked in just those seconds. It may also have been raised since the status was
 * fetched, so only a 0 clears the doubt. */
static void doubt_expected_ports(struct check *check) {
    if (is_listed(&check->verdict, "ports_missing") ||
        json_object_get(check->ignored, "ports_missing"))
        return;
    json_t *rows = hardware_rows(check, "node");
    const json_t *values = json_object_get(json_array_get(rows, 0), "values");
    if (values && member_number(values, "ports_missing") != 0)
        verdict_add_unknown(&check->verdict, "ports_pending", "this node",
                            "it is too soon to say whether the expected ports are there",
                            "Ask again in a few seconds, or wait with --wait-ready.");
    json_decref(rows);
}

static void judge_status(struct check *check, const json_t *status) {
    const char *name = NULL;
    json_t *unused = NULL;
    json_object_foreach(check->collectors, name, unused) {
        verdict_judge(&check->verdict, status, name);
    }
    json_object_foreach(check->ignored, name, unused) {
        verdict_ignore(&check->verdict, name);
    }
    if (json_object_get(check->collectors, HARDWARE) &&
        member_is(member_named(status, "collectors", HARDWARE), "state", "up")) {
        count_ports(check);
        doubt_expected_ports(check);
    }
}

static void judge(struct check *check) {
    verdict_clear(&check->verdict);
    json_t *status = client_get(check->client, "/api/v1/status");
    if (!status)
        add_no_answer(check, client_error(check->client));
    else if (!member_named(status, "collectors", "exporter"))
        add_no_answer(check, "another program answers at that address");
    else
        judge_status(check, status);
    json_decref(status);
    verdict_sort(&check->verdict);
}

static void judge_when_ready(struct check *check) {
    uint64_t deadline = clock_now() + flags_nanoseconds(check->flags, "wait-ready");
    judge(check);
    while (verdict_level(&check->verdict) == LEVEL_UNKNOWN && clock_now() < deadline) {
        usleep(RETRY_MICROSECONDS);
        judge(check);
    }
}

static bool prepare(struct check *check) {
    if (flags_on(check->flags, "hardware"))
        json_object_set_new(check->collectors, HARDWARE, json_true());
    add_words(check->collectors, check->flags, "collector");
    add_words(check->ignored, check->flags, "ignore");
    if (json_object_size(check->collectors) == 0) {
        log_error("--no-hardware leaves nothing to check; add --collector");
        return false;
    }
    check->client = client_new(check->flags);
    return check->client != NULL;
}

static int run(const struct flags *flags, bool parsed, bool as_json) {
    struct check check = {.flags = flags,
                          .collectors = json_object(),
                          .ignored = json_object(),
                          .healthy = "nothing is wrong"};
    if (parsed && prepare(&check))
        judge_when_ready(&check);
    else
        verdict_add_unknown(&check.verdict, "bad_usage", "hcactl check",
                            "the command line is wrong, and stderr says how", "See --help.");
    int status = check_report(&check.verdict, check.healthy, as_json);
    verdict_clear(&check.verdict);
    client_free(check.client);
    json_decref(check.collectors);
    json_decref(check.ignored);
    return status;
}

static int print_help(const struct flags *flags) {
    puts("Usage: hcactl check [FLAGS]\n\n"
         "Prints a summary fit for a drain reason, then a line for each condition.\n"
         "Exits with 0 if all is well, 1 on a warning, 2 if critical, and 3 if it cannot tell.\n\n"
         "Flags:");
    flags_print_help(flags, stdout);
    return EXIT_SUCCESS;
}

int main(int count, char **words) {
    log_setup("hcactl", NULL, PLUGIN_INFO);
    signal(SIGPIPE, SIG_IGN);
    bool as_json = false; /* known even if the parse stops before it */
    for (int i = 1; i < count; i++) {
        as_json |= strcmp(words[i], "--json") == 0;
        if (strcmp(words[i], "--wait-ready") == 0 && (i + 1 == count || *words[i + 1] == '-'))
            words[i] = "--wait-ready=30s";
    }
    struct flags *flags = flags_new();
    client_define_flags(flags);
    flags_define(flags, FLAGS, PLUGIN_COUNT(FLAGS));
    bool parsed = flags_parse(flags, words + 1, 0);
    int status = parsed && flags_on(flags, "help")
                     ? print_help(flags)
                     : run(flags, parsed, as_json || flags_on(flags, "json"));
    flags_free(flags);
    return status;
}
