/* Keeps one collector's totals in a file. The aim is that no restart serves a total a little below
 * one served before, which Prometheus would read as a reset and that many new errors. Between two
 * readings the hardware itself remembers, so the file is written at once only for what it does not.
 * The file matters within one boot only, so the page cache is as good as the disk: no fsync. */
#include "daemon/state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/log.h"
#include "common/memory.h"
#include "daemon/privileges.h"
#include "daemon/totals.h"

#define FOLDER "totals"
#define WRITE_INTERVAL (60 * PLUGIN_SECOND)
#define DORMANT_LIFE (600 * PLUGIN_SECOND)

enum { MAX_FILE = 1 << 30 };

static int make_folder(int parent, const char *path, mode_t mode, int flags) {
    if (mkdirat(parent, path, mode) != 0 && errno != EEXIST)
        return -1;
    return openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags);
}

bool state_open_folder(const char *directory, const char *user, int *folder) {
    *folder = -1;
    if (!directory || !*directory)
        return true;
    int parent = make_folder(AT_FDCWD, directory, 0755, 0);
    if (parent >= 0) {
        *folder = make_folder(parent, FOLDER, 0700, O_NOFOLLOW);
        close(parent);
    }
    if (*folder < 0)
        log_error("--state.directory=%s: %m", directory);
    else if (flock(*folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        log_error("--state.directory=%s: another hca-exporter is using it", directory);
    else
        return privileges_give(*folder, user);
    return false;
}

static const char *name_of(const struct state *state) {
    return store_catalogue(state->store)->plugin->name;
}

/* What cannot be read comes back short, and so as damaged. */
static bool read_file(int folder, const char *name, struct buffer *bytes) {
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0)
        return errno != ENOENT;
    struct stat status;
    if (fstat(file, &status) == 0 && status.st_size <= MAX_FILE) {
        size_t size = (size_t)status.st_size;
        ssize_t got = read(file, buffer_reserve(bytes, size), size);
        bytes->length = got > 0 ? (size_t)got : 0;
    }
    close(file);
    return true;
}

static bool read_boot_id(struct state *state) {
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    bool known = file && fgets(state->boot_id, sizeof state->boot_id, file);
    if (!known)
        log_warn("%s: totals are not kept: /proc/sys/kernel/random/boot_id: %m", name_of(state));
    state->boot_id[strcspn(state->boot_id, "\n")] = '\0';
    if (file)
        fclose(file);
    return known;
}

static void set_aside(const struct state *state, const char *reason) {
    char *aside = memory_format("%s.bad", name_of(state));
    renameat(state->folder, name_of(state), state->folder, aside);
    log_warn("the state file " FOLDER "/%s %s; it is set aside as %s, and totals start from the "
             "hardware's readings",
             name_of(state), reason, aside);
    free(aside);
}

void state_load(struct state *state, int folder, struct store *store, uint64_t now) {
    *state = (struct state){folder, store, .dormant_expire = now + DORMANT_LIFE};
    if (folder >= 0 && !read_boot_id(state))
        state->folder = -1;
    struct buffer bytes = {0};
    if (state->folder < 0 || !read_file(folder, name_of(state), &bytes))
        return;
    enum totals_outcome outcome =
        totals_read(store, buffer_text(&bytes), bytes.length, state->boot_id);
    if (outcome == TOTALS_OTHER_BOOT)
        log_debug("the state file " FOLDER "/%s is from another boot", name_of(state));
    else if (outcome != TOTALS_RESTORED)
        set_aside(state, outcome == TOTALS_DAMAGED ? "is damaged" : "is from a later release");
    buffer_free(&bytes);
}

/* Returns 0, or an errno. */
static int write_file(int folder, const char *name, const struct buffer *bytes) {
    int file = openat(folder, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (file < 0)
        return errno;
    ssize_t written = write(file, bytes->data, bytes->length);
    int error = written < 0 ? errno : (size_t)written < bytes->length ? ENOSPC : 0;
    return close(file) == 0 || error ? error : errno;
}

static void save(struct state *state, bool final) {
    struct buffer bytes = {0};
    totals_write(&bytes, state->store, state->boot_id, final);
    char *draft = memory_format("%s.new", name_of(state));
    int error = write_file(state->folder, draft, &bytes);
    if (!error && renameat(state->folder, draft, state->folder, name_of(state)) != 0)
        error = errno;
    if (error) { /* an outdated file is worse than none */
        unlinkat(state->folder, draft, 0);
        unlinkat(state->folder, name_of(state), 0);
    }
    if (error && !state->failing)
        log_error("cannot write the state file " FOLDER "/%s: %s; totals are served as before, but "
                  "a restart would reset them",
                  name_of(state), strerror(error));
    else if (!error && state->failing)
        log_info("the state file " FOLDER "/%s is being written again", name_of(state));
    state->failing = error != 0;
    free(draft);
    buffer_free(&bytes);
}

void state_update(struct state *state, uint64_t now) {
    if (state->folder < 0)
        return;
    size_t tables = store_catalogue(state->store)->table_count;
    unsigned changes = state->failing ? ROW_MOVED : 0;
    for (size_t i = 0; i < tables; i++) {
        if (now >= state->dormant_expire)
            table_drop_dormant(store_table(state->store, i));
        changes |= store_table(state->store, i)->changes;
    }
    if (now >= state->dormant_expire)
        state->dormant_expire = PLUGIN_FOREVER;

    bool routine = (changes & ROW_MOVED) && now >= state->written + WRITE_INTERVAL;
    if (state->written && !routine && !(changes & ROW_IRREPLACEABLE))
        return;
    state->written = now;
    for (size_t i = 0; i < tables; i++)
        store_table(state->store, i)->changes &= ~(unsigned)(ROW_MOVED | ROW_IRREPLACEABLE);
    save(state, false);
}

void state_close(struct state *state) {
    /* Without a round since loading, the file there is still the truth, doubts and all. */
    if (state->folder >= 0 && state->written)
        save(state, true);
    state->folder = -1;
}
