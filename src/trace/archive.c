/* Opens an OTF2 archive. Every file is checked before any event is read, so that a fault in the
 * last rank's is reported at once. */
#include "trace/archive.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "trace/library.h"

/* Arcane leaves the flushes of its buffer, one in millions of events, out of its counts. */
enum { FEW_EVENTS = 16, FEW_IN = 1000 };

/* Without a thread, the archive's own anchor or definitions. */
static char *suffix_of(char suffix[ARCHIVE_SUFFIX_SIZE], const struct contents_thread *thread,
                       enum files_kind kind) {
    static const char *const ENDINGS[] = {[FILES_ANCHOR] = FILES_ANCHOR_SUFFIX,
                                          [FILES_DEFINITIONS] = ".def",
                                          [FILES_EVENTS] = ".evt"};
    if (thread)
        snprintf(suffix, ARCHIVE_SUFFIX_SIZE, "/%" PRIu64 "%s", thread->location->id,
                 ENDINGS[kind]);
    else
        snprintf(suffix, ARCHIVE_SUFFIX_SIZE, "%s", ENDINGS[kind]);
    return suffix;
}

static char *path_of(const struct archive *archive, const struct contents_thread *thread,
                     enum files_kind kind) {
    char suffix[ARCHIVE_SUFFIX_SIZE];
    return kind == FILES_ANCHOR ? memory_text(archive->anchor)
                                : files_beside(archive->anchor, suffix_of(suffix, thread, kind));
}

bool archive_refuse(struct archive *archive, const struct contents_thread *thread,
                    enum files_kind kind, const char *format, ...) {
    char reason[768];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);

    char rank[32] = "";
    if (thread && thread->rank != CONTENTS_NONE)
        snprintf(rank, sizeof rank, " (rank %" PRIu32 ")", thread->rank);
    suffix_of(archive->blamed, thread, kind);
    char *name = kind == FILES_ANCHOR ? memory_text("the file")
                                      : files_beside(basename(archive->anchor), archive->blamed);
    archive->problem = memory_format("%s%s %s", name, rank, reason);
    free(name);
    return false;
}

static const char *check(struct archive *archive, const struct contents_thread *thread,
                         enum files_kind kind, struct files_facts *facts) {
    uint64_t event_chunk = 0;
    uint64_t definition_chunk = 0;
    if (archive->reader)
        OTF2_Reader_GetChunkSize(archive->reader, &event_chunk, &definition_chunk);
    char *path = path_of(archive, thread, kind);
    const char *problem =
        files_check(path, kind, kind == FILES_EVENTS ? event_chunk : definition_chunk, facts);
    free(path);
    if (!problem && (!archive->oldest[0] || facts->arrived < archive->oldest_facts.arrived)) {
        suffix_of(archive->oldest, thread, kind);
        archive->oldest_facts = *facts;
    }
    return problem;
}

static bool sound_chunk_size(uint64_t size) {
    return size >= OTF2_CHUNK_SIZE_MIN && size <= OTF2_CHUNK_SIZE_MAX;
}

static const char *open_anchor(struct archive *archive) {
    const char *problem = check(archive, NULL, FILES_ANCHOR, &archive->anchor_facts);
    if (problem)
        return problem;
    if (!files_is_anchor(archive->anchor))
        return "must have a name that ends in " FILES_ANCHOR_SUFFIX;
    archive->reader = OTF2_Reader_Open(archive->anchor);
    if (!archive->reader)
        return "is damaged, or of a kind that this libotf2 cannot read";

    OTF2_FileSubstrate substrate = OTF2_SUBSTRATE_UNDEFINED;
    OTF2_Compression compression = OTF2_COMPRESSION_UNDEFINED;
    uint64_t event_chunk = 0;
    uint64_t definition_chunk = 0;
    OTF2_Reader_GetFileSubstrate(archive->reader, &substrate);
    OTF2_Reader_GetCompression(archive->reader, &compression);
    OTF2_Reader_GetChunkSize(archive->reader, &event_chunk, &definition_chunk);
    if (substrate != OTF2_SUBSTRATE_POSIX || compression != OTF2_COMPRESSION_NONE)
        return "belongs to a SION or compressed archive; only plain files can be read";
    if (!sound_chunk_size(event_chunk) || !sound_chunk_size(definition_chunk) ||
        OTF2_Reader_SetSerialCollectiveCallbacks(archive->reader) != OTF2_SUCCESS)
        return "is damaged";
    return NULL;
}

static bool may_be_missing(const struct contents_thread *thread) {
    return thread->location->count == 0 && !thread->main;
}

/* With thousands of ranks, this finds nearly any cut long before the exact check gets to it. */
static bool glance_at_events(struct archive *archive) {
    for (size_t i = 0; i < archive->contents.thread_count; i++) {
        const struct contents_thread *thread = &archive->contents.threads[i];
        struct files_facts facts;
        char *path = path_of(archive, thread, FILES_EVENTS);
        const char *problem = files_check(path, FILES_EVENTS, FILES_GLANCE, &facts);
        free(path);
        if (problem)
            problem = check(archive, thread, FILES_EVENTS, &facts);
        if (problem && !(facts.missing && may_be_missing(thread)))
            return archive_refuse(archive, thread, FILES_EVENTS, "%s", problem);
        archive->progress(0);
    }
    return true;
}

/* Arcane declares a few events too few, and some converters declare none. None declares more. */
static bool check_events(struct archive *archive, size_t index) {
    const struct contents_thread *thread = &archive->contents.threads[index];
    struct files_facts *facts = &archive->event_files[index];
    uint64_t declared = thread->location->count;
    const char *problem = check(archive, thread, FILES_EVENTS, facts);
    if (problem && !(facts->missing && may_be_missing(thread)))
        return archive_refuse(archive, thread, FILES_EVENTS, "%s", problem);
    if (facts->events < declared)
        return archive_refuse(archive, thread, FILES_EVENTS,
                              "holds %" PRIu64 " events of %" PRIu64
                              ": it is damaged, or belongs to another run",
                              facts->events, declared);
    if (declared && facts->events - declared > FEW_EVENTS + declared / FEW_IN)
        archive->undeclared_events += facts->events - declared;
    archive->events += facts->events;
    return true;
}

static bool written_by_score_p(const struct archive *archive) {
    char *creator = NULL;
    OTF2_Reader_GetCreator(archive->reader, &creator);
    bool found = creator && strstr(creator, "Score-P");
    free(creator);
    return found;
}

/* These files map a rank's ids to the archive's. Without one, libotf2 silently delivers the wrong
 * regions. Arcane writes none at all, and needs none. */
static bool check_local_definitions(struct archive *archive) {
    const struct contents_thread *without = NULL;
    for (size_t i = 0; i < archive->contents.thread_count; i++) {
        const struct contents_thread *thread = &archive->contents.threads[i];
        struct files_facts facts;
        if (archive->event_files[i].events == 0)
            continue;
        const char *problem = check(archive, thread, FILES_DEFINITIONS, &facts);
        if (problem && !facts.missing)
            return archive_refuse(archive, thread, FILES_DEFINITIONS, "%s", problem);
        if (facts.missing && !without)
            without = thread;
        archive->local_definitions |= !facts.missing;
        archive->progress(0);
    }
    if (without && (archive->local_definitions || written_by_score_p(archive)))
        return archive_refuse(archive, without, FILES_DEFINITIONS, "is missing");
    return true;
}

bool archive_open(struct archive *archive, const char *anchor, archive_progress *progress) {
    *archive = (struct archive){.anchor = anchor, .progress = progress};
    library_catch_errors(NULL, NULL);
    const char *problem = open_anchor(archive);
    if (problem)
        return archive_refuse(archive, NULL, FILES_ANCHOR, "%s", problem);

    struct files_facts facts;
    problem = check(archive, NULL, FILES_DEFINITIONS, &facts);
    if (!problem)
        problem = definitions_read(&archive->definitions, archive->reader);
    if (problem)
        return archive_refuse(archive, NULL, FILES_DEFINITIONS, "%s", problem);

    contents_build(&archive->contents, &archive->definitions);
    if (!glance_at_events(archive))
        return false;
    archive->event_files = memory_new(archive->contents.thread_count, sizeof facts);
    for (size_t i = 0; i < archive->contents.thread_count; i++) {
        if (!check_events(archive, i))
            return false;
        progress(0);
    }
    return check_local_definitions(archive);
}

static bool unchanged(struct archive *archive, const struct contents_thread *thread,
                      enum files_kind kind, uint64_t stamp) {
    char *path = path_of(archive, thread, kind);
    bool same = files_stamp(path) == stamp;
    free(path);
    archive->progress(1);
    return same || archive_refuse(archive, thread, kind, "changed while it was read");
}

bool archive_unchanged(struct archive *archive) {
    for (size_t i = 0; i < archive->contents.thread_count; i++)
        if (!unchanged(archive, &archive->contents.threads[i], FILES_EVENTS,
                       archive->event_files[i].stamp))
            return false;
    return unchanged(archive, NULL, FILES_ANCHOR, archive->anchor_facts.stamp);
}

void archive_close(struct archive *archive) {
    if (archive->reader)
        OTF2_Reader_Close(archive->reader);
    contents_free(&archive->contents);
    definitions_free(&archive->definitions);
    free(archive->event_files);
    free(archive->problem);
}
