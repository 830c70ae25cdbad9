/* Prints a job's report for its owner to read. */
#include "jobctl/print_report.h"

#include "common/text.h"
#include "hcactl/command.h"
#include "hcactl/journal.h"
#include "hcactl/member.h"

static void print_heading(const json_t *report) {
    double started = member_number(report, "started"), ended = member_number(report, "ended");
    fputs("Job ", stdout);
    command_print_text(member_text(report, "job_id"));
    fputs(*member_text(report, "user") ? " of " : "", stdout);
    command_print_text(member_text(report, "user"));
    fputs(" on ", stdout);
    command_print_text(member_text(report, "host"));
    printf(", from %s", text_time(started).text);
    if (isnan(ended))
        printf(", last seen running at %s\n", text_time(member_number(report, "last_seen")).text);
    else
        printf(" to %s (%s)\n", text_time(ended).text,
               text_duration((uint64_t)(fmax(ended - started, 0) * (double)PLUGIN_SECOND)).text);
}

static void print_names(const json_t *report, const char *list, const char *lead) {
    const json_t *names = json_object_get(report, list);
    for (size_t i = 0; i < json_array_size(names); i++) {
        fputs(i ? ", " : lead, stdout);
        command_print_text(json_string_value(json_array_get(names, i)));
    }
    if (json_array_size(names))
        putchar('\n');
}

static void print_sharing(const json_t *report) {
    const json_t *exclusive = json_object_get(report, "exclusive");
    if (json_is_true(exclusive))
        puts("It had the ports to itself: no other job was here, and no other program was seen to "
             "hold a "
             "queue pair.");
    else if (exclusive)
        puts("It did not have the ports to itself. The figures are the node's, not the job's.");
    else
        puts("No other job was seen, but whether it had the ports to itself is not known.\n"
             "The figures are the node's, and may not all be the job's.");
    print_names(report, "other_jobs", "Other jobs on the node: ");
    print_names(report, "other_programs", "Programs outside jobs that held queue pairs: ");
    print_names(report, "kernel_users", "The figures include the kernel's traffic, for anyone: ");
    print_names(report, "adjacent_jobs", "A few seconds may be mixed up with adjacent jobs: ");
    if (member_flag(report, "names_left_out"))
        puts("There were more than are named here.");
}

static void print_bytes(const json_t *port, const char *name, const char *suffix) {
    static const char *const UNITS[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    double bytes = member_number(port, name);
    size_t unit = 0;
    for (; bytes >= 999.95 && unit + 1 < PLUGIN_COUNT(UNITS); unit++)
        bytes /= 1000;
    char text[48] = "-";
    if (!isnan(bytes))
        snprintf(text, sizeof text, "%.*f %s%s", unit > 0, bytes, UNITS[unit], suffix);
    printf("  %11s", text);
}

static void print_errors(json_t *errors) {
    const char *separator = "  ";
    if (!json_object_size(errors))
        fputs(errors ? "  none" : "  -", stdout);
    for (void *at = json_object_iter(errors); at; at = json_object_iter_next(errors, at)) {
        printf("%s%s ", separator, text_number(json_number_value(json_object_iter_value(at))).text);
        command_print_text(json_object_iter_key(at));
        separator = ", ";
    }
}

static void print_port(const json_t *port) {
    char name[2 * (PLUGIN_MAX_TEXT + 2)], printable[sizeof name];
    snprintf(name, sizeof name, "%s%s%s%s%s", member_text(port, "device"),
             *member_text(port, "port") ? "/" : "", member_text(port, "port"),
             member_flag(port, "partial") ? "*" : "", member_flag(port, "blurred") ? "~" : "");
    text_printable(printable, sizeof printable, name);
    printf("%-14s", printable);
    print_bytes(port, "transmit_bytes", "");
    print_bytes(port, "receive_bytes", "");
    print_bytes(port, "peak_transmit_bytes_per_second", "/s");
    print_bytes(port, "peak_receive_bytes_per_second", "/s");
    print_errors(json_object_get(port, "errors"));
    putchar('\n');
}

static void print_ports(const json_t *report) {
    const json_t *ports = json_object_get(report, "ports");
    bool partial = false, blurred = false;
    print_sharing(report);
    printf("\n%-14s  %11s  %11s  %11s  %11s  ERRORS\n", "PORT", "SENT", "RECEIVED", "PEAK OUT",
           "PEAK IN");
    for (size_t i = 0; i < json_array_size(ports); i++) {
        print_port(json_array_get(ports, i));
        partial |= member_flag(json_array_get(ports, i), "partial");
        blurred |= member_flag(json_array_get(ports, i), "blurred");
    }
    if (partial)
        puts("* At least: the port was not read for a part of the time, or a counter was full.");
    if (blurred)
        puts("~ Some of this may be from just before or after the job, between two samples.");
}

static void print_events(const json_t *report) {
    const json_t *older = json_object_get(report, "older_conditions");
    const json_t *events = json_object_get(report, "events");
    for (size_t i = 0; i < json_array_size(older); i++) {
        fputs(i ? "" : "\nRaised before the job, and still:\n", stdout);
        const json_t *condition = json_array_get(older, i);
        json_t *event = json_deep_copy(condition);
        json_object_update_new(
            event,
            json_pack("{sf ss}", "time", member_number(condition, "since"), "event", "raised"));
        journal_print(event);
        json_decref(event);
    }
    const json_t *cleared = json_object_get(report, "cleared_later");
    for (size_t i = 0; i < json_array_size(cleared); i++) {
        fputs(i ? "" : "\nRaised before the job, and cleared only after it:\n", stdout);
        journal_print(json_array_get(cleared, i));
    }
    puts(json_array_size(events) ? "\nEvents:" : "\nNo events.");
    for (size_t i = 0; i < json_array_size(events); i++)
        journal_print(json_array_get(events, i));
    if (json_object_get(report, "events_left_out"))
        printf("And %s more; see hcactl events.\n",
               text_number(member_number(report, "events_left_out")).text);
}

void print_report(const json_t *report) {
    const json_t *caveats = json_object_get(report, "caveats");
    print_heading(report);
    for (size_t i = 0; i < json_array_size(caveats); i++) {
        command_print_text(json_string_value(json_array_get(caveats, i)));
        putchar('\n');
    }
    if (json_array_size(json_object_get(report, "ports")))
        print_ports(report);
    print_events(report);
}
