/* Finds the archives under the watched folder. One is read again when its anchor changes, or the
 * one other file that its last reading named: the file at fault, or else the oldest. So a copy in
 * progress is followed to its end with two stat() calls a scan, however many ranks it has. */
#include "plugins/otf2/folder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"
#include "trace/files.h"

/* The fault may lie in another file than the one blamed, or in the file system. */
#define FIRST_RETRY (60 * PLUGIN_SECOND)

enum { DEEPEST_FOLDER = 6, MOST_ENTRIES = 1000000, MOST_ARCHIVES = 20000, MOST_DOUBLINGS = 10 };

static void replace(char **text, char *replacement) {
    free(*text);
    *text = replacement;
}

static void note_trouble(struct folder *folder, const char *path, const char *reason) {
    if (!folder->trouble)
        folder->trouble = memory_format("cannot look for archives in %s: %s", path, reason);
}

static bool has_changed(const struct folder_archive *archive) {
    return files_stamp(archive->path) != archive->anchor_stamp ||
           (archive->watched && files_stamp(archive->watched) != archive->watched_stamp);
}

static struct folder_archive *find_or_add(struct folder *folder, const char *path) {
    size_t low = 0;
    for (size_t high = folder->count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = strcmp(folder->archives[middle]->path, path);
        if (order == 0)
            return folder->archives[middle];
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (folder->count == MOST_ARCHIVES)
        return NULL;
    folder->archives =
        memory_grow(folder->archives, &folder->capacity, folder->count + 1, sizeof(void *));
    struct folder_archive **slot = &folder->archives[low];
    memmove(slot + 1, slot, (folder->count++ - low) * sizeof(void *));
    *slot = memory_new(1, sizeof **slot);
    (*slot)->path = memory_text(path);
    return *slot;
}

static void see_anchor(struct folder *folder, const FTSENT *entry) {
    struct folder_archive *archive = find_or_add(folder, entry->fts_path);
    if (!archive) {
        note_trouble(folder, folder->path, "it holds more than 20000; remove old ones");
        return;
    }
    archive->scan = folder->scan;
    archive->modified = entry->fts_statp->st_mtime;
    if (archive->state == STATE_READING)
        return;
    if (has_changed(archive) ||
        (archive->state == STATE_REFUSED && folder->host->now() >= archive->retry))
        archive->state = STATE_WAITING;
}

/* An archive's own folder has two files for each rank, and no other archive. */
static bool is_worth_entering(const FTSENT *entry) {
    if (entry->fts_level == FTS_ROOTLEVEL)
        return true;
    if (entry->fts_level > DEEPEST_FOLDER)
        return false;
    char *first_events = memory_format("%s/0.evt", entry->fts_path);
    bool holds_events = access(first_events, F_OK) == 0;
    free(first_events);
    return !holds_events;
}

/* Hidden names are left alone: they are snapshots, or what rsync has not finished. */
static void visit(struct folder *folder, FTSENT *entry) {
    bool root = entry->fts_level == FTS_ROOTLEVEL;
    if (!root && entry->fts_name[0] == '.') {
        fts_set(folder->walk, entry, FTS_SKIP);
    } else if (entry->fts_info == FTS_D) {
        if (!is_worth_entering(entry))
            fts_set(folder->walk, entry, FTS_SKIP);
    } else if (entry->fts_info == FTS_DP) {
        folder->readable |= root;
    } else if (root || entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR) {
        note_trouble(folder, entry->fts_path,
                     strerror(entry->fts_errno ? entry->fts_errno : ENOTDIR));
    } else if (entry->fts_info == FTS_F && files_is_anchor(entry->fts_name)) {
        see_anchor(folder, entry);
    }
}

static void free_archive(struct folder_archive *archive) {
    free(archive->path);
    free(archive->problem);
    free(archive->watched);
    free(archive);
}

static void forget_the_unseen(struct folder *folder) {
    size_t kept = 0;
    for (size_t i = 0; i < folder->count; i++) {
        struct folder_archive *archive = folder->archives[i];
        if (archive->scan == folder->scan || archive->state == STATE_READING)
            folder->archives[kept++] = archive;
        else
            free_archive(archive);
    }
    folder->count = kept;
}

static void end_scan(struct folder *folder) {
    fts_close(folder->walk);
    folder->walk = NULL;
    /* A file system that is away for a while must not have everything read again. */
    if (folder->readable)
        forget_the_unseen(folder);
    const char *before = folder->reported_trouble;
    if (folder->trouble && (!before || strcmp(before, folder->trouble) != 0))
        folder->host->log(PLUGIN_WARN, "%s", folder->trouble);
    else if (!folder->trouble && before)
        folder->host->log(PLUGIN_INFO, "all of %s can be searched again", folder->path);
    replace(&folder->reported_trouble, folder->trouble);
    folder->trouble = NULL;
}

bool folder_scan(struct folder *folder, uint64_t deadline) {
    if (!folder->walk) {
        char *roots[] = {folder->path, NULL};
        folder->walk = memory_check(fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, NULL));
        folder->scan++;
        folder->entries = 0;
        folder->readable = false;
    }
    for (FTSENT *entry = NULL; (entry = fts_read(folder->walk));) {
        visit(folder, entry);
        if (++folder->entries == MOST_ENTRIES) {
            note_trouble(folder, folder->path, "it holds over a million files; name a smaller one");
            break;
        }
        if (folder->host->now() >= deadline)
            return false;
    }
    end_scan(folder);
    return true;
}

struct folder_archive *folder_take(struct folder *folder) {
    struct folder_archive *newest = NULL;
    for (size_t i = 0; i < folder->count; i++) {
        struct folder_archive *archive = folder->archives[i];
        if (archive->state == STATE_WAITING && (!newest || archive->modified >= newest->modified))
            newest = archive;
    }
    if (newest) {
        newest->state = STATE_READING;
        newest->anchor_stamp = files_stamp(newest->path);
        newest->watched_stamp = newest->watched ? files_stamp(newest->watched) : 0;
    }
    return newest;
}

void folder_mark_read(struct folder_archive *archive, const char *suffix, uint64_t stamp) {
    archive->state = STATE_READ;
    replace(&archive->problem, NULL);
    replace(&archive->watched, files_beside(archive->path, suffix));
    archive->watched_stamp = stamp;
}

/* The stamp is from before the read. If another file is blamed now, the next scan finds that it
 * differs and reads again, so a file that was completed meanwhile is not missed. */
void folder_mark_refused(struct folder *folder, struct folder_archive *archive, const char *problem,
                         const char *suffix) {
    if (!archive->problem || strcmp(archive->problem, problem) != 0) {
        folder->host->log(PLUGIN_WARN, "%s: %s", archive->path, problem);
        archive->doublings = 0;
    } else if (archive->doublings < MOST_DOUBLINGS) {
        archive->doublings++;
    }
    archive->state = STATE_REFUSED;
    archive->retry = folder->host->now() + (FIRST_RETRY << archive->doublings);
    replace(&archive->problem, memory_text(problem));
    replace(&archive->watched, suffix ? files_beside(archive->path, suffix) : NULL);
}

const char *folder_name(const struct folder *folder, const struct folder_archive *archive) {
    const char *name = archive->path + strlen(folder->path);
    return name + strspn(name, "/");
}

void folder_free(struct folder *folder) {
    if (folder->walk)
        fts_close(folder->walk);
    for (size_t i = 0; i < folder->count; i++)
        free_archive(folder->archives[i]);
    free(folder->archives);
    free(folder->path);
    free(folder->trouble);
    free(folder->reported_trouble);
}
