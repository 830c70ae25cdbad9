/* Keeps the latest run of each application. A run outlives its archive, since Arcane removes the
 * last one when the next run begins. */
#include "plugins/otf2/runs.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"
#include "plugins/otf2/catalogue.h"
#include "trace/kind.h"
#include "trace/summary.h"

#define REST "(other)"

enum { MOST_REMEMBERED = 2000 };

struct sums {
    double calls, seconds, exclusive;
};

struct region {
    char *label;
    enum kind kind;
    struct sums sums;
};

/* Figures that the archive does not give are NaN. */
struct run {
    char *application, *archive, *slowest_host;
    double seconds, ranks, in_mpi, outside_mpi, imbalance, slowest_rank, timestamp, repairs;
    struct region *regions;
    size_t region_count;
    struct sums rest[KIND_COUNT];
};

struct runs {
    struct run *items; /* the latest first */
    size_t count, capacity, max_applications, max_regions;
};

struct runs *runs_new(size_t max_applications, size_t max_regions) {
    struct runs *runs = memory_new(1, sizeof *runs);
    *runs = (struct runs){.max_applications = max_applications, .max_regions = max_regions};
    return runs;
}

static void remove_run(struct runs *runs, struct run *run) {
    for (size_t i = 0; i < run->region_count; i++)
        free(run->regions[i].label);
    free(run->regions);
    free(run->application);
    free(run->archive);
    free(run->slowest_host);
    memmove(run, run + 1, (size_t)(runs->items + --runs->count - run) * sizeof *run);
}

void runs_free(struct runs *runs) {
    while (runs->count)
        remove_run(runs, &runs->items[runs->count - 1]);
    free(runs->items);
    free(runs);
}

/* Two C++ names can differ only past a label's length, so one that is cut ends in its hash. So
 * does one that would pass for the rest. */
static char *label_of(const char *name) {
    if (strlen(name) <= PLUGIN_MAX_TEXT && strcmp(name, REST) != 0)
        return memory_text(name);
    char start[PLUGIN_MAX_TEXT + 1 - (sizeof "~12345678" - 1)];
    text_printable(start, sizeof start, name);
    return memory_format("%s~%08x", start, (unsigned)text_hash(name, strlen(name)));
}

static void add_sums(struct sums *total, struct sums part) {
    total->calls += part.calls;
    total->seconds += part.seconds;
    total->exclusive += part.exclusive;
}

/* The summary lists the longest first. */
static void take_regions(struct run *run, const json_t *regions, size_t most) {
    size_t count = json_array_size(regions);
    run->regions = memory_new(count < most ? count : most, sizeof *run->regions);
    for (size_t i = 0; i < count; i++) {
        const json_t *region = json_array_get(regions, i);
        enum kind kind = kind_parse(summary_text(region, "kind"));
        struct sums sums = {summary_number(region, "calls"), summary_number(region, "seconds"),
                            summary_number(region, "exclusive_seconds")};
        if (i < most)
            run->regions[run->region_count++] =
                (struct region){label_of(summary_text(region, "name")), kind, sums};
        else
            add_sums(&run->rest[kind], sums);
    }
}

static struct run run_of(char *application, const char *archive, const json_t *summary,
                         size_t max_regions) {
    const char *host = summary_text(summary, "slowest_host");
    struct run run = {.application = application,
                      .archive = memory_text(archive),
                      .slowest_host = host ? memory_text(host) : NULL,
                      .seconds = summary_number(summary, "seconds"),
                      .ranks = summary_number(summary, "ranks"),
                      .in_mpi = summary_number(summary, "mpi_seconds"),
                      .outside_mpi = summary_number(summary, "outside_mpi_seconds"),
                      .imbalance = summary_number(summary, "imbalance_ratio"),
                      .slowest_rank = summary_number(summary, "slowest_rank"),
                      .timestamp = summary_number(summary, "timestamp")};
    const json_t *repairs = json_object_get(summary, "repairs");
    for (size_t i = 0; i < json_array_size(repairs); i++)
        run.repairs += summary_number(json_array_get(repairs, i), "count");
    take_regions(&run, json_object_get(summary, "regions"), max_regions);
    return run;
}

/* Equal times go by the archive's name, so that the order of reading does not matter. */
static bool is_later(const struct run *run, double timestamp, const char *archive) {
    return run->timestamp != timestamp ? run->timestamp > timestamp
                                       : strcmp(run->archive, archive) > 0;
}

void runs_add(struct runs *runs, const char *archive, const json_t *summary) {
    char *application = label_of(summary_text(summary, "application"));
    double timestamp = summary_number(summary, "timestamp");
    for (size_t i = 0; i < runs->count; i++) {
        struct run *known = &runs->items[i];
        if (strcmp(known->application, application) != 0)
            continue;
        if (is_later(known, timestamp, archive) && strcmp(known->archive, archive) != 0) {
            free(application);
            return;
        }
        remove_run(runs, known);
        break;
    }
    runs->items = memory_grow(runs->items, &runs->capacity, runs->count + 1, sizeof *runs->items);
    size_t at = runs->count++;
    for (; at > 0 && !is_later(&runs->items[at - 1], timestamp, archive); at--)
        runs->items[at] = runs->items[at - 1];
    runs->items[at] = run_of(application, archive, summary, runs->max_regions);
    if (runs->count > MOST_REMEMBERED)
        remove_run(runs, &runs->items[runs->count - 1]);
}

static void publish_region(const struct plugin_host *host, const char *application, enum kind kind,
                           const char *label, struct sums sums) {
    const struct plugin_value values[REGION_COLUMNS] = {
        [REGION_SECONDS] = plugin_number(sums.seconds),
        [REGION_EXCLUSIVE] = plugin_number(sums.exclusive),
        [REGION_CALLS] = plugin_number(sums.calls)};
    host->submit(&(struct plugin_sample){.table = TABLE_REGION,
                                         .keys = {application, kind_name(kind), label},
                                         .values = values,
                                         .interval = PLUGIN_FOREVER});
}

static void publish_run(const struct plugin_host *host, const struct run *run) {
    double rank_time = run->in_mpi + run->outside_mpi;
    const struct plugin_value values[RUN_COLUMNS] = {
        [RUN_SECONDS] = plugin_number(run->seconds),
        [RUN_RANKS] = plugin_number(run->ranks),
        [RUN_MPI_RATIO] = plugin_number(rank_time > 0 ? run->in_mpi / rank_time : NAN),
        [RUN_IMBALANCE] = plugin_number(run->imbalance),
        [RUN_SLOWEST_RANK] = plugin_number(run->slowest_rank),
        [RUN_TIMESTAMP] = plugin_number(run->timestamp),
        [RUN_REPAIRS] = plugin_number(run->repairs),
        [RUN_ARCHIVE] = plugin_text(run->archive),
        [RUN_SLOWEST_HOST] = plugin_text(run->slowest_host)};
    host->submit(&(struct plugin_sample){.table = TABLE_RUN,
                                         .keys = {run->application},
                                         .values = values,
                                         .interval = PLUGIN_FOREVER});
    for (size_t i = 0; i < run->region_count; i++)
        publish_region(host, run->application, run->regions[i].kind, run->regions[i].label,
                       run->regions[i].sums);
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        if (run->rest[kind].calls > 0)
            publish_region(host, run->application, kind, REST, run->rest[kind]);
}

static double add_known(double total, double part) {
    return isnan(total) ? part : isnan(part) ? total : total + part;
}

static void publish_rest(const struct plugin_host *host, const struct run *runs, size_t count) {
    struct run rest = {.application = REST,
                       .timestamp = runs->timestamp,
                       .seconds = NAN,
                       .in_mpi = NAN,
                       .outside_mpi = NAN,
                       .imbalance = NAN,
                       .slowest_rank = NAN};
    for (const struct run *run = runs; run < runs + count; run++) {
        rest.seconds = add_known(rest.seconds, run->seconds);
        rest.in_mpi = add_known(rest.in_mpi, run->in_mpi);
        rest.outside_mpi = add_known(rest.outside_mpi, run->outside_mpi);
        rest.ranks += run->ranks;
        rest.repairs += run->repairs;
        for (size_t i = 0; i < run->region_count; i++)
            add_sums(&rest.rest[run->regions[i].kind], run->regions[i].sums);
        for (enum kind kind = 0; kind < KIND_COUNT; kind++)
            add_sums(&rest.rest[kind], run->rest[kind]);
    }
    publish_run(host, &rest);
}

void runs_publish(struct runs *runs, const struct plugin_host *host) {
    for (size_t i = 0; i < runs->count && i < runs->max_applications; i++)
        publish_run(host, &runs->items[i]);
    if (runs->count > runs->max_applications)
        publish_rest(host, runs->items + runs->max_applications,
                     runs->count - runs->max_applications);
    host->sweep(TABLE_RUN);
    host->sweep(TABLE_REGION);
}
