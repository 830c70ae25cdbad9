/* What a bundle holds, in memory, and its way into an archive. */
#include "bundle/contents.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "common/buffer.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/text.h"

#define TOP_FOLDER "hca-bundle"

struct contents contents_new(void) {
    return (struct contents){memory_check(json_object()), memory_check(json_object())};
}

void contents_free(struct contents *contents) {
    json_decref(contents->entries);
    json_decref(contents->problems);
}

/* An entry is kept as its kind, in one byte, and then its data. */
void contents_add(struct contents *contents, const char *path, struct entry entry) {
    struct buffer value = {0};
    char kind = (char)entry.kind;
    buffer_append(&value, &kind, 1);
    buffer_append(&value, entry.data, entry.size);
    json_object_set_new_nocheck(contents->entries, path,
                                memory_check(json_stringn_nocheck(value.data, value.length)));
    buffer_free(&value);
}

struct entry contents_entry(const json_t *value) {
    const char *bytes = json_string_value(value);
    if (!bytes)
        return (struct entry){.data = ""};
    return (struct entry){(enum entry_kind)bytes[0], bytes + 1, json_string_length(value) - 1};
}

void contents_add_json(struct contents *contents, const char *path, json_t *value) {
    char *text = memory_check(json_dumps(value, JSON_INDENT(1) | JSON_REAL_PRECISION(15)));
    contents_add(contents, path, (struct entry){ENTRY_FILE, text, strlen(text)});
    free(text);
    json_decref(value);
}

void contents_add_problem(struct contents *contents, const char *what, const char *why) {
    json_object_set_new_nocheck(contents->problems, what, contents_printable(why));
}

json_t *contents_printable(const char *bytes) {
    char text[4096];
    text_printable(text, sizeof text, bytes);
    return memory_check(json_string(text));
}

static bool write_entry(struct archive *archive, const char *path, struct entry entry) {
    static const mode_t MODES[] = {[ENTRY_FILE] = AE_IFREG | 0644,
                                   [ENTRY_FOLDER] = AE_IFDIR | 0755,
                                   [ENTRY_LINK] = AE_IFLNK | 0777};
    struct archive_entry *header = memory_check(archive_entry_new());
    char *name = memory_format(TOP_FOLDER "/%s", path);
    size_t size = entry.kind == ENTRY_FILE ? entry.size : 0;
    archive_entry_copy_pathname(header, name);
    archive_entry_set_mode(header, MODES[entry.kind]);
    archive_entry_set_mtime(header, time(NULL), 0);
    archive_entry_set_size(header, (la_int64_t)size);
    if (entry.kind == ENTRY_LINK)
        archive_entry_copy_symlink(header, entry.data);
    bool written = archive_write_header(archive, header) == ARCHIVE_OK &&
                   archive_write_data(archive, entry.data, size) == (la_ssize_t)size;
    archive_entry_free(header);
    free(name);
    return written;
}

/* GNU's format takes a name of any length as bytes, whatever the locale. */
static bool write_archive(const struct contents *contents, struct archive *archive, int file) {
    bool written = archive_write_set_format_gnutar(archive) == ARCHIVE_OK &&
                   archive_write_add_filter_gzip(archive) == ARCHIVE_OK &&
                   archive_write_open_fd(archive, file) == ARCHIVE_OK;
    const char *path = NULL;
    json_t *value = NULL;
    json_object_foreach(contents->entries, path, value) {
        written = written && write_entry(archive, path, contents_entry(value));
    }
    return written && archive_write_close(archive) == ARCHIVE_OK;
}

bool contents_write(const struct contents *contents, const char *path) {
    char *draft = memory_format("%s.XXXXXX", path);
    struct archive *archive = memory_check(archive_write_new());
    int file = mkstemp(draft);
    bool written = file >= 0 && write_archive(contents, archive, file) && fsync(file) == 0 &&
                   rename(draft, path) == 0;
    if (!written && archive_errno(archive) > 0)
        log_error("cannot write %s: %s", path, strerror(archive_errno(archive)));
    else if (!written)
        log_error("cannot write %s: %m", path);
    archive_write_free(archive);
    if (file >= 0 && !written)
        unlink(draft);
    if (file >= 0)
        close(file);
    free(draft);
    return written;
}
