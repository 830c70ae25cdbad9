/* hcactl trace summary */
#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "trace/command.h"
#include "trace/files.h"
#include "trace/report.h"
#include "trace/summary.h"
#include "trace/worker.h"

#define PROGRESS_DELAY (PLUGIN_SECOND / 2)

static const struct plugin_flag FLAGS[] = {
    {.name = "json", .type = PLUGIN_FLAG_SWITCH, .help = "Print JSON, with every region."},
    {.name = "top",
     .type = PLUGIN_FLAG_NUMBER,
     .fallback = "30",
     .maximum = 1e9,
     .help = "List this many regions of each kind, the longest first; 0 lists all."},
    {.name = "timeout",
     .type = PLUGIN_FLAG_DURATION,
     .fallback = "1m",
     .minimum = 0.5,
     .help = "Give up when reading has made no progress for this long."},
};

static void define(struct flags *flags) {
    flags_define(flags, FLAGS, PLUGIN_COUNT(FLAGS));
}

static int is_anchor(const struct dirent *entry) {
    return files_is_anchor(entry->d_name);
}

/* A folder stands for the one anchor in it. Logs and returns NULL if there is not exactly one. */
static char *find_anchor(const char *operand) {
    struct dirent **entries = NULL;
    int count = scandir(operand, &entries, is_anchor, NULL);
    if (count < 0)
        return memory_text(operand);
    char *anchor = count == 1 ? memory_format("%s/%s", operand, entries[0]->d_name) : NULL;
    if (!anchor)
        log_error("%s: this folder holds %d " FILES_ANCHOR_SUFFIX " files; name the one to read",
                  operand, count);
    while (count > 0)
        free(entries[--count]);
    free(entries);
    return anchor;
}

static json_t *read_with_progress(const char *anchor, uint64_t patience) {
    struct worker *worker = worker_start(anchor, patience, false);
    uint64_t show_from = isatty(STDERR_FILENO) ? clock_now() + PROGRESS_DELAY : UINT64_MAX;
    int width = 0;
    json_t *result = NULL;
    while (!(result = worker_poll(worker)))
        if (clock_now() >= show_from)
            width = fprintf(stderr, "\rReading events: %3u%%", worker_percent(worker));
    if (width > 0)
        fprintf(stderr, "\r%*s\r", width, "");
    worker_free(worker);
    return result;
}

static int run(const struct flags *flags, const char *operand) {
    char *anchor = find_anchor(operand);
    if (!anchor)
        return COMMAND_TROUBLE;
    json_t *summary = read_with_progress(anchor, flags_nanoseconds(flags, "timeout"));
    const char *problem = summary_text(summary, "problem");
    json_object_del(summary, "watch");
    int status = problem ? COMMAND_TROUBLE : 0;
    if (problem) {
        log_error("%s: %s", anchor, problem);
    } else if (flags_on(flags, "json")) {
        json_dumpf(summary, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
        putchar('\n');
    } else {
        report_print(summary, (size_t)flags_number(flags, "top"));
    }
    json_decref(summary);
    free(anchor);
    return status;
}

const struct command COMMAND_SUMMARY = {
    .name = "summary",
    .operand = "ANCHOR.otf2",
    .purpose = "Show where a run traced by Arcane or Score-P spent its time.",
    .details = "A folder that holds one anchor file will do too.\n"
               "Exits with 0, or with 2 if the archive is incomplete or damaged.",
    .define = define,
    .run = run,
};
