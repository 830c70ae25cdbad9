/* `hcactl burn-in`: watches every link that the daemon knows for a time, and lists those that
 * erred, dropped or slowed. It compares the daemon's totals, so no counter is cleared. */
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/text.h"
#include "hcactl/command.h"
#include "hcactl/trial.h"

enum { POLL_MICROSECONDS = 250000 };

static const struct plugin_flag FLAGS[] = {
    {"for", PLUGIN_FLAG_DURATION, .help = "How long to watch.", .minimum = 0.001,
     .maximum = 30 * 86400},
    {"patience", PLUGIN_FLAG_DURATION, "15m", .minimum = 0.001, .maximum = 86400,
     .help = "How long to wait for a fresh reading of every link, at the start and at the end."},
};

/* Looks until every link has been read later than now. */
static bool await_readings(struct trial *trial, const struct flags *flags) {
    uint64_t deadline = clock_now() + flags_nanoseconds(flags, "patience");
    for (double since = NAN;; usleep(POLL_MICROSECONDS)) {
        if (!trial_look(trial))
            return false;
        since = isnan(since) ? trial->wall : since;
        if (trial->read_at >= since)
            return true;
        if (clock_now() > deadline) {
            log_error("%s has had no fresh reading within --patience; see hcactl check",
                      trial->laggard);
            return false;
        }
    }
}

/* The daemon's totals outlast its restart, so silence on the way does not end the trial. */
static bool watch(struct trial *trial, const struct flags *flags) {
    if (!await_readings(trial, flags))
        return false;
    size_t links = trial_begin(trial);
    if (!links) {
        log_error(
            "the daemon knows of no link that is up; it needs the hca or the fabric collector");
        return false;
    }
    uint64_t length = flags_nanoseconds(flags, "for"), end = clock_now() + length;
    log_info("watching %s links for %s", text_number((double)links).text,
             text_duration(length).text);
    while (clock_now() < end) {
        usleep(POLL_MICROSECONDS);
        trial_look(trial);
    }
    return await_readings(trial, flags);
}

static void print_report(const json_t *report) {
    const json_t *links = json_object_get(report, "links");
    for (size_t i = 0; i < json_array_size(links); i++) {
        const json_t *link = json_array_get(links, i), *reasons = json_object_get(link, "reasons");
        fputs(member_is(link, "result", "failed") ? "FAILED  " : "UNKNOWN ", stdout);
        command_print_text(member_text(link, "subject"));
        for (size_t j = 0; j < json_array_size(reasons); j++) {
            fputs(j ? "; " : ": ", stdout);
            command_print_text(json_string_value(json_array_get(reasons, j)));
        }
        putchar('\n');
    }
    printf("%.0f passed, %.0f failed, %.0f unknown.\n", member_number(report, "passed"),
           member_number(report, "failed"), member_number(report, "unknown"));
}

static int conclude(struct trial *trial, const struct flags *flags) {
    json_t *report = trial_report(trial);
    if (flags_on(flags, "json"))
        command_print_json(report);
    else
        print_report(report);
    int status = member_number(report, "failed") > 0    ? EXIT_FAILURE
                 : member_number(report, "unknown") > 0 ? COMMAND_TROUBLE
                                                        : EXIT_SUCCESS;
    json_decref(report);
    return status;
}

static int run(const struct flags *flags) {
    if (!flags_given(flags, "for")) {
        log_error("burn-in needs --for=DURATION, such as --for=30m");
        return COMMAND_TROUBLE;
    }
    struct trial trial = {.client = client_new(flags)};
    if (!trial.client)
        return COMMAND_TROUBLE;
    int status = watch(&trial, flags) ? conclude(&trial, flags) : COMMAND_TROUBLE;
    if (trial.unanswered)
        log_error("%s", client_error(trial.client));
    trial_free(&trial);
    client_free(trial.client);
    return status;
}

int main(int count, char **words) {
    static const struct command BURN_IN = {
        "Usage: hcactl burn-in [FLAGS] --for=DURATION\n\n"
        "Watches every link, from its next reading on, and lists those that erred, dropped or\n"
        "slowed. It clears no counter. Exits with 0 if all passed, 1 if some failed, and 2 on\n"
        "trouble, or if some could not be read.",
        FLAGS,
        PLUGIN_COUNT(FLAGS),
        0,
        client_define_flags,
        run};
    return count ? command_main(&BURN_IN, words) : COMMAND_TROUBLE;
}
