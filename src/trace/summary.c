/* Turns an archive's profile into its summary. */
#include "trace/summary.h"

#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"
#include "trace/profile.h"

static const struct {
    const char *kind, *action;
} REPAIRS[STACK_REPAIRS] = {
    [STACK_CLOSED_WITH_CALLER] = {"closed_with_caller",
                                  "regions still open when their caller ended were closed with it"},
    [STACK_LEAVE_IGNORED] = {"leave_ignored", "exits from regions that were not open were ignored"},
    [STACK_CLOSED_AT_END] = {"closed_at_end",
                             "regions never left were closed at their thread's last event"},
};

static json_t *printable(const char *bytes) {
    char text[PATH_MAX];
    text_printable(text, sizeof text, bytes);
    return json_string(text);
}

static json_t *count(uint64_t number) {
    return json_integer((json_int_t)number);
}

static json_t *seconds(const struct archive *archive, double ticks) {
    return json_real(ticks / (double)archive->definitions.ticks_per_second);
}

/* The program's own name, else the anchor's. Score-P calls every anchor "traces". */
static json_t *application(const struct archive *archive, const struct profile *profile) {
    const char *slash = profile->program ? strrchr(profile->program, '/') : NULL;
    const char *program = slash ? slash + 1 : profile->program;
    if (program && *program)
        return printable(program);
    char *stem = files_beside(archive->anchor, "");
    char *folder = strcmp(basename(stem), "traces") == 0 ? realpath(stem, NULL) : NULL;
    json_t *name = printable(basename(folder ? dirname(folder) : stem));
    free(folder);
    free(stem);
    return name;
}

static json_t *timestamp(const struct archive *archive) {
    const struct definitions *clock = &archive->definitions;
    if (clock->date == OTF2_UNDEFINED_TIMESTAMP || clock->date == 0)
        return json_real(archive->anchor_facts.modified);
    return json_real((double)clock->date / 1e9 +
                     (double)clock->length / (double)clock->ticks_per_second);
}

static json_t *hosts(const struct contents *contents) {
    json_t *seen = json_object();
    json_t *names = json_array();
    for (size_t rank = 0; rank < contents->rank_count; rank++) {
        const char *host = contents->hosts[rank];
        if (host && *host && !json_object_get(seen, host)) {
            json_object_set_new(seen, host, json_true());
            json_array_append_new(names, json_string(host));
        }
    }
    json_decref(seen);
    return names;
}

/* MPI's alone: Score-P also defines communicators for thread teams and for itself. */
static json_t *communicators(const struct definitions *definitions) {
    const struct definition_list *list = &definitions->lists[DEFINED_COMMUNICATOR];
    json_t *found = json_array();
    for (size_t i = 0; i < list->count; i++) {
        const struct definition *group =
            definitions_find(definitions, DEFINED_GROUP, list->items[i].parent);
        if (!group || !group->mpi)
            continue;
        const char *name = definitions_text(definitions, list->items[i].name);
        json_t *shown =
            *name ? json_string(name) : json_sprintf("Comm %" PRIu64, list->items[i].id);
        uint64_t size = group->type == OTF2_GROUP_TYPE_COMM_SELF ? 1 : group->count;
        json_array_append_new(found, json_pack("{so so}", "name", shown, "ranks", count(size)));
    }
    return found;
}

/* Ranks that wait for each other take equally long, so only time outside MPI tells them apart. */
static void add_imbalance(json_t *object, const struct profile_spread *outside_mpi, size_t ranks) {
    if (outside_mpi->most == 0)
        return;
    double ratio = (double)outside_mpi->most * (double)ranks / outside_mpi->sum - 1;
    json_object_set_new(object, "imbalance_ratio", json_real(fmax(ratio, 0)));
    if (ratio > 0)
        json_object_set_new(object, "slowest_rank", count(outside_mpi->rank));
}

static int longest_first(const void *left, const void *right) {
    const struct profile_region *one = *(const struct profile_region *const *)left;
    const struct profile_region *other = *(const struct profile_region *const *)right;
    if (one->inclusive.sum != other->inclusive.sum)
        return one->inclusive.sum > other->inclusive.sum ? -1 : 1;
    return (one > other) - (one < other);
}

static json_t *regions(const struct archive *archive, const struct profile *profile) {
    const struct profile_region **called =
        memory_new(archive->contents.region_count, sizeof(void *));
    size_t called_count = 0;
    for (size_t i = 0; i < archive->contents.region_count; i++)
        if (profile->regions[i].calls)
            called[called_count++] = &profile->regions[i];
    qsort(called, called_count, sizeof(void *), longest_first);

    json_t *list = json_array();
    for (size_t i = 0; i < called_count; i++) {
        const struct profile_region *sums = called[i];
        const struct contents_region *region = &archive->contents.regions[sums - profile->regions];
        json_t *object =
            json_pack("{ss ss so so so so}", "name", region->name, "kind", kind_name(region->kind),
                      "calls", count(sums->calls), "seconds", seconds(archive, sums->inclusive.sum),
                      "exclusive_seconds", seconds(archive, sums->exclusive), "max_rank_seconds",
                      seconds(archive, (double)sums->inclusive.most));
        add_imbalance(object, &sums->outside_mpi, profile->ranks_seen);
        json_array_append_new(list, object);
    }
    free(called);
    return list;
}

static void add_repair(json_t *list, const char *kind, uint64_t times, json_t *message) {
    json_array_append_new(
        list, json_pack("{ss so so}", "kind", kind, "count", count(times), "message", message));
}

static json_t *repairs(const struct archive *archive, const struct profile *profile) {
    const struct contents *contents = &archive->contents;
    json_t *list = json_array();
    if (archive->undeclared_events)
        add_repair(list, "undeclared_events", archive->undeclared_events,
                   json_sprintf("events beyond those declared were read too (%" PRIu64
                                "); are all the files of one run?",
                                archive->undeclared_events));
    for (size_t i = 0; i < STACK_REPAIRS; i++) {
        const struct profile_repair *repair = &profile->repairs[i];
        if (repair->count == 0)
            continue;
        char rank[32] = "";
        if (repair->rank != CONTENTS_NONE)
            snprintf(rank, sizeof rank, " on rank %" PRIu32, repair->rank);
        json_t *message = json_sprintf("%s (%" PRIu64 "; the first is %s%s)", REPAIRS[i].action,
                                       repair->count, contents->regions[repair->region].name, rank);
        add_repair(list, REPAIRS[i].kind, repair->count, message);
    }
    return list;
}

static void add_rank_times(json_t *summary, const struct archive *archive,
                           const struct profile *profile) {
    const struct profile_spread *outside = &profile->outside_mpi;
    json_object_update_new(
        summary, json_pack("{so so so so}", "seconds",
                           seconds(archive, (double)(profile->last - profile->first)),
                           "mpi_seconds", seconds(archive, profile->in_mpi), "outside_mpi_seconds",
                           seconds(archive, outside->sum), "max_rank_outside_mpi_seconds",
                           seconds(archive, (double)outside->most)));
    if (profile->in_mpi + outside->sum > 0)
        json_object_set_new(summary, "mpi_ratio",
                            json_real(profile->in_mpi / (profile->in_mpi + outside->sum)));
    add_imbalance(summary, outside, profile->ranks_seen);
    const char *host = archive->contents.hosts[outside->rank];
    if (json_object_get(summary, "slowest_rank") && host && !archive->contents.arcane)
        json_object_set_new(summary, "slowest_host", json_string(host));
}

static json_t *summarise(const struct archive *archive, const struct profile *profile) {
    const struct contents *contents = &archive->contents;
    json_t *summary = json_pack(
        "{so so so so so sb so}", "application", application(archive, profile), "timestamp",
        timestamp(archive), "ranks", count(contents->rank_count), "events", count(archive->events),
        "hosts", hosts(contents), "hosts_complete", !contents->arcane || contents->rank_count < 2,
        "communicators", communicators(&archive->definitions));
    if (profile->ranks_seen)
        add_rank_times(summary, archive, profile);
    json_object_set_new(summary, "repairs", repairs(archive, profile));
    json_object_set_new(summary, "regions", regions(archive, profile));
    return summary;
}

json_t *summary_refusal(const char *problem) {
    return json_pack("{so}", "problem", printable(problem));
}

json_t *summary_read(const char *anchor, void (*progress)(double share)) {
    struct archive archive;
    struct profile profile = {0};
    json_t *result = NULL;
    if (archive_open(&archive, anchor, progress) && profile_read(&profile, &archive)) {
        result = summarise(&archive, &profile);
        json_object_set_new(result, "watch",
                            json_pack("{ss so}", "suffix", archive.oldest, "stamp",
                                      count(archive.oldest_facts.stamp)));
    } else {
        result = summary_refusal(archive.problem);
        json_object_set_new(result, "watch", json_pack("{ss}", "suffix", archive.blamed));
    }
    profile_free(&profile);
    archive_close(&archive);
    return result;
}

const char *summary_text(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

double summary_number(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}
