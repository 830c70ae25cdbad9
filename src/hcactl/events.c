/* `hcactl events`: prints the daemon's journal. */
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"
#include "hcactl/command.h"
#include "hcactl/journal.h"

enum { FOLLOW_MICROSECONDS = 500000 };

static const struct plugin_flag FLAGS[] = {
    {"since", PLUGIN_FLAG_DURATION, .help = "Only the events of this last stretch of time."},
    {"follow", PLUGIN_FLAG_SWITCH,
     .help = "Go on printing events as they come. With --json, each is one line."},
};

struct printer {
    bool as_json, follows;
    size_t printed;
};

/* An element at a time, since the journal may hold a hundred thousand. */
static void print_events(struct printer *printer, const json_t *events) {
    for (size_t i = 0; i < json_array_size(events); i++, printer->printed++) {
        if (!printer->as_json) {
            journal_print(json_array_get(events, i));
            continue;
        }
        fputs(printer->follows ? "" : printer->printed ? ",\n" : "[\n", stdout);
        json_dumpf(json_array_get(events, i), stdout, JSON_REAL_PRECISION(15));
        fputs(printer->follows ? "\n" : "", stdout);
    }
}

/* Fails if the daemon does not answer. */
static bool catch_up(struct client *client, struct journal_cursor *cursor,
                     struct printer *printer) {
    do {
        json_t *events = journal_next(client, cursor);
        if (!events)
            return false;
        print_events(printer, events);
        json_decref(events);
    } while (cursor->more);
    return true;
}

/* It outlasts a restart of the daemon. It ends when its output does. */
static void follow(struct client *client, struct journal_cursor *cursor, struct printer *printer) {
    for (bool answered = true; fflush(stdout) == 0;) {
        usleep(FOLLOW_MICROSECONDS);
        bool answers = catch_up(client, cursor, printer);
        if (answered && !answers)
            log_warn("%s; still trying", client_error(client));
        answered = answers;
    }
}

static int run(const struct flags *flags) {
    struct client *client = client_new(flags);
    if (!client)
        return COMMAND_TROUBLE;
    struct journal_cursor cursor = {.pattern = flags_operand(flags, 0)};
    if (flags_given(flags, "since"))
        cursor.since = (double)clock_wall() / (double)PLUGIN_SECOND - flags_number(flags, "since");
    struct printer printer = {flags_on(flags, "json"), .follows = flags_on(flags, "follow")};
    bool answered = catch_up(client, &cursor, &printer);
    if (!answered)
        log_error("%s", client_error(client));
    else if (printer.follows)
        follow(client, &cursor, &printer);
    else if (printer.as_json)
        puts(printer.printed ? "\n]" : "[]");
    client_free(client);
    return answered ? EXIT_SUCCESS : COMMAND_TROUBLE;
}

int main(int count, char **words) {
    static const struct command EVENTS = {
        "Usage: hcactl events [FLAGS] [PATTERN]\n\n"
        "Prints what was raised, cleared and changed, oldest first.\n"
        "PATTERN is CONDITION[/DEVICE[/PORT]], as in down/mlx5_3 or '*/mlx5_3/1'.",
        FLAGS,
        PLUGIN_COUNT(FLAGS),
        1,
        client_define_flags,
        run};
    return count ? command_main(&EVENTS, words) : COMMAND_TROUBLE;
}
