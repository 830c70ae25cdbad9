/* Prints a summary for a person. Its texts are printable already. */
#include "trace/report.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#include "trace/kind.h"
#include "trace/summary.h"

enum { NAMES_IN_A_LINE = 6 };

static const char *const HEADINGS[KIND_COUNT] = {[KIND_ENTRY_POINT] = "ENTRY POINT",
                                                 [KIND_SYNCHRONIZE] = "SYNCHRONIZE",
                                                 [KIND_MPI] = "MPI CALL",
                                                 [KIND_USER] = "REGION"};

static void begin_line(const char *label) {
    printf("%-15s", label);
}

static void print_names(const char *label, const json_t *list, const char *remark) {
    size_t count = json_array_size(list);
    if (count == 0)
        return;
    begin_line(label);
    for (size_t i = 0; i < count && i < NAMES_IN_A_LINE; i++) {
        const json_t *item = json_array_get(list, i);
        fputs(i ? ", " : "", stdout);
        if (json_is_string(item))
            fputs(json_string_value(item), stdout);
        else
            printf("%s (%.0f)", summary_text(item, "name"), summary_number(item, "ranks"));
    }
    if (count > NAMES_IN_A_LINE)
        printf(" and %zu more", count - NAMES_IN_A_LINE);
    printf("%s\n", remark);
}

static void print_run(const json_t *summary) {
    begin_line("Application");
    puts(summary_text(summary, "application"));
    char date[64];
    struct tm parts;
    time_t ended = (time_t)fmin(summary_number(summary, "timestamp"), UINT32_MAX);
    if (localtime_r(&ended, &parts) && strftime(date, sizeof date, "%F %T %Z", &parts)) {
        begin_line("Ended");
        puts(date);
    }
    begin_line("Ranks");
    printf("%.0f, with %.0f events\n", summary_number(summary, "ranks"),
           summary_number(summary, "events"));
    print_names("Hosts", json_object_get(summary, "hosts"),
                json_is_true(json_object_get(summary, "hosts_complete"))
                    ? ""
                    : " (Arcane records only the host of the rank that writes)");
    print_names("Communicators", json_object_get(summary, "communicators"), "");
}

static void print_imbalance(const json_t *summary) {
    double ratio = summary_number(summary, "imbalance_ratio");
    const char *host = summary_text(summary, "slowest_host");
    if (isnan(ratio) || summary_number(summary, "ranks") < 2)
        return;
    begin_line("Imbalance");
    if (!json_object_get(summary, "slowest_rank")) {
        puts("none");
        return;
    }
    double most = summary_number(summary, "max_rank_outside_mpi_seconds");
    printf("%.1f%%: the slowest is rank %.0f%s%s, with %.6f s outside MPI (mean %.6f s)\n",
           100 * ratio, summary_number(summary, "slowest_rank"), host ? " on " : "",
           host ? host : "", most, most / (1 + ratio));
}

static void print_times(const json_t *summary) {
    if (json_object_get(summary, "seconds")) {
        begin_line("Duration");
        printf("%.6f s\n", summary_number(summary, "seconds"));
    }
    if (json_object_get(summary, "mpi_ratio")) {
        begin_line("In MPI");
        printf("%.1f%% of the ranks' time\n", 100 * summary_number(summary, "mpi_ratio"));
    }
    print_imbalance(summary);
    const json_t *repairs = json_object_get(summary, "repairs");
    for (size_t i = 0; i < json_array_size(repairs); i++) {
        begin_line(i ? "" : "Repaired");
        puts(summary_text(json_array_get(repairs, i), "message"));
    }
}

/* The name comes last, since a C++ one can be wider than the terminal. */
static void print_region(const json_t *region) {
    char imbalance[32] = "-";
    char slowest[32] = "-";
    if (json_object_get(region, "slowest_rank")) {
        snprintf(imbalance, sizeof imbalance, "%.1f%%",
                 100 * summary_number(region, "imbalance_ratio"));
        snprintf(slowest, sizeof slowest, "%.0f", summary_number(region, "slowest_rank"));
    }
    printf("%11.0f %15.6f %15.6f %10s %8s  %s\n", summary_number(region, "calls"),
           summary_number(region, "seconds"), summary_number(region, "exclusive_seconds"),
           imbalance, slowest, summary_text(region, "name"));
}

static void print_kind(const json_t *regions, enum kind kind, size_t top) {
    size_t count = 0;
    double calls = 0;
    double exclusive = 0;
    for (size_t i = 0; i < json_array_size(regions); i++) {
        const json_t *region = json_array_get(regions, i);
        if (kind_parse(summary_text(region, "kind")) != kind)
            continue;
        if (count++ == 0)
            printf("\n%11s %15s %15s %10s %8s  %s\n", "CALLS", "INCLUSIVE s", "EXCLUSIVE s",
                   "IMBALANCE", "SLOWEST", HEADINGS[kind]);
        if (top == 0 || count <= top) {
            print_region(region);
        } else {
            calls += summary_number(region, "calls");
            exclusive += summary_number(region, "exclusive_seconds");
        }
    }
    if (top && count > top)
        printf("%11.0f %15s %15.6f %10s %8s  (%zu more; --top=0 lists all)\n", calls, "-",
               exclusive, "-", "-", count - top);
}

void report_print(const json_t *summary, size_t top) {
    const json_t *regions = json_object_get(summary, "regions");
    print_run(summary);
    print_times(summary);
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        print_kind(regions, kind, top);
    puts(json_array_size(regions)
             ? "\nTimes are summed over ranks. Inclusive times overlap; exclusive times add up."
             : "\nThe archive records no time in any region.");
}
