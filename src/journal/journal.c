/* Keeps the events, and what the stores remember.
 *
 * An event and the change of its subject are written in one transaction, so after a crash either
 * both are there, or the evidence raises the condition anew: never twice, and never not at all.
 * There is one batch under way at most. While it is, or while it keeps failing, events queue and
 * subjects merely stay marked, so a full or hung disk costs a bounded amount of memory. */
#include "journal/journal.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/text.h"
#include "core/condition.h"

#define RETRY_INTERVAL (2 * PLUGIN_SECOND)
#define READ_TIMEOUT (PLUGIN_SECOND / 4)
#define CLOSE_TIMEOUT PLUGIN_SECOND

enum { MOST_QUEUED = 100000 };

struct journal {
    /* Only the stores' writer uses these. */
    struct remembered remembered;
    char host[4 * (HOST_NAME_MAX + 1)], boot_id[64];
    bool remembers, settled;
    int64_t last_id;
    int written; /* an eventfd */
    pthread_t thread;

    pthread_mutex_t database_lock; /* taken before `lock`, by whoever needs both */
    struct database database;

    pthread_mutex_t lock; /* never held for long */
    pthread_cond_t changed;
    struct batch queued, writing; /* `writing` stays as it is while `busy` */
    bool busy, failing, replaced, stopping;
};

static struct moment present(const struct journal *journal, uint64_t now) {
    return (struct moment){journal->host, journal->boot_id, now, clock_wall()};
}

/* Call with the lock. Fails at the deadline. */
static bool wait_until(struct journal *journal, uint64_t deadline) {
    struct timespec until = clock_to_timespec(deadline);
    return pthread_cond_timedwait(&journal->changed, &journal->lock, &until) == 0;
}

/* Call with the lock, which it gives up meanwhile. */
static void write_batch(struct journal *journal) {
    pthread_mutex_unlock(&journal->lock);
    pthread_mutex_lock(&journal->database_lock);
    bool written = database_write(&journal->database, &journal->writing);
    pthread_mutex_lock(&journal->lock);
    journal->replaced |= journal->database.replaced;
    journal->database.replaced = false;
    pthread_mutex_unlock(&journal->database_lock);
    journal->failing = !written;
    journal->busy = !written;
    if (written)
        batch_free(&journal->writing);
    pthread_cond_broadcast(&journal->changed);
    eventfd_write(journal->written, 1);
}

static void *write_batches(void *context) {
    struct journal *journal = context;
    pthread_mutex_lock(&journal->lock);
    while (!journal->stopping) {
        if (journal->busy)
            write_batch(journal);
        if (journal->stopping)
            break;
        if (journal->busy)
            wait_until(journal, clock_now() + RETRY_INTERVAL);
        else
            pthread_cond_wait(&journal->changed, &journal->lock);
    }
    pthread_mutex_unlock(&journal->lock);
    return NULL;
}

void journal_open(struct journal **out, const struct journal_settings *settings,
                  struct remembered remembered) {
    struct journal *journal = *out = memory_new(1, sizeof *journal);
    journal->remembered = remembered;
    journal->remembers = settings->folder >= 0;
    journal->written = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    journal->database = (struct database){settings->folder, .max_events = settings->max_events};
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    text_printable(journal->host, sizeof journal->host, host);
    text_printable(journal->boot_id, sizeof journal->boot_id, settings->boot_id);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&journal->changed, &monotonic);
    pthread_mutex_init(&journal->lock, NULL);
    pthread_mutex_init(&journal->database_lock, NULL);

    database_open(&journal->database);
    journal->database.replaced = false;
    journal->last_id = journal->database.last_id;
    struct moment moment = present(journal, clock_now());
    remembered_restore(&remembered, &journal->database, &moment, settings->watched_until);
    if (pthread_create(&journal->thread, NULL, write_batches, journal) != 0) {
        log_error("cannot start the journal's thread");
        _exit(EXIT_FAILURE);
    }
    pthread_setname_np(journal->thread, "journal");
}

/* An id is at least the wall clock's microseconds, so that it rises even where the last is lost. */
void journal_tell(struct journal *journal, const struct event *event) {
    uint64_t wall = clock_wall();
    int64_t microseconds = (int64_t)(wall / 1000);
    journal->last_id = microseconds > journal->last_id ? microseconds : journal->last_id + 1;
    struct journal_entry *entry = batch_entry(event, journal->last_id, wall);
    pthread_mutex_lock(&journal->lock);
    if (journal->queued.entry_count >= MOST_QUEUED)
        batch_drop_oldest(&journal->queued, MOST_QUEUED / 10);
    batch_add_entry(&journal->queued, entry);
    pthread_mutex_unlock(&journal->lock);
}

/* The thread is idle. */
static void hand_over(struct journal *journal, uint64_t now) {
    struct batch batch = {0};
    struct moment moment = present(journal, now);
    if (journal->remembers)
        remembered_save(&journal->remembered, &moment, &batch);
    pthread_mutex_lock(&journal->lock);
    batch.entries = journal->queued.entries;
    batch.entry_count = journal->queued.entry_count;
    journal->queued = (struct batch){0};
    journal->writing = batch;
    journal->busy = batch.entry_count || batch.record_count;
    journal->settled = !journal->busy;
    if (journal->busy)
        pthread_cond_broadcast(&journal->changed);
    pthread_mutex_unlock(&journal->lock);
}

void journal_commit(struct journal *journal, uint64_t now) {
    pthread_mutex_lock(&journal->lock);
    bool busy = journal->busy;
    journal->remembered.unsaved |= journal->replaced;
    journal->replaced = false;
    journal->settled = journal->failing;
    pthread_mutex_unlock(&journal->lock);
    if (!busy)
        hand_over(journal, now);
}

int journal_descriptor(const struct journal *journal) {
    return journal->written;
}

bool journal_is_settled(const struct journal *journal) {
    return journal->settled;
}

/* Has a batch that is failing tried once more. Returns whether the thread is idle. */
static bool drain(struct journal *journal, uint64_t deadline) {
    pthread_mutex_lock(&journal->lock);
    journal->failing = false;
    pthread_cond_broadcast(&journal->changed);
    while (journal->busy && !journal->failing && wait_until(journal, deadline))
        continue;
    bool idle = !journal->busy;
    pthread_mutex_unlock(&journal->lock);
    return idle;
}

void journal_close(struct journal *journal) {
    uint64_t deadline = clock_now() + CLOSE_TIMEOUT;
    journal->remembered.routine_due = 0;
    if (drain(journal, deadline)) {
        journal_commit(journal, clock_now());
        drain(journal, deadline);
    }
    pthread_mutex_lock(&journal->lock);
    bool hangs = journal->busy && !journal->failing;
    journal->stopping = true;
    pthread_cond_broadcast(&journal->changed);
    pthread_mutex_unlock(&journal->lock);
    if (hangs) /* the thread still uses the catalogues, so nothing can be freed */
        _exit(EXIT_SUCCESS);
    pthread_join(journal->thread, NULL);
    database_close(&journal->database);
    batch_free(&journal->queued);
    batch_free(&journal->writing);
    close(journal->written);
    free(journal);
}

struct reading {
    const struct journal_query *query;
    json_t *events;
};

static json_t *entry_to_json(const struct journal_entry *entry) {
    const char *const *texts = entry->texts;
    return json_pack("{sI sf ss ss ss* ss so* ss* ss* ss*}", "id", (json_int_t)entry->id, "time",
                     entry->time, "event", texts[ENTRY_EVENT], "collector", texts[ENTRY_COLLECTOR],
                     "table", texts[ENTRY_TABLE], "subject", texts[ENTRY_SUBJECT], "keys",
                     json_loads(texts[ENTRY_KEYS], 0, NULL), "condition", texts[ENTRY_CONDITION],
                     "severity", texts[ENTRY_SEVERITY], "evidence", texts[ENTRY_EVIDENCE]);
}

static bool has_room(const struct reading *reading) {
    return json_array_size(reading->events) < reading->query->limit;
}

static bool take_entry(const struct journal_entry *entry, void *context) {
    struct reading *reading = context;
    const struct journal_query *query = reading->query;
    if (has_room(reading) && entry->id > query->after && entry->time >= query->since &&
        (!query->pattern || condition_matches(query->pattern, entry->texts[ENTRY_PATH])))
        json_array_insert_new(reading->events, query->newest ? 0 : json_array_size(reading->events),
                              entry_to_json(entry));
    return has_room(reading);
}

static void take_unwritten(struct journal *journal, struct reading *reading) {
    bool newest = reading->query->newest;
    pthread_mutex_lock(&journal->lock);
    const struct batch *writing = &journal->writing, *queued = &journal->queued;
    size_t count = writing->entry_count + queued->entry_count;
    for (size_t i = 0; i < count && has_room(reading); i++) {
        size_t at = newest ? count - 1 - i : i;
        take_entry(at < writing->entry_count ? writing->entries[at]
                                             : queued->entries[at - writing->entry_count],
                   reading);
    }
    pthread_mutex_unlock(&journal->lock);
}

/* With the database's lock held, an event is in the database or in a batch, and never in both. */
json_t *journal_read(struct journal *journal, const struct journal_query *query) {
    struct timespec until = clock_to_timespec(clock_wall() + READ_TIMEOUT);
    if (pthread_mutex_timedlock(&journal->database_lock, &until) != 0)
        return NULL;
    struct reading reading = {query, json_array()};
    if (query->newest)
        take_unwritten(journal, &reading);
    database_entries(&journal->database, query->after, query->since, query->newest, take_entry,
                     &reading);
    if (!query->newest)
        take_unwritten(journal, &reading);
    pthread_mutex_unlock(&journal->database_lock);
    return reading.events;
}
