/* The otf2 plugin: watches a folder, and has each finished archive in it summarised. */
#include <stdlib.h>
#include <sys/stat.h>

#include "common/memory.h"
#include "plugins/otf2/catalogue.h"
#include "plugins/otf2/folder.h"
#include "plugins/otf2/runs.h"
#include "trace/summary.h"
#include "trace/worker.h"

#define FLAG(name) "collector.otf2." name

/* How long one collect() works before it publishes and returns. */
#define TURN PLUGIN_SECOND
#define ONLY_TURN (45 * PLUGIN_SECOND) /* for --once */

/* Two, so that an archive that is huge, or on a stuck file system, leaves a lane for the others. */
enum { READERS = 2 };

struct reader {
    struct worker *worker; /* NULL while idle */
    struct folder_archive *archive;
};

struct watch {
    const struct plugin_host *host;
    struct folder folder;
    struct runs *runs;
    struct reader readers[READERS];
    uint64_t patience, next_scan;
    bool runs_changed;
};

static const struct plugin_flag FLAGS[] = {
    {.name = FLAG("directory"),
     .placeholder = "DIR",
     .help = "The folder to watch for OTF2 archives, with its subfolders."},
    {.name = FLAG("max-applications"),
     .type = PLUGIN_FLAG_NUMBER,
     .fallback = "20",
     .minimum = 1,
     .maximum = CATALOGUE_MAX_APPLICATIONS,
     .help = "Serve the applications that ran last, up to this many; the rest are summed."},
    {.name = FLAG("max-regions"),
     .type = PLUGIN_FLAG_NUMBER,
     .fallback = "50",
     .maximum = CATALOGUE_MAX_REGIONS,
     .help = "Serve an application's longest regions, up to this many; the rest are summed."},
    {.name = FLAG("timeout"),
     .type = PLUGIN_FLAG_DURATION,
     .fallback = "1m",
     .minimum = 0.5,
     .help = "Give an archive up when reading it has made no progress for this long."},
};

/* A folder that does not exist yet is no error: it may be on a file system that is mounted late. */
static void *watch_open(const struct plugin_host *host) {
    const char *directory = host->flag(FLAG("directory"), 0);
    struct stat status;
    if (!directory || !*directory) {
        host->log(PLUGIN_ERROR, "--" FLAG("directory") " must name the folder to watch");
        return NULL;
    }
    if (stat(directory, &status) == 0 && !S_ISDIR(status.st_mode)) {
        host->log(PLUGIN_ERROR, "--" FLAG("directory") "=%s: not a folder", directory);
        return NULL;
    }
    struct watch *watch = memory_new(1, sizeof *watch);
    *watch = (struct watch){.host = host,
                            .folder = {.host = host, .path = memory_text(directory)},
                            .runs = runs_new((size_t)host->number(FLAG("max-applications")),
                                             (size_t)host->number(FLAG("max-regions"))),
                            .patience = (uint64_t)(host->number(FLAG("timeout")) * PLUGIN_SECOND),
                            .runs_changed = true};
    return watch;
}

static void take_result(struct watch *watch, struct folder_archive *archive, const json_t *result) {
    const char *problem = summary_text(result, "problem");
    const json_t *file = json_object_get(result, "watch");
    if (problem) {
        folder_mark_refused(&watch->folder, archive, problem, summary_text(file, "suffix"));
        return;
    }
    watch->host->log(archive->problem ? PLUGIN_INFO : PLUGIN_DEBUG, "%s: read a run of %s",
                     archive->path, summary_text(result, "application"));
    const json_t *repairs = json_object_get(result, "repairs");
    for (size_t i = 0; i < json_array_size(repairs); i++)
        watch->host->log(PLUGIN_WARN, "%s: %s", archive->path,
                         summary_text(json_array_get(repairs, i), "message"));
    folder_mark_read(archive, summary_text(file, "suffix"),
                     (uint64_t)json_integer_value(json_object_get(file, "stamp")));
    runs_add(watch->runs, folder_name(&watch->folder, archive), result);
    watch->runs_changed = true;
}

/* Returns false if the reader has nothing to do. */
static bool tend(struct watch *watch, struct reader *reader) {
    if (!reader->worker) {
        reader->archive = folder_take(&watch->folder);
        if (!reader->archive)
            return false;
        reader->worker = worker_start(reader->archive->path, watch->patience, true);
    }
    json_t *result = worker_poll(reader->worker);
    if (result) {
        worker_free(reader->worker);
        reader->worker = NULL;
        take_result(watch, reader->archive, result);
        json_decref(result);
    }
    return true;
}

static void publish_folder(const struct watch *watch) {
    double counts[STATE_COUNT] = {0};
    for (size_t i = 0; i < watch->folder.count; i++) {
        const struct folder_archive *archive = watch->folder.archives[i];
        counts[archive->problem ? STATE_REFUSED : archive->state]++;
    }
    struct plugin_value values[FOLDER_COLUMNS] = {[FOLDER_READABLE] =
                                                      plugin_number(watch->folder.readable)};
    if (watch->folder.readable) {
        values[FOLDER_READ] = plugin_number(counts[STATE_READ]);
        values[FOLDER_WAITING] = plugin_number(counts[STATE_WAITING] + counts[STATE_READING]);
        values[FOLDER_REFUSED] = plugin_number(counts[STATE_REFUSED]);
    }
    watch->host->submit(&(struct plugin_sample){
        .table = TABLE_FOLDER, .values = values, .interval = PLUGIN_FOREVER});
}

static bool tend_until(struct watch *watch, uint64_t deadline) {
    bool busy = false;
    do {
        busy = false;
        for (size_t i = 0; i < READERS; i++)
            busy |= tend(watch, &watch->readers[i]);
    } while (busy && watch->host->now() < deadline);
    return busy;
}

/* Nothing is read until a scan has ended, so that the newest archive comes first and an old run
 * does not show for a moment as the latest. */
static uint64_t watch_collect(void *state) {
    struct watch *watch = state;
    const struct plugin_host *host = watch->host;
    uint64_t deadline = host->now() + (host->once ? ONLY_TURN : TURN);
    if (host->now() >= watch->next_scan) {
        if (!folder_scan(&watch->folder, deadline))
            return host->now();
        watch->next_scan = host->next_tick(host->interval);
    }
    bool busy = tend_until(watch, deadline);
    if (busy && host->once)
        host->log(PLUGIN_WARN, "some archives were not read in the time that --once allows");
    if (watch->runs_changed)
        runs_publish(watch->runs, host);
    watch->runs_changed = false;
    publish_folder(watch);
    return busy ? host->now() : watch->next_scan;
}

static void watch_close(void *state) {
    struct watch *watch = state;
    for (size_t i = 0; i < READERS; i++)
        if (watch->readers[i].worker)
            worker_free(watch->readers[i].worker);
    folder_free(&watch->folder);
    runs_free(watch->runs);
    free(watch);
}

const struct plugin hca_exporter_plugin = {
    PLUGIN_ABI,
    .name = "otf2",
    .help = "Where applications traced by Arcane or Score-P spent their time.",
    .snmp_arc = 5,
    .needs = PLUGIN_NEEDS_CHILDREN,
    .interval = "10s",
    .timeout_seconds = 60,
    .tables = CATALOGUE,
    .table_count = TABLE_COUNT,
    .flags = FLAGS,
    .flag_count = PLUGIN_COUNT(FLAGS),
    .open = watch_open,
    .collect = watch_collect,
    .close = watch_close,
};
