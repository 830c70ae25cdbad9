/* Opens an OTF2 archive, having checked that all of it is there. */
#ifndef TRACE_ARCHIVE_H
#define TRACE_ARCHIVE_H

#include "trace/contents.h"
#include "trace/files.h"

enum { ARCHIVE_SUFFIX_SIZE = 32 };

/* Called between steps of the work, with the share of the events that has been read. */
typedef void archive_progress(double share);

struct archive {
    const char *anchor;
    archive_progress *progress;
    OTF2_Reader *reader;
    struct definitions definitions;
    struct contents contents;

    struct files_facts anchor_facts;
    struct files_facts *event_files; /* for each thread */
    uint64_t events;                 /* in all of them */
    uint64_t undeclared_events;      /* of threads that declare far fewer than they hold */
    bool local_definitions;

    /* The file that has been there longest. While a run is copied over another, which can have the
     * same ids and counts, this one is yet to be replaced. */
    char oldest[ARCHIVE_SUFFIX_SIZE];
    struct files_facts oldest_facts;

    char *problem;                    /* why it was refused */
    char blamed[ARCHIVE_SUFFIX_SIZE]; /* the file at fault, for files_beside() */
};

/* Close it whatever this returns. */
bool archive_open(struct archive *archive, const char *anchor, archive_progress *progress);
void archive_close(struct archive *archive);

/* Sets the problem, a sentence that begins with one of the thread's files. Returns false. */
bool archive_refuse(struct archive *archive, const struct contents_thread *thread,
                    enum files_kind kind, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Refuses an archive that was written to since it was opened. */
bool archive_unchanged(struct archive *archive);

#endif
