/* Writes a recording as an OTF2 archive: a process for each table, a location for each row, and a
 * metric for each series.
 *
 * Each metric is a class of its own, so that a value that is unknown can be left out. Events name
 * the class: ViTE crashes on one that names a MetricInstance. */
#include <otf2/otf2.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/buffer.h"
#include "common/log.h"
#include "common/memory.h"
#include "trace/command.h"
#include "trace/export.h"
#include "trace/files.h"
#include "trace/library.h"

#define ARCHIVE_NAME "traces"

/* A rate is written at the start of its interval. That is exact for a viewer that heeds the mode,
 * and for one like ViTE, which draws every value until the next. */
static const struct {
    OTF2_Type type;
    OTF2_MetricMode mode;
    size_t lead; /* in samples */
} FORMS[] = {
    [RECORDING_TOTAL] = {OTF2_TYPE_UINT64, OTF2_METRIC_ACCUMULATED_START, 0},
    [RECORDING_RATE] = {OTF2_TYPE_DOUBLE, OTF2_METRIC_ABSOLUTE_NEXT, 1},
    [RECORDING_GAUGE] = {OTF2_TYPE_DOUBLE, OTF2_METRIC_ABSOLUTE_POINT, 0},
};

/* No result of the library's needs a check, since any error ends in give_up(). */
struct writer {
    OTF2_Archive *archive;
    OTF2_GlobalDefWriter *definitions;
    uint32_t strings, metrics, locations; /* the next ids */
};

static OTF2_StringRef define_string(struct writer *writer, const char *text) {
    OTF2_GlobalDefWriter_WriteString(writer->definitions, writer->strings, text);
    return writer->strings++;
}

static void define_metric(struct writer *writer, const struct recording_series *series) {
    OTF2_MetricRef id = writer->metrics++;
    OTF2_StringRef name = define_string(writer, series->name);
    OTF2_StringRef help = define_string(writer, series->help);
    OTF2_StringRef unit = define_string(writer, series->unit);
    OTF2_GlobalDefWriter_WriteMetricMember(
        writer->definitions, id, name, help, OTF2_METRIC_TYPE_OTHER, FORMS[series->type].mode,
        FORMS[series->type].type, OTF2_BASE_DECIMAL, -series->decimals, unit);
    OTF2_GlobalDefWriter_WriteMetricClass(writer->definitions, id, 1, &id, OTF2_METRIC_ASYNCHRONOUS,
                                          OTF2_RECORDER_KIND_ABSTRACT);
}

/* Marks in `recorded` the series that had a value. Returns the number of events. */
static uint64_t write_events(OTF2_EvtWriter *out, const struct recording_table *table,
                             const struct recording_row *row, OTF2_MetricRef first,
                             bool *recorded) {
    uint64_t events = 0;
    for (size_t sample = 0; sample < row->sample_count; sample++) {
        for (uint32_t i = 0; i < table->series_count; i++) {
            enum recording_type type = table->series[i].type;
            size_t source = sample + FORMS[type].lead;
            if (source == row->sample_count || !recording_sample(table, row, source)[i].known)
                continue;
            /* Both are unions of the same eight bytes. */
            OTF2_MetricValue value = {.unsigned_int =
                                          recording_sample(table, row, source)[i].count};
            OTF2_EvtWriter_Metric(out, NULL, row->times[sample], first + i, 1, &FORMS[type].type,
                                  &value);
            recorded[i] = true;
            events++;
        }
    }
    return events;
}

/* "traffic device=mlx5_0 port=1": ViTE tells locations apart by their names. */
static OTF2_StringRef define_row_name(struct writer *writer, const struct recording_table *table,
                                      const struct recording_row *row) {
    struct buffer name = {0};
    buffer_add(&name, table->name);
    for (size_t i = 0; i < json_array_size(table->labels); i++)
        if (*recording_key(table, row, i))
            buffer_format(&name, " %s=%s", json_string_value(json_array_get(table->labels, i)),
                          recording_key(table, row, i));
    OTF2_StringRef string = define_string(writer, buffer_text(&name));
    buffer_free(&name);
    return string;
}

static void write_row(struct writer *writer, const struct recording_table *table,
                      const struct recording_row *row, OTF2_LocationGroupRef process,
                      OTF2_MetricRef first) {
    OTF2_LocationRef location = writer->locations++;
    bool *recorded = memory_new(table->series_count, sizeof *recorded);
    OTF2_EvtWriter *out = OTF2_Archive_GetEvtWriter(writer->archive, location);
    uint64_t events = write_events(out, table, row, first, recorded);
    OTF2_Archive_CloseEvtWriter(writer->archive, out);
    OTF2_Archive_CloseDefWriter(writer->archive,
                                OTF2_Archive_GetDefWriter(writer->archive, location));

    OTF2_GlobalDefWriter_WriteLocation(writer->definitions, location,
                                       define_row_name(writer, table, row),
                                       OTF2_LOCATION_TYPE_METRIC, events, process);
    for (uint32_t i = 0; i < table->series_count; i++)
        if (recorded[i])
            OTF2_GlobalDefWriter_WriteMetricClassRecorder(writer->definitions, first + i, location);
    free(recorded);
}

static void write_table(struct writer *writer, const struct recording_table *table,
                        OTF2_LocationGroupRef process) {
    char *name = memory_format("%s %s", table->collector, table->name);
    OTF2_GlobalDefWriter_WriteLocationGroup(
        writer->definitions, process, define_string(writer, name), OTF2_LOCATION_GROUP_TYPE_PROCESS,
        0, OTF2_UNDEFINED_LOCATION_GROUP);
    free(name);
    OTF2_MetricRef first = writer->metrics;
    for (size_t i = 0; i < table->series_count; i++)
        define_metric(writer, &table->series[i]);
    for (size_t i = 0; i < table->row_count; i++)
        write_row(writer, table, &table->rows[i], process, first);
}

static void write_recording(struct writer *writer, const struct recording *recording) {
    OTF2_GlobalDefWriter_WriteClockProperties(writer->definitions, PLUGIN_SECOND, recording->first,
                                              recording->last - recording->first + 1,
                                              recording->first + recording->wall_offset);
    OTF2_StringRef host = define_string(writer, recording->host);
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer->definitions, 0, host,
                                             define_string(writer, "node"),
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(writer->definitions, 0,
                                                   OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
    OTF2_Archive_OpenEvtFiles(writer->archive);
    OTF2_Archive_OpenDefFiles(writer->archive);
    for (uint32_t i = 0; i < recording->table_count; i++)
        write_table(writer, &recording->tables[i], i);
    OTF2_Archive_CloseEvtFiles(writer->archive);
    OTF2_Archive_CloseDefFiles(writer->archive);
}

static OTF2_FlushType always_flush(void *data __attribute__((unused)),
                                   OTF2_FileType type __attribute__((unused)),
                                   OTF2_LocationRef location __attribute__((unused)),
                                   void *writer __attribute__((unused)),
                                   bool last __attribute__((unused))) {
    return OTF2_FLUSH;
}

static void write_archive(const struct recording *recording, const char *folder) {
    static const OTF2_FlushCallbacks FLUSH = {.otf2_pre_flush = always_flush};
    struct writer writer = {.archive = OTF2_Archive_Open(
                                folder, ARCHIVE_NAME, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                                OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE)};
    OTF2_Archive_SetFlushCallbacks(writer.archive, &FLUSH, NULL);
    OTF2_Archive_SetCreator(writer.archive, "hca-exporter " PACKAGE_VERSION);
    OTF2_Archive_SetMachineName(writer.archive, recording->host);
    OTF2_Archive_SetSerialCollectiveCallbacks(writer.archive);
    writer.definitions = OTF2_Archive_GetGlobalDefWriter(writer.archive);
    write_recording(&writer, recording);
    OTF2_Archive_Close(writer.archive);
}

static bool is_free(const char *anchor) {
    static const char *const SUFFIXES[] = {FILES_ANCHOR_SUFFIX, ".def", ""};
    bool taken = false;
    for (size_t i = 0; i < PLUGIN_COUNT(SUFFIXES) && !taken; i++) {
        char *path = files_beside(anchor, SUFFIXES[i]);
        taken = access(path, F_OK) == 0;
        if (taken)
            log_error("%s exists; name another folder", path);
        free(path);
    }
    return !taken;
}

/* libotf2 crashes if it goes on after a write has failed, even to close the archive. */
static void give_up(void *anchor) {
    log_error("cannot write %s: %s", (const char *)anchor, library_error());
    unlink(anchor);
    _exit(COMMAND_TROUBLE);
}

bool export_otf2(const struct recording *recording, const char *folder) {
    char *anchor = memory_format("%s/" ARCHIVE_NAME FILES_ANCHOR_SUFFIX, folder);
    bool allowed = is_free(anchor);
    if (allowed) {
        library_catch_errors(give_up, anchor);
        write_archive(recording, folder);
        library_catch_errors(NULL, NULL);
        puts(anchor);
    }
    free(anchor);
    return allowed;
}
