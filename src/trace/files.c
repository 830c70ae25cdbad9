/* Tells whether an archive's files are whole, which libotf2 does not.
 *
 * The library ignores a short read, and takes whatever its buffer held before for the rest of the
 * chunk: a cut file yields old events again, for ever. A file is a run of chunks of one size, of
 * which only the last is shorter. So it is enough to step through that chunk's records, without
 * decoding them, and see that they lead to the end mark. That takes the same time for a file of
 * any size. Bytes after the mark, such as an editor's newline, are ignored, as by the library. */
#include "trace/files.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"

enum {
    END_OF_CHUNK = 0,
    END_OF_BUFFER = 1,
    END_OF_FILE = 2,
    CHUNK_HEADER = 3,
    TIMESTAMP = 5,
    LITTLE_ENDIAN_MARK = 0x42,
    BIG_ENDIAN_MARK = 0x23,
    LONG_LENGTH = 0xff,
    LAST_EVENT_OFFSET = 10,
    HEADER_SIZE = 18,
    ANCHOR_NUMBERS_END = 46, /* its versions and counts could look like the end mark */
    LARGEST_ANCHOR = 256 * 1024,
};

/* Enter, Leave, four MPI request events and four old OpenMP ones hold a single integer and no
 * length. Its first byte counts the others, as a length would, but 0xff means "undefined". */
static const bool BARE_INTEGER[256] = {
    [12] = true, [13] = true, [16] = true, [17] = true, [20] = true,
    [21] = true, [24] = true, [28] = true, [29] = true, [30] = true};

static const char CUT[] = "is cut short or damaged; if it is still being copied, try again later";

static uint64_t word_at(const uint8_t *chunk, size_t offset) {
    uint64_t word = 0;
    memcpy(&word, chunk + offset, sizeof word);
    return chunk[1] == BIG_ENDIAN_MARK ? be64toh(word) : le64toh(word);
}

/* The offset after the record at `at`, which has two bytes at least; past `size` if it is cut. */
static size_t skip_record(const uint8_t *chunk, size_t size, size_t at, enum files_kind kind) {
    if (kind == FILES_EVENTS && chunk[at] == TIMESTAMP)
        return at + 1 + sizeof(uint64_t);
    if (chunk[at + 1] != LONG_LENGTH)
        return at + 2 + chunk[at + 1];
    if (kind == FILES_EVENTS && BARE_INTEGER[chunk[at]])
        return at + 2;
    size_t body = at + 2 + sizeof(uint64_t);
    return body > size || word_at(chunk, at + 2) > size ? size + 1 : body + word_at(chunk, at + 2);
}

size_t files_chunk_end(const uint8_t *chunk, size_t size, enum files_kind kind, uint64_t *events) {
    if (size < HEADER_SIZE || chunk[0] != CHUNK_HEADER ||
        (chunk[1] != LITTLE_ENDIAN_MARK && chunk[1] != BIG_ENDIAN_MARK))
        return 0;
    size_t at = HEADER_SIZE;
    while (at + 2 < size && chunk[at] != END_OF_FILE && chunk[at] != END_OF_CHUNK)
        at = skip_record(chunk, size, at, kind);
    if (at + 2 > size || chunk[at] != END_OF_FILE || chunk[at + 1] != END_OF_BUFFER)
        return 0;
    *events = word_at(chunk, LAST_EVENT_OFFSET);
    return at + 2;
}

static const char *check_anchor(const uint8_t *bytes, size_t size) {
    static const char NAME[] = "OTF2";
    static const uint8_t END[] = {END_OF_FILE, END_OF_BUFFER, END_OF_CHUNK};
    if (size < 2 + sizeof NAME)
        return CUT;
    if (memcmp(bytes + 2, NAME, sizeof NAME) != 0)
        return "is not an OTF2 anchor file";
    bool whole = size > ANCHOR_NUMBERS_END &&
                 memmem(bytes + ANCHOR_NUMBERS_END, size - ANCHOR_NUMBERS_END, END, sizeof END);
    return whole ? NULL : CUT;
}

static const char *check_end_mark(int descriptor, uint64_t file_size) {
    uint8_t mark[2];
    bool found = pread(descriptor, mark, sizeof mark, (off_t)(file_size - sizeof mark)) == 2 &&
                 mark[0] == END_OF_FILE && mark[1] == END_OF_BUFFER;
    return found ? NULL : CUT;
}

static const char *check_chunk(int descriptor, uint64_t start, size_t size, enum files_kind kind,
                               uint64_t *events) {
    uint8_t *chunk = memory_new(size, 1);
    ssize_t got = pread(descriptor, chunk, size, (off_t)start);
    const char *problem = NULL;
    if (got < 0)
        problem = "cannot be read";
    else if (kind == FILES_ANCHOR)
        problem = check_anchor(chunk, (size_t)got);
    else if (!files_chunk_end(chunk, (size_t)got, kind, events))
        problem = CUT;
    free(chunk);
    return problem;
}

static const char *check_end(int descriptor, uint64_t file_size, enum files_kind kind,
                             uint64_t chunk_size, uint64_t *events) {
    if (file_size < 2)
        return CUT;
    if (chunk_size == FILES_GLANCE)
        return check_end_mark(descriptor, file_size);
    uint64_t start = (file_size - 1) / chunk_size * chunk_size;
    const char *problem = check_chunk(descriptor, start, file_size - start, kind, events);
    /* What follows the end mark may reach into the next chunk's place. */
    if (problem && start > 0)
        problem = check_chunk(descriptor, start - chunk_size, chunk_size, kind, events);
    return problem;
}

static uint64_t stamp_of(const struct stat *status) {
    const uint64_t parts[] = {status->st_ino, (uint64_t)status->st_size, status->st_mode,
                              (uint64_t)status->st_mtim.tv_sec, (uint64_t)status->st_mtim.tv_nsec};
    uint64_t stamp = 0;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        stamp = (stamp + parts[i]) * 0x9e3779b97f4a7c15U;
    return stamp >> 1; /* for JSON */
}

static double seconds_of(struct timespec time) {
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

const char *files_check(const char *path, enum files_kind kind, uint64_t chunk_size,
                        struct files_facts *facts) {
    struct stat status;
    *facts = (struct files_facts){0};
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0) {
        facts->missing = errno == ENOENT;
        return facts->missing    ? "is missing"
               : errno == EACCES ? "cannot be opened: permission denied"
                                 : "cannot be opened";
    }
    const char *problem = "is not a regular file";
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
        facts->stamp = stamp_of(&status);
        facts->modified = seconds_of(status.st_mtim);
        facts->arrived = seconds_of(status.st_ctim);
        problem = check_end(descriptor, (uint64_t)status.st_size, kind,
                            kind == FILES_ANCHOR ? LARGEST_ANCHOR : chunk_size, &facts->events);
    }
    close(descriptor);
    return problem;
}

uint64_t files_stamp(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? stamp_of(&status) : 0;
}

bool files_is_anchor(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && dot > path && dot[-1] != '/' && strcmp(dot, FILES_ANCHOR_SUFFIX) == 0;
}

char *files_beside(const char *anchor, const char *suffix) {
    return memory_format("%.*s%s", (int)(strlen(anchor) - strlen(FILES_ANCHOR_SUFFIX)), anchor,
                         suffix);
}
