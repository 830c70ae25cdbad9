/* Keeps one collector's totals in a file. The aim is that no restart serves a total a little below
 * one served before, which Prometheus would read as a reset and that many new errors. Between two
 * readings the hardware itself remembers, so the file is written at once only for what it does not.
 * The page cache outlasts the daemon, and a power cut costs one reset at most: no fsync. */
#include "daemon/state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "daemon/totals.h"

#define FOLDER "totals"
#define WRITE_INTERVAL (60 * PLUGIN_SECOND)
#define RETRY_INTERVAL PLUGIN_SECOND
#define DORMANT_LIFE (600 * PLUGIN_SECOND)

enum { MAX_FILE = 1 << 30 };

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

struct mark_name {
    char text[256];
};

/* A file on a read-only disk can be neither brought up to date nor removed, and nothing in it would
 * show that. So the mark of its being outdated is kept in shared memory, which lasts the boot. */
static struct mark_name name_mark(const struct state *state) {
    struct stat folder = {0};
    struct mark_name name;
    fstat(state->folder, &folder);
    snprintf(name.text, sizeof name.text, "/hca-exporter-outdated-%jx-%jx-%s",
             (uintmax_t)folder.st_dev, (uintmax_t)folder.st_ino, name_of(state));
    return name;
}

/* The mark holds the file's time, and so is void once another file has taken its place. */
static void mark_outdated(const struct state *state) {
    struct stat file;
    if (fstatat(state->folder, name_of(state), &file, 0) != 0)
        return;
    int mark = shm_open(name_mark(state).text, O_WRONLY | O_CREAT, 0600);
    if (mark < 0)
        return;
    futimens(mark, (struct timespec[]){file.st_mtim, file.st_mtim});
    close(mark);
}

static bool is_marked_outdated(const struct state *state, const struct stat *file) {
    int mark = shm_open(name_mark(state).text, O_RDONLY | O_NONBLOCK, 0);
    if (mark < 0)
        return false;
    struct stat status;
    bool marked = fstat(mark, &status) == 0 && status.st_uid == geteuid() &&
                  clock_from_timespec(status.st_mtim) == clock_from_timespec(file->st_mtim);
    close(mark);
    return marked;
}

static void set_aside(const struct state *state, const char *reason) {
    char *aside = memory_format("%s.bad", name_of(state));
    renameat(state->folder, name_of(state), state->folder, aside);
    log_warn("the state file " FOLDER "/%s %s; it is set aside as %s, and totals start from the "
             "hardware's readings",
             name_of(state), reason, aside);
    free(aside);
}

static uint64_t restore(const struct state *state, uint64_t touched) {
    struct buffer bytes = {0};
    if (!read_file(state->folder, name_of(state), &bytes))
        return 0;
    enum totals_outcome outcome =
        totals_read(state->store, buffer_text(&bytes), bytes.length, state->boot_id);
    if (outcome == TOTALS_OTHER_BOOT)
        log_debug("the state file " FOLDER "/%s is from another boot", name_of(state));
    else if (outcome != TOTALS_RESTORED)
        set_aside(state, outcome == TOTALS_DAMAGED ? "is damaged" : "is from a later release");
    uint64_t watched_until = totals_watched_until(bytes.data, bytes.length, touched);
    buffer_free(&bytes);
    return watched_until;
}

uint64_t state_load(struct state *state, const struct state_directory *directory,
                    struct store *store, uint64_t now) {
    *state = (struct state){directory->totals, store, directory->boot_id,
                            .dormant_expire = now + DORMANT_LIFE};
    struct stat file;
    if (state->folder < 0 ||
        fstatat(state->folder, name_of(state), &file, AT_SYMLINK_NOFOLLOW) != 0)
        return 0;
    if (!is_marked_outdated(state, &file))
        return restore(state, clock_from_timespec(file.st_mtim));
    log_warn("the state file " FOLDER "/%s is outdated, as it could not be written; totals start "
             "from the hardware's readings",
             name_of(state));
    return 0;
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
        mark_outdated(state);
    } else if (state->failing || !state->touched) {
        shm_unlink(name_mark(state).text);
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
    unsigned changes = 0;
    for (size_t i = 0; i < tables; i++) {
        if (now >= state->dormant_expire)
            table_drop_dormant(store_table(state->store, i));
        changes |= store_table(state->store, i)->changes;
    }
    if (now >= state->dormant_expire)
        state->dormant_expire = PLUGIN_FOREVER;

    bool routine = state->failing
                       ? now >= state->written + RETRY_INTERVAL
                       : (changes & TABLE_TOTALS_CHANGED) && now >= state->written + WRITE_INTERVAL;
    if (!state->written || routine || (changes & TABLE_TOTALS_URGENT)) {
        for (size_t i = 0; i < tables; i++)
            store_table(state->store, i)->changes &=
                ~(unsigned)(TABLE_TOTALS_CHANGED | TABLE_TOTALS_URGENT);
        save(state, false);
        state->written = state->touched = now;
    } else if (now >= state->touched + TOTALS_TOUCH_INTERVAL) {
        /* So that the next start knows how long nobody watched, even after a crash. */
        utimensat(state->folder, name_of(state), NULL, AT_SYMLINK_NOFOLLOW);
        state->touched = now;
    }
}

void state_close(struct state *state) {
    /* If there was no round since the file was loaded, it is left as it is. Writing it would mark
     * totals that a crash left in doubt as final. */
    if (state->folder >= 0 && state->written)
        save(state, true);
    state->folder = -1;
}
