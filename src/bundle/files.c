/* Files, folders and links under --path.sysfs.
 *
 * Files are found by open() and scandir() with a whole path, which ibsim's shim redirects. */
#include "bundle/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mad/counters.h"

enum { MOST_LINKS = 40, MOST_BYTES = 65536 };

struct path files_path(const char *format, ...) {
    struct path path;
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(path.text, sizeof path.text, format, arguments) >= PATH_MAX)
        *path.text = '\0';
    va_end(arguments);
    return path;
}

static struct path on_disk(const struct worker *worker, const char *path) {
    return *path ? files_path("%s%s", worker->sysfs, path + strlen(FILES_ROOT)) : (struct path){0};
}

/* Each link goes straight to its end by a relative path, so that the tree can lie anywhere. */
static void add_link(struct worker *worker, const char *link, const char *target) {
    size_t shared = 0;
    for (size_t i = 0; link[i] && link[i] == target[i]; i++)
        shared = link[i] == '/' ? i + 1 : shared;
    struct path text = files_path("%s", target + shared);
    for (const char *slash = link + shared; (slash = strchr(slash, '/')); slash++)
        text = files_path("../%s", text.text);
    if (*text.text)
        worker_add(worker, link, (struct entry){ENTRY_LINK, text.text, strlen(text.text)});
}

static bool descend(struct worker *worker, struct path *at, char *steps, unsigned *links);

/* NOLINTNEXTLINE(misc-no-recursion): MOST_LINKS bounds it */
static bool step_into(struct worker *worker, struct path *at, const char *name, unsigned *links) {
    struct path next = files_path("%s/%s", at->text, name), target = {0};
    if (readlink(on_disk(worker, next.text).text, target.text, PATH_MAX - 1) < 0) {
        *at = next;
        return *next.text;
    }
    size_t root = *target.text == '/' ? strlen(worker->sysfs) : 0;
    bool inside =
        strncmp(target.text, worker->sysfs, root) == 0 && (!root || target.text[root] == '/');
    if (*target.text == '/')
        *at = files_path(FILES_ROOT);
    if (!inside || ++*links > MOST_LINKS || !descend(worker, at, target.text + root, links)) {
        worker_add_problem(worker, next.text, "the link leads out of the tree, or in a circle");
        return false;
    }
    if (!json_object_get(worker->contents->entries, next.text))
        add_link(worker, next.text, at->text);
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool descend(struct worker *worker, struct path *at, char *steps, unsigned *links) {
    for (const char *name; (name = strsep(&steps, "/"));) {
        char *slash = strrchr(at->text, '/');
        if (strcmp(name, "..") == 0) {
            if (!slash)
                return false;
            *slash = '\0';
        } else if (*name && strcmp(name, ".") != 0 && !step_into(worker, at, name, links)) {
            return false;
        }
    }
    return true;
}

struct path files_resolve(struct worker *worker, const char *path) {
    struct path at = files_path(FILES_ROOT), steps = files_path("%s", path);
    unsigned links = 0;
    bool found = *path && descend(worker, &at, steps.text + strlen(FILES_ROOT), &links);
    return found ? at : (struct path){0};
}

bool files_copy_link(struct worker *worker, const char *path) {
    char first = 0;
    if (readlink(on_disk(worker, path).text, &first, 1) < 0)
        return false;
    files_resolve(worker, path);
    return true;
}

json_t *files_list(struct worker *worker, const char *path) {
    struct dirent **found = NULL;
    if (!worker_begin(worker, path))
        return NULL;
    int count = scandir(on_disk(worker, path).text, &found, NULL, versionsort);
    if (count < 0 && errno != ENOTDIR && errno != ENOENT)
        worker_add_problem(worker, path, strerror(errno));
    json_t *names = count < 0 ? NULL : json_array();
    for (int i = 0; i < count; i++) {
        if (strcmp(found[i]->d_name, ".") != 0 && strcmp(found[i]->d_name, "..") != 0)
            json_array_append_new(names, json_string_nocheck(found[i]->d_name));
        free(found[i]);
    }
    free(found);
    return names;
}

/* Returns the length, or minus an errno. */
static ssize_t read_once(const char *path, char *bytes, size_t size) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? -1 : read(file, bytes, size);
    length = length < 0 ? -errno : length;
    if (file >= 0)
        close(file);
    return length;
}

/* The files of counters/ are two firmware commands. Where one is refused, each try of one of its
 * files writes to the kernel's log. This names the file's group, or else the file. */
static struct path group_of(const char *path) {
    static const char *const ERRORS[] = {MAD_ERRORS(MAD_ERROR_FILE) "port_xmit_wait"};
    if (fnmatch("*/counters/*", path, 0) != 0)
        return files_path("%s", path);
    const char *name = strrchr(path, '/'), *group = "traffic";
    for (size_t i = 0; i < sizeof ERRORS / sizeof *ERRORS; i++)
        group = strcmp(name + 1, ERRORS[i]) == 0 ? "errors" : group;
    return files_path("%.*s (%s)", (int)(name - path), path, group);
}

/* That is how the kernel says that a GID is not in use, or that an interface lacks something. */
static bool is_no_fault(const char *path, ssize_t error) {
    return error == ENOENT || ((error == EINVAL || error == EOPNOTSUPP || error == ENODATA) &&
                               (strstr(path, "/gid_attrs/") || strstr(path, "/net/")));
}

static ssize_t read_guarded(struct worker *worker, const char *path, char *bytes, size_t size) {
    struct path group = group_of(path);
    if (json_object_get(worker->contents->problems, group.text) || !worker_begin(worker, path))
        return 0;
    ssize_t length = read_once(on_disk(worker, path).text, bytes, size);
    if (length < 0 && !is_no_fault(path, -length))
        worker_add_problem(worker, length == -EINVAL ? group.text : path, strerror((int)-length));
    return length;
}

void files_copy(struct worker *worker, const char *path) {
    static char bytes[MOST_BYTES + 1];
    if (json_object_get(worker->contents->entries, path))
        return;
    ssize_t length = read_guarded(worker, path, bytes, sizeof bytes);
    if (length > MOST_BYTES)
        worker_add_problem(worker, path, "it is larger than the limit of 64 KiB");
    size_t size = length < 0 || length > MOST_BYTES ? 0 : (size_t)length;
    if (length != -ENOENT)
        worker_add(worker, path, (struct entry){ENTRY_FILE, bytes, size});
}

static struct line first_line(const char *text) {
    struct line line;
    snprintf(line.text, sizeof line.text, "%.*s", (int)strcspn(text, "\r\n"), text);
    return line;
}

struct line files_copied(struct worker *worker, const char *folder, const char *name) {
    struct path path = files_resolve(worker, files_path("%s/%s", folder, name).text);
    if (*path.text)
        files_copy(worker, path.text);
    return first_line(contents_entry(json_object_get(worker->contents->entries, path.text)).data);
}

struct line files_read(struct worker *worker, const char *folder, const char *name) {
    struct line line = {0};
    read_guarded(worker, files_path("%s/%s", folder, name).text, line.text, sizeof line.text - 1);
    return first_line(line.text);
}

bool files_is_live(struct worker *worker, const char *name) {
    struct path device = files_path(FILES_DEVICES "/%s", name);
    struct line ours = files_copied(worker, device.text, "node_guid"), kernels = {0};
    read_once(files_path("/%s/node_guid", device.text).text, kernels.text, sizeof kernels.text - 1);
    return *ours.text && strcmp(ours.text, first_line(kernels.text).text) == 0;
}
