/* The verdict on the node. */
#include "core/verdict.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/text.h"

#define SEPARATORS ", "

struct silence {
    const char *name, *meaning, *advice;
};

static const struct silence SILENCES[] = {
    [STORE_STARTING] = {"collector_starting", "it has yet to take its first sample",
                        "Ask again in a moment; hcactl check waits with --wait-ready."},
    [STORE_DOWN] = {"collector_down", "it has ended or hung, so what it watches is unknown",
                    "Read the exporter's log (journalctl -u hca-exporter). It restarts the "
                    "collector itself."},
};
static const struct silence OFF = {"collector_off", "the daemon does not run it",
                                   "Check the name, or start hca-exporter with this collector "
                                   "enabled."};

const char *verdict_level_name(enum verdict_level level) {
    static const char *const NAMES[] = {"ignored", "acknowledged", "notice",  "ok",
                                        "warning", "unknown",      "critical"};
    return NAMES[level];
}

/* Whether `holds` is true of some word of the list, with `argument` as its second. */
static bool any_word(const char *list, bool (*holds)(const char *, const char *),
                     const char *argument) {
    char *copy = memory_text(list ? list : ""), *rest = NULL;
    char *word = strtok_r(copy, SEPARATORS, &rest);
    while (word && !holds(word, argument))
        word = strtok_r(NULL, SEPARATORS, &rest);
    bool found = word;
    free(copy);
    return found;
}

static bool equal(const char *one, const char *other) {
    return strcmp(one, other) == 0;
}

static bool is_ignored(const char *path, const void *patterns) {
    return patterns && any_word(patterns, condition_matches, path);
}

static void add(struct verdict *verdict, struct verdict_finding finding) {
    verdict->findings = memory_grow(verdict->findings, &verdict->capacity, verdict->count + 1,
                                    sizeof *verdict->findings);
    finding.order = verdict->count;
    verdict->findings[verdict->count++] = finding;
}

/* Adds the finding that a collector says nothing. No pattern can ignore it, or the verdict would be
 * "ok" with nothing behind it. */
static void add_silence(struct verdict *verdict, const char *collector,
                        const struct silence *silence) {
    char name[PLUGIN_MAX_TEXT + 1];
    text_printable(name, sizeof name, collector);
    add(verdict, (struct verdict_finding){.level = VERDICT_UNKNOWN,
                                          .name = memory_text(silence->name),
                                          .subject = memory_format("collector %s", name),
                                          .meaning = silence->meaning,
                                          .advice = silence->advice});
}

/* A suspected condition is named by its first word and _pending: ports_missing gives
 * ports_pending. */
static void add_suspicion(struct verdict *verdict, const struct raised *raised) {
    const char *name = raised->column->name;
    add(verdict, (struct verdict_finding){
                     .level = VERDICT_UNKNOWN,
                     .raised = *raised,
                     .name = memory_format("%.*s_pending", (int)strcspn(name, "_"), name),
                     .subject = memory_text(raised->subject),
                     .meaning = "it is too soon to say whether this is a fault",
                     .advice = "Ask again in a moment, or wait with --wait-ready."});
}

struct listing {
    struct verdict *verdict;
    const char *ignored;
    size_t earlier; /* how many findings the collectors before this one have made */
};

/* Another collector's finding of the same condition on the same thing, or NULL. */
static struct verdict_finding *find_twin(const struct listing *listing,
                                         const struct raised *raised) {
    for (size_t i = 0; raised->common_name && i < listing->earlier; i++) {
        struct verdict_finding *finding = &listing->verdict->findings[i];
        const struct raised *other = &finding->raised;
        if (other->condition && other->common_name && other->plugin != raised->plugin &&
            equal(other->column->name, raised->column->name) &&
            equal(other->common_name, raised->common_name))
            return finding;
    }
    return NULL;
}

static void weigh(const struct raised *raised, void *context) {
    const struct listing *listing = context;
    const struct condition *condition = raised->condition;
    enum plugin_severity severity = raised->column->severity;
    char path[CONDITION_PATH_SIZE];
    condition_path(path, raised->row, raised->column->name);
    bool ignored =
        is_ignored(path, listing->ignored) ||
        (condition && condition_shares_match(condition, false, is_ignored, listing->ignored));
    if (!condition) {
        if (!ignored && severity > PLUGIN_NOTICE)
            add_suspicion(listing->verdict, raised);
        return;
    }
    enum verdict_level level = ignored                       ? VERDICT_IGNORED
                               : condition->acknowledged     ? VERDICT_ACKNOWLEDGED
                               : severity == PLUGIN_CRITICAL ? VERDICT_CRITICAL
                               : severity == PLUGIN_WARNING  ? VERDICT_WARNING
                                                             : VERDICT_NOTICE;
    struct verdict_finding *twin = find_twin(listing, raised);
    if (!twin)
        add(listing->verdict, (struct verdict_finding){.level = level, .raised = *raised});
    else if (level > twin->level)
        *twin = (struct verdict_finding){
            .level = level, .raised = *raised, .twin = twin->raised, .order = twin->order};
    else
        twin->twin = *raised;
}

static const char *name_of(const struct store *store) {
    return store_catalogue(store)->plugin->name;
}

static void add_those_off(struct verdict *verdict, const struct stores *stores, const char *list) {
    char *copy = memory_text(list), *rest = NULL;
    for (char *word = strtok_r(copy, SEPARATORS, &rest); word;
         word = strtok_r(NULL, SEPARATORS, &rest)) {
        size_t i = 0;
        while (i < stores->count && !equal(name_of(stores->items[i]), word))
            i++;
        if (i == stores->count)
            add_silence(verdict, word, &OFF);
    }
    free(copy);
}

static int compare(const void *one, const void *other) {
    const struct verdict_finding *a = one, *b = other;
    if (a->level != b->level)
        return (int)b->level - (int)a->level;
    return (a->order > b->order) - (a->order < b->order);
}

struct verdict verdict_new(const struct stores *stores, struct verdict_request request,
                           uint64_t now) {
    struct verdict verdict = {.level = VERDICT_OK,
                              .snapshots = memory_new(stores->count, sizeof *verdict.snapshots),
                              .snapshot_count = stores->count};
    if (request.collectors)
        add_those_off(&verdict, stores, request.collectors);
    else if (stores->count == 1)
        add_silence(&verdict, "hca", &OFF);
    for (size_t i = 0; i < stores->count; i++) {
        struct store *store = stores->items[i];
        struct snapshot *snapshot = &verdict.snapshots[i];
        store_snapshot(store, snapshot);
        /* The exporter's own condition only repeats a collector's state. */
        if (request.collectors ? !any_word(request.collectors, equal, name_of(store)) : i == 0)
            continue;
        if (snapshot->health != STORE_UP)
            add_silence(&verdict, name_of(store), &SILENCES[snapshot->health]);
        raised_visit(store, snapshot, now, weigh,
                     &(struct listing){&verdict, request.ignored, verdict.count});
    }
    if (verdict.count)
        qsort(verdict.findings, verdict.count, sizeof *verdict.findings, compare);
    if (verdict.count && verdict.findings[0].level > verdict.level)
        verdict.level = verdict.findings[0].level;
    return verdict;
}

void verdict_free(struct verdict *verdict) {
    for (size_t i = 0; i < verdict->count; i++) {
        free(verdict->findings[i].name);
        free(verdict->findings[i].subject);
    }
    for (size_t i = 0; i < verdict->snapshot_count; i++)
        store_release(&verdict->snapshots[i]);
    free(verdict->findings);
    free(verdict->snapshots);
}
