/* --state.directory: the folders in it, and the boot that what is saved there belongs to. */
#include "daemon/state_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/log.h"
#include "common/memory.h"
#include "daemon/privileges.h"

/* Opens it even if it cannot be made, so that errno is the reason why it is not there. */
static int make_folder(int parent, const char *path, mode_t mode, int flags) {
    int refusal = mkdirat(parent, path, mode) == 0 ? 0 : errno;
    int folder = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags);
    if (folder < 0 && errno == ENOENT && refusal && refusal != EEXIST)
        errno = refusal;
    return folder;
}

static bool read_boot_id(struct state_directory *directory, const char *procfs) {
    char *path = memory_format("%s/sys/kernel/random/boot_id", procfs);
    FILE *file = fopen(path, "re");
    free(path);
    bool known = file && fgets(directory->boot_id, sizeof directory->boot_id, file);
    directory->boot_id[strcspn(directory->boot_id, "\n")] = '\0';
    if (file)
        fclose(file);
    return known;
}

/* Returns 0, or the errno of the first that could not be had. */
static int open_folders(struct state_directory *directory, const char *path) {
    int parent = make_folder(AT_FDCWD, path, 0755, 0);
    if (parent < 0)
        return errno;
    directory->totals = make_folder(parent, "totals", 0700, O_NOFOLLOW);
    int error = directory->totals < 0 ? errno : 0;
    if (!error) {
        directory->journal = make_folder(parent, "journal", 0700, O_NOFOLLOW);
        error = directory->journal < 0 ? errno : 0;
    }
    close(parent);
    return error;
}

bool state_directory_open(struct state_directory *directory, const struct flags *flags) {
    *directory = (struct state_directory){.totals = -1, .journal = -1};
    const char *path = flags_text(flags, "state.directory", 0);
    if (!path || !*path)
        return true;
    /* --path.procfs may be a copy of a few processes. */
    if (!read_boot_id(directory, flags_text(flags, "path.procfs", 0)) &&
        !read_boot_id(directory, "/proc")) {
        log_warn("nothing is kept across a restart: /proc/sys/kernel/random/boot_id: %m");
        return true;
    }
    int error = open_folders(directory, path);
    if (error == ENOENT || error == ENOTDIR || error == ELOOP || error == ENAMETOOLONG) {
        log_error("--state.directory=%s: %s", path, strerror(error));
        return false;
    }
    if (directory->totals >= 0 && flock(directory->totals, LOCK_EX | LOCK_NB) != 0 &&
        errno == EWOULDBLOCK) {
        log_error("--state.directory=%s: another hca-exporter is using it", path);
        return false;
    }
    if (error)
        log_error("--state.directory=%s: %s; the node is watched all the same, but a restart would "
                  "lose %sthe conditions and the journal. Mend the disk, then restart",
                  path, strerror(error), directory->totals < 0 ? "the totals, " : "");
    const char *user = flags_text(flags, "user", 0);
    return privileges_give(directory->totals, "", user) &&
           privileges_give(directory->journal, "", user);
}
