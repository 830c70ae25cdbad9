/* A counter in a file of its own, and the record of what failed during a sample. */
#include "plugins/hca/counter_file.h"

#include <errno.h>
#include <string.h>

#include "plugins/hca/parse.h"

void attempt_begin(struct attempt *attempt, uint64_t now) {
    *attempt = (struct attempt){.now = now, .logged = attempt->logged, .culprit = attempt->culprit};
}

void attempt_note(struct attempt *attempt, const struct file *file, int error) {
    if (!error || error == ENOENT || error == ENODEV) /* optional, or its device is leaving */
        return;
    attempt->failures++;
    attempt->has_failing_file = true;
    if (!attempt->error && !attempt->logged) {
        attempt->error = error;
        attempt->culprit = *file;
    }
}

void attempt_end(struct attempt *attempt, const struct plugin_host *host) {
    const struct file *culprit = &attempt->culprit;
    char reason[64];
    if (attempt->error) {
        host->log(PLUGIN_WARN, "cannot read %s/%s%s: %s; left out until that ends",
                  culprit->folder->path, culprit->name, attempt->failures > 1 ? " and others" : "",
                  strerror_r(attempt->error, reason, sizeof reason));
        attempt->logged = true;
    } else if (attempt->logged && !attempt->has_failing_file) {
        host->log(PLUGIN_INFO, "%s/%s no longer fails", culprit->folder->path, culprit->name);
        attempt->logged = false;
    }
}

struct counter_file counter_file_find(const struct folder *folder, const char *name,
                                      struct plugin_format format) {
    return (struct counter_file){
        .file = {.folder = folder_has(folder, name) ? folder : NULL, .name = name},
        .format = format};
}

struct plugin_value counter_file_read(struct counter_file *counter, struct attempt *attempt) {
    if (!counter->file.folder)
        return (struct plugin_value){0};
    if (!attempt->skips_backoff && !backoff_due(&counter->backoff, attempt->now)) {
        attempt->has_failing_file = true;
        return (struct plugin_value){0};
    }
    char text[64];
    int error = file_read(&counter->file, text, sizeof text);
    attempt_note(attempt, &counter->file, error);
    backoff_note(&counter->backoff, !error, attempt->now);
    uint64_t raw = 0;
    if (!parse_count(text, &raw))
        return (struct plugin_value){0};
    if (raw >> counter->format.bits) /* sysfs does not state widths, and this one is wider */
        counter->format = (struct plugin_format){.multiplier = counter->format.multiplier,
                                                 .source = counter->format.source};
    return plugin_reading(raw, counter->format);
}

/* Of the files that exist. */
static struct counter_file *first_if_all_fail(struct counter_file *group, size_t count) {
    struct counter_file *first = NULL;
    for (size_t i = 0; i < count; i++) {
        if (group[i].file.folder && !backoff_failing(&group[i].backoff))
            return NULL;
        if (group[i].file.folder && !first)
            first = &group[i];
    }
    return first;
}

void counter_file_read_group(struct counter_file *group, size_t count, struct attempt *attempt,
                             struct plugin_value *values) {
    const struct counter_file *first = first_if_all_fail(group, count);
    for (size_t i = 0; i < count; i++) {
        if (first && &group[i] > first)
            group[i].backoff = first->backoff;
        values[i] = counter_file_read(&group[i], attempt);
    }
}
