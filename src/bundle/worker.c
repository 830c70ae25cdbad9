/* Runs a job in a child, which sends what it finds down a pipe as it goes. */
#include "bundle/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/buffer.h"
#include "common/clock.h"
#include "common/memory.h"

enum { MOST_HANGS = 3, CHUNK = 65536 };
enum record_kind { RECORD_BEGIN, RECORD_ENTRY, RECORD_PROBLEM };
enum outcome { FINISHED, HUNG, FAILED };

/* The name and the data follow, each with a zero byte after it. */
struct record {
    enum record_kind kind;
    enum entry_kind entry_kind;
    size_t name_size, data_size;
};

static void send_record(const struct worker *worker, enum record_kind kind, const char *name,
                        struct entry entry) {
    struct buffer bytes = {0};
    struct record record = {kind, entry.kind, strlen(name) + 1, entry.size + 1};
    buffer_append(&bytes, &record, sizeof record);
    buffer_append(&bytes, name, record.name_size);
    buffer_append(&bytes, entry.data, entry.size);
    buffer_append(&bytes, "", 1);
    for (ssize_t sent = 0, length = 0; (size_t)sent < bytes.length; sent += length)
        if ((length = write(worker->pipe, bytes.data + sent, bytes.length - (size_t)sent)) < 0)
            _exit(EXIT_FAILURE);
    buffer_free(&bytes);
}

bool worker_begin(struct worker *worker, const char *what) {
    if (json_object_get(worker->contents->problems, what))
        return false;
    send_record(worker, RECORD_BEGIN, what, (struct entry){0});
    return true;
}

void worker_add(struct worker *worker, const char *path, struct entry entry) {
    send_record(worker, RECORD_ENTRY, path, entry);
    contents_add(worker->contents, path, entry);
}

void worker_add_problem(struct worker *worker, const char *what, const char *why) {
    send_record(worker, RECORD_PROBLEM, what, (struct entry){.data = why, .size = strlen(why)});
    contents_add_problem(worker->contents, what, why);
}

/* Takes the whole records out of `bytes`. `reading` follows what the child is at. */
static void take_records(struct contents *contents, struct buffer *bytes, struct buffer *reading) {
    size_t used = 0;
    for (struct record record; bytes->length - used >= sizeof record;) {
        memcpy(&record, bytes->data + used, sizeof record);
        size_t size = sizeof record + record.name_size + record.data_size;
        if (bytes->length - used < size)
            break;
        const char *name = bytes->data + used + sizeof record, *data = name + record.name_size;
        if (record.kind == RECORD_ENTRY) {
            contents_add(contents, name,
                         (struct entry){record.entry_kind, data, record.data_size - 1});
        } else if (record.kind == RECORD_PROBLEM) {
            contents_add_problem(contents, name, data);
        } else {
            reading->length = 0;
            buffer_add(reading, name);
        }
        used += size;
    }
    bytes->length -= used;
    memmove(bytes->data, bytes->data + used, bytes->length);
}

/* Returns whether the pipe has ended, rather than fallen silent. */
static bool listen_to(struct worker *worker, int descriptor, struct buffer *reading) {
    struct buffer bytes = {0};
    struct pollfd ready = {.fd = descriptor, .events = POLLIN};
    ssize_t length = 1;
    while (length > 0 && poll(&ready, 1, clock_timeout(clock_now() + worker->timeout)) > 0) {
        length = read(descriptor, buffer_reserve(&bytes, CHUNK), CHUNK);
        bytes.length += length > 0 ? (size_t)length : 0;
        take_records(worker->contents, &bytes, reading);
    }
    buffer_free(&bytes);
    return length <= 0;
}

/* A child that is left behind must not hold a pipeline open. */
static _Noreturn void be_child(struct worker *worker, worker_job *job, const char *name) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int nothing = open("/dev/null", O_RDWR);
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
        dup2(nothing, standard);
    job(worker, name);
    exit(EXIT_SUCCESS);
}

static enum outcome attempt(struct worker *worker, worker_job *job, const char *name,
                            struct buffer *reading) {
    int ends[2], status = 0;
    if (pipe(ends) != 0)
        return FAILED;
    worker->pipe = ends[1];
    pid_t child = fork();
    if (child == 0)
        be_child(worker, job, name);
    close(ends[1]);
    bool ended = listen_to(worker, ends[0], reading);
    close(ends[0]);
    if (child < 0)
        return FAILED;
    if (!ended) {
        kill(child, SIGKILL);
        return HUNG;
    }
    return waitpid(child, &status, 0) == child && status == 0 ? FINISHED : FAILED;
}

bool worker_run(struct worker *worker, worker_job *job, const char *name, const char *title) {
    enum outcome outcome = HUNG;
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, there would be no status to wait for */
    for (unsigned hangs = 0; outcome == HUNG && hangs < MOST_HANGS; hangs++) {
        struct buffer reading = {0};
        outcome = attempt(worker, job, name, &reading);
        if (outcome == HUNG && reading.length)
            contents_add_problem(worker->contents, buffer_text(&reading), "the read hangs");
        buffer_free(&reading);
    }
    if (outcome != FINISHED)
        contents_add_problem(worker->contents, title,
                             outcome == HUNG ? "incomplete, as too many reads hang"
                                             : "incomplete, as the process that reads it failed");
    return outcome == FINISHED;
}
