/* The server's end of one collector. */
#include "daemon/feed.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"

static const char *name_of(const struct feed *feed) {
    return store_catalogue(feed->store)->plugin->name;
}

/* How long a collector may be silent before it counts as down. If its stale rows raise a condition,
 * that must be no longer than they take to go stale. Only the end of a round raises it, so a
 * collector that has stopped would otherwise leave the node looking well, with nothing known of
 * it. */
static uint64_t silence_limit_of(const struct catalogue *catalogue, uint64_t interval) {
    for (size_t i = 0; i < catalogue->table_count; i++)
        if (catalogue->tables[i].raised_when_stale != CATALOGUE_NONE)
            return row_lifetime(interval);
    return PLUGIN_FOREVER;
}

void feed_init(struct feed *feed, struct store *store, uint32_t fingerprint, uint64_t timeout,
               uint64_t interval) {
    *feed = (struct feed){store,
                          fingerprint,
                          timeout,
                          silence_limit_of(store_catalogue(store), interval),
                          .state.folder = -1,
                          .socket = -1,
                          .deadline = PLUGIN_FOREVER,
                          .late = PLUGIN_FOREVER,
                          .fresh_until = PLUGIN_FOREVER};
    store_set_interval(store, interval);
}

void feed_close(struct feed *feed) {
    if (feed->socket >= 0)
        close(feed->socket);
    feed->socket = -1;
    feed->fresh_until = PLUGIN_FOREVER;
    feed->asked_at = 0;
}

void feed_connect(struct feed *feed, int socket, int32_t pid, uint64_t now) {
    feed_close(feed);
    feed->socket = socket;
    feed->pid = pid;
    feed->greeted = false;
    feed->deadline = now + feed->timeout;
    feed->starts++;
}

static void fall_silent(struct feed *feed) {
    feed->late = feed->fresh_until = PLUGIN_FOREVER;
    feed->asked_at = 0;
    store_fall_silent(feed->store);
}

static void go_down(struct feed *feed, uint64_t now) {
    feed_close(feed);
    if (feed->state.written)
        state_update(&feed->state, now);
    fall_silent(feed);
}

static uint64_t later(uint64_t time, uint64_t span) {
    return __builtin_add_overflow(time, span, &time) ? PLUGIN_FOREVER : time;
}

/* `next` is when it is to be heard from. */
static void allow_until(struct feed *feed, uint64_t next, uint64_t now) {
    feed->deadline = later(next > now ? next : now, feed->timeout);
    uint64_t late = later(now, feed->silence_limit), least = later(next, 2 * PLUGIN_SECOND);
    feed->late = late > least ? late : least;
}

void feed_ask(struct feed *feed, uint64_t now) {
    if (now >= feed->fresh_until && !feed->asked_at &&
        send(feed->socket, &(char){RECORD_WANTED}, 1, MSG_DONTWAIT | MSG_NOSIGNAL) > 0)
        feed->asked_at = now;
}

static void end_round(struct feed *feed, const struct record_round *round, uint64_t now) {
    feed->fresh_until = round->fresh_until;
    if (round->awaited || round->fresh_until > feed->asked_at)
        feed->asked_at = 0;
    if (store_health(feed->store) == STORE_DOWN) /* its silence has made its rows stale */
        feed_ask(feed, now);
    allow_until(feed, round->next, now);
    feed->duration = round->duration;
    feed->cpu_time += round->cpu_time;
    state_update(&feed->state, now);
    store_end_round(feed->store, now);
}

/* The collector waits for this one message, so there is room for it in the socket. */
static bool answer_recall(const struct feed *feed, struct record request) {
    const struct plugin *plugin = store_catalogue(feed->store)->plugin;
    struct buffer answer = {0};
    struct record row = {.type = RECORD_SAMPLE};
    struct plugin_value values[PLUGIN_MAX_COLUMNS];
    bool more = true;
    while (answer.length < RECORD_MAX_MESSAGE - 2 * RECORD_MAX_SIZE &&
           (more = store_recall(feed->store, request.sample.table, &request.cursor, &row.sample,
                                values)))
        record_write(&answer, plugin, &row);
    request.cursor = more ? request.cursor : 0;
    record_write(&answer, plugin, &request);
    bool sent = send(feed->socket, answer.data, answer.length, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
    buffer_free(&answer);
    return sent;
}

/* Returns NULL, or what is wrong with the record. */
static const char *apply(struct feed *feed, const struct record *record, uint64_t now) {
    const struct plugin_sample *sample = &record->sample;
    if (record->type == RECORD_HELLO)
        feed->greeted = record->fingerprint == feed->fingerprint;
    if (!feed->greeted)
        return "its plugin has changed since the daemon started; restart the daemon";
    if (record->type == RECORD_SAMPLE && sample->ended > now)
        return "a sample's time is in the future";
    if (record->type == RECORD_SAMPLE && !store_submit(feed->store, sample))
        return "a numeric key is not a number";
    if (record->type == RECORD_KEEP)
        store_keep(feed->store, sample->table, sample->keys, record->key_count);
    if (record->type == RECORD_OUTDATE)
        store_outdate(feed->store, sample->table, sample->keys, record->key_count, record->time);
    if (record->type == RECORD_SWEEP)
        store_sweep(feed->store, sample->table, now);
    if (record->type == RECORD_END)
        store_end(feed->store, sample->table, record->place);
    if (record->type == RECORD_RECALL && !answer_recall(feed, *record))
        return "it does not take the rows that it asked for";
    if (record->type == RECORD_PROGRESS)
        allow_until(feed, now, now);
    if (record->type == RECORD_ROUND)
        end_round(feed, &record->round, now);
    return NULL;
}

static void count_bad(struct feed *feed, const char *reason) {
    if (feed->bad_records++ == 0)
        log_error("dropping records from collector %s: %s", name_of(feed), reason);
}

void feed_apply(struct feed *feed, const char *message, size_t length, uint64_t now) {
    struct wire in = {.at = message, .end = message + length};
    while (in.at < in.end) {
        struct record record;
        struct plugin_value values[PLUGIN_MAX_COLUMNS];
        if (!record_read(&in, store_catalogue(feed->store), &record, values)) {
            count_bad(feed, "one is malformed");
            return;
        }
        const char *fault = apply(feed, &record, now);
        if (fault)
            count_bad(feed, fault);
    }
}

void feed_read(struct feed *feed) {
    static char message[RECORD_MAX_MESSAGE];
    ssize_t length = recv(feed->socket, message, sizeof message, MSG_DONTWAIT | MSG_TRUNC);
    if (length > (ssize_t)sizeof message)
        count_bad(feed, "a message is too long");
    else if (length > 0)
        feed_apply(feed, message, (size_t)length, clock_now());
    else if (length == 0 || (errno != EAGAIN && errno != EINTR))
        go_down(feed, clock_now());
}

uint64_t feed_deadline(const struct feed *feed) {
    return feed->late < feed->deadline ? feed->late : feed->deadline;
}

bool feed_is_overdue(struct feed *feed, uint64_t now) {
    if (now >= feed->late)
        fall_silent(feed);
    if (now < feed->deadline)
        return false;
    feed->deadline = PLUGIN_FOREVER;
    go_down(feed, now);
    return true;
}
