/* Files, folders and links under --path.sysfs, for jobs.
 *
 * A path here is one in the bundle, "sys/class/infiniband", and never leads out of that tree. */
#ifndef BUNDLE_FILES_H
#define BUNDLE_FILES_H

#include <limits.h>

#include "bundle/worker.h"

#define FILES_ROOT "sys"
#define FILES_DEVICES FILES_ROOT "/class/infiniband"

/* These come back by value, so that they need no freeing. */
struct path {
    char text[PATH_MAX];
};

struct line {
    char text[256];
};

/* Empty if it is too long. */
struct path files_path(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same place without links in its path. Those on the way are added to the bundle. Empty if one
 * leads out of the tree, or in a circle. */
struct path files_resolve(struct worker *worker, const char *path);

/* Whether a name in a resolved folder is a link, which is then added. */
bool files_copy_link(struct worker *worker, const char *path);

/* The names in a folder, in order, as a JSON array; NULL if it is none. */
json_t *files_list(struct worker *worker, const char *path);

/* Adds the file at a resolved path, unless the bundle has it. One that cannot be read is added
 * empty, since the collector also learns from which files there are. */
void files_copy(struct worker *worker, const char *path);

/* The first line of a file as the bundle has it, or as it is now. Empty if that is unknown. */
struct line files_copied(struct worker *worker, const char *folder, const char *name);
struct line files_read(struct worker *worker, const char *folder, const char *name);

/* Whether the kernel's own device of this name is the one in the tree. */
bool files_is_live(struct worker *worker, const char *name);

#endif
