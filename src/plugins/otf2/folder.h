/* The archives under the watched folder, and which of them are due to be read. */
#ifndef OTF2_PLUGIN_FOLDER_H
#define OTF2_PLUGIN_FOLDER_H

#include <fts.h>
#include <time.h>

#include "plugin.h"

enum folder_state { STATE_WAITING, STATE_READING, STATE_READ, STATE_REFUSED, STATE_COUNT };

struct folder_archive {
    char *path;
    enum folder_state state;
    time_t modified;
    uint64_t scan; /* the last that saw it */

    char *watched; /* the path of one more of its files, or NULL */
    uint64_t anchor_stamp, watched_stamp;

    char *problem;      /* why it was refused, until it is read */
    uint64_t retry;     /* when to try again even if nothing has changed */
    unsigned doublings; /* of the wait for that */
};

struct folder {
    const struct plugin_host *host;
    char *path;
    struct folder_archive **archives; /* by path */
    size_t count, capacity;

    FTS *walk; /* while a scan is under way */
    uint64_t scan;
    size_t entries;
    bool readable;
    char *trouble, *reported_trouble; /* this scan's first, and the previous one's */
};

/* Begins a scan or goes on with one. Returns true if it ended before the deadline. */
bool folder_scan(struct folder *folder, uint64_t deadline);

/* Marks the newest waiting archive as being read, and returns it. It then stays valid until it is
 * handed back as read or refused. */
struct folder_archive *folder_take(struct folder *folder);
/* `suffix` names the file to watch beside the anchor. A refusal may have none. */
void folder_mark_read(struct folder_archive *archive, const char *suffix, uint64_t stamp);
void folder_mark_refused(struct folder *folder, struct folder_archive *archive, const char *problem,
                         const char *suffix);

/* The archive's path within the folder. */
const char *folder_name(const struct folder *folder, const struct folder_archive *archive);
void folder_free(struct folder *folder);

#endif
