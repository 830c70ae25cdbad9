/* Files and folders in sysfs, kept open within a budget.
 *
 * Everything goes through open() with a whole path, as that is what ibsim's shim redirects. */
#include "plugins/hca/sysfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/text.h"
#include "plugins/hca/parse.h"

/* Left for the host, for the readers' sockets and for files that are opened for one read. */
enum { RESERVED_DESCRIPTORS = 128, MOST_DESCRIPTORS = 65536 };

static atomic_long budget, kept;

void sysfs_budget_setup(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    struct rlimit raised = {limit.rlim_max < MOST_DESCRIPTORS ? limit.rlim_max : MOST_DESCRIPTORS,
                            limit.rlim_max};
    if (limit.rlim_cur >= raised.rlim_cur || setrlimit(RLIMIT_NOFILE, &raised) == 0)
        limit = raised;
    budget = (long)limit.rlim_cur - RESERVED_DESCRIPTORS;
}

static bool take(long most) {
    if (kept++ < most)
        return true;
    kept--;
    return false;
}

static bool take_for_file(void) {
    return take(budget - budget / 4);
}

bool sysfs_budget_take(void) {
    return take(budget);
}

void sysfs_budget_return(void) {
    kept--;
}

static int open_folder(const char *path) {
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

int sysfs_list(const char *path, void (*visit)(const char *name, uint64_t inode, void *data),
               void *data) {
    int descriptor = open_folder(path);
    if (descriptor < 0)
        return errno;
    _Alignas(struct dirent64) char entries[4096];
    ssize_t length = 0;
    while ((length = getdents64(descriptor, entries, sizeof entries)) > 0) {
        for (ssize_t at = 0; at < length;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                visit(entry->d_name, entry->d_ino, data);
            at += entry->d_reclen;
        }
    }
    int error = length < 0 ? errno : 0;
    close(descriptor);
    return error;
}

static void add_to_listing(const char *name, uint64_t inode, void *listing) {
    *(uint64_t *)listing += (inode << 32) + text_hash(name, strlen(name));
}

static uint64_t listing(const struct folder *folder) {
    uint64_t sum = 0;
    sysfs_list(folder->path, add_to_listing, &sum);
    return sum;
}

/* In sysfs a folder's link count follows its subfolders. In a copy, its time follows everything. */
static uint64_t stamp(const struct folder *folder) {
    struct stat status;
    if (folder->descriptor >= 0 ? fstat(folder->descriptor, &status) : stat(folder->path, &status))
        return 0;
    uint64_t time = (uint64_t)status.st_mtim.tv_sec << 30 | (uint64_t)status.st_mtim.tv_nsec;
    return time + status.st_nlink;
}

struct folder *folder_new(struct folder **list, const char *parent, const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", parent, name);
    int descriptor = open_folder(path);
    if (descriptor < 0)
        return NULL;
    if (!take_for_file()) {
        close(descriptor);
        descriptor = -1;
    }
    struct folder *folder = memory_new(1, sizeof *folder);
    *folder = (struct folder){.path = memory_text(path), .descriptor = descriptor, .next = *list};
    folder->stamp = stamp(folder);
    folder->listing = listing(folder);
    return *list = folder;
}

bool sysfs_exists(const char *folder, const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    int descriptor = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    return descriptor >= 0 && close(descriptor) == 0;
}

bool folder_has(const struct folder *folder, const char *name) {
    return folder && sysfs_exists(folder->path, name);
}

bool folders_changed(const struct folder *list, bool thorough) {
    for (const struct folder *folder = list; folder; folder = folder->next)
        if (stamp(folder) != folder->stamp || (thorough && listing(folder) != folder->listing))
            return true;
    return false;
}

void folders_free(struct folder *list) {
    while (list) {
        struct folder *folder = list;
        list = folder->next;
        if (folder->descriptor >= 0) {
            close(folder->descriptor);
            sysfs_budget_return();
        }
        free(folder->path);
        free(folder);
    }
}

static int read_text(int descriptor, char *text, size_t size) {
    ssize_t length = descriptor < 0 ? -1 : pread(descriptor, text, size - 1, 0);
    text[length < 0 ? 0 : length] = '\0';
    parse_trim(text);
    return length < 0 ? errno : 0;
}

int sysfs_read(char *text, size_t size, const char *path_format, ...) {
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, path_format);
    vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    int error = read_text(descriptor, text, size);
    if (descriptor >= 0)
        close(descriptor);
    return error;
}

static int open_file(const struct file *file) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", file->folder->path, file->name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

int file_read(struct file *file, char *text, size_t size) {
    if (!file->folder) {
        *text = '\0';
        return ENOENT;
    }
    if (!file->open) {
        if (!take_for_file())
            return sysfs_read(text, size, "%s/%s", file->folder->path, file->name);
        file->descriptor = open_file(file);
        file->open = true;
    }
    int error = read_text(file->descriptor, text, size);
    if (error) /* a deleted device's file fails for good, even if the device returns */
        file_close(file);
    return error;
}

void file_close(struct file *file) {
    if (!file->open)
        return;
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->open = false;
    sysfs_budget_return();
}

void sysfs_link_name(char *text, size_t size, const char *folder, const char *name) {
    char path[PATH_MAX], target[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    ssize_t length = readlink(path, target, sizeof target - 1);
    target[length < 0 ? 0 : length] = '\0';
    snprintf(text, size, "%s", basename(target));
}

bool sysfs_is_live(const char *path, const char *name) {
    char ours[32], kernels[32];
    return sysfs_read(kernels, sizeof kernels, "/sys/class/infiniband/%s/node_guid", name) == 0 &&
           sysfs_read(ours, sizeof ours, "%s/node_guid", path) == 0 && strcmp(ours, kernels) == 0;
}

bool sysfs_function_is_live(const char *path, const char *address) {
    char own[PATH_MAX];
    struct stat ours, kernels;
    snprintf(own, sizeof own, "/sys/bus/pci/devices/%s", address);
    return stat(path, &ours) == 0 && stat(own, &kernels) == 0 && ours.st_ino == kernels.st_ino;
}
