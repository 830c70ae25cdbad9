/* `hcactl check`: asks the daemon what is wrong with this node. Whatever keeps it from knowing, a
 * bad flag too, is "unknown", since Nagios and Slurm would take the usual 2 for "critical". */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/buffer.h"
#include "common/clock.h"
#include "common/log.h"
#include "hcactl/check_report.h"
#include "hcactl/client.h"
#include "hcactl/member.h"

#define HARDWARE "hca"
#define FABRIC "fabric"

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
    char *collectors, *ignored; /* lists with commas, escaped for a query */
    struct verdict verdict;
    char healthy[128];
    bool has_fabric; /* the daemon runs that collector */
};

static char *join_words(const struct flags *flags, const char *name, const char *first) {
    struct buffer list = {0};
    buffer_add(&list, first);
    for (size_t i = 0; flags_text(flags, name, i); i++)
        buffer_format(&list, "%s%s", list.length ? "," : "", flags_text(flags, name, i));
    const char *words = buffer_text(&list);
    char *escaped = client_escape(words + strspn(words, ", "));
    buffer_free(&list);
    return escaped;
}

static struct verdict no_answer(const char *reason) {
    return verdict_unknown("no_answer", "hca-exporter", reason,
                           "Check that it runs (systemctl status hca-exporter), and --url.");
}

static void count_ports(struct check *check) {
    json_t *ports = client_rows(check->client, HARDWARE, "port");
    size_t active = 0;
    size_t count = json_array_size(ports);
    for (size_t i = 0; i < count; i++)
        active += member_number(json_object_get(json_array_get(ports, i), "values"), "state") ==
                  PORT_ACTIVE;
    if (count)
        snprintf(check->healthy, sizeof check->healthy, "%zu of %zu port%s active", active, count,
                 count > 1 ? "s" : "");
    else if (ports)
        strcpy(check->healthy, "no RDMA ports, and none expected (--collector.hca.expect)");
    json_decref(ports);
}

static void ask(struct check *check) {
    verdict_clear(&check->verdict);
    json_t *status = client_get(check->client, "/api/v1/status?collectors=%s&ignore=%s",
                                check->collectors, check->ignored);
    if (!status)
        check->verdict = no_answer(client_error(check->client));
    else if (!member_named(status, "collectors", "exporter"))
        check->verdict = no_answer("another program answers at that address");
    else
        check->verdict = verdict_read(status);
    check->has_fabric = member_named(status, "collectors", FABRIC);
    json_decref(status);
}

static void ask_when_ready(struct check *check) {
    uint64_t deadline = clock_now() + flags_nanoseconds(check->flags, "wait-ready");
    ask(check);
    while (check->verdict.level == LEVEL_UNKNOWN && clock_now() < deadline) {
        usleep(RETRY_MICROSECONDS);
        ask(check);
    }
    if (check->verdict.level == LEVEL_OK && flags_on(check->flags, "hardware"))
        count_ports(check);
}

static bool asks_about_fabric(const struct flags *flags) {
    for (size_t i = 0; flags_text(flags, "collector", i); i++)
        for (const char *at = flags_text(flags, "collector", i); *at; at += strspn(at, ", ")) {
            size_t length = strcspn(at, ", ");
            if (length == strlen(FABRIC) && strncmp(at, FABRIC, length) == 0)
                return true;
            at += length;
        }
    return false;
}

/* A fabric that is not judged is still mentioned, or "OK" would seem to cover it. */
static enum level level_of_unjudged_fabric(const struct check *check) {
    if (!check->has_fabric || asks_about_fabric(check->flags))
        return LEVEL_OK;
    json_t *status =
        client_get(check->client, "/api/v1/status?collectors=" FABRIC "&ignore=%s", check->ignored);
    struct verdict verdict = verdict_read(status);
    enum level level = verdict.level;
    verdict_clear(&verdict);
    json_decref(status);
    return level;
}

static bool prepare(struct check *check) {
    check->collectors =
        join_words(check->flags, "collector", flags_on(check->flags, "hardware") ? HARDWARE : "");
    check->ignored = join_words(check->flags, "ignore", "");
    if (!*check->collectors) {
        log_error("--no-hardware leaves nothing to check; add --collector");
        return false;
    }
    check->client = client_new(check->flags);
    return check->client != NULL;
}

static int run(const struct flags *flags, bool parsed, bool as_json) {
    struct check check = {.flags = flags, .healthy = "nothing is wrong"};
    if (parsed && prepare(&check))
        ask_when_ready(&check);
    else
        check.verdict =
            verdict_unknown("bad_usage", "hcactl check",
                            "the command line is wrong, and stderr says how", "See --help.");
    int status =
        check_report(&check.verdict, check.healthy, level_of_unjudged_fabric(&check), as_json);
    verdict_clear(&check.verdict);
    client_free(check.client);
    free(check.collectors);
    free(check.ignored);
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
