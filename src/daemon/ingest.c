/* The server's main thread: the one writer of every store. */
#include "daemon/ingest.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/signals.h"
#include "core/self.h"
#include "daemon/event_log.h"
#include "daemon/introspect.h"
#include "daemon/message.h"
#include "daemon/service.h"
#include "journal/journal.h"
#include "ledger/ledger.h"

/* The exporter's own tables are refreshed when there is news, and for a reader. While time alone
 * can change them, they are also refreshed on the back of a collector's round, about once a second,
 * and by a wake-up of their own if no round comes. */
#define REFRESH_EARLIEST (PLUGIN_SECOND * 9 / 10)
#define REFRESH_LATEST (2 * PLUGIN_SECOND)

/* The command socket's places follow the feeds'. */
enum { POLL_SIGNAL, POLL_SUPERVISOR, POLL_JOURNAL, POLL_DEMAND, POLL_FEEDS };

struct ingest {
    const struct config *config;
    struct retention *retention;
    int supervisor, signals;
    struct stores stores;
    struct feed *feeds;
    size_t feed_count;
    struct pollfd *events;
    const struct snmp *snmp; /* NULL for --once */
    struct demand *demand;
    bool awaited; /* a reader's request has been taken, and not answered */

    struct acks acks;
    struct judging judging;
    struct commands commands;
    struct command_socket command_socket;
    struct journal *journal; /* NULL for --once */
    struct ledger *ledger;
    struct event_log event_log;
    bool has_news; /* a condition has changed since the last refresh */

    uint64_t started; /* by the wall clock */
    uint64_t refreshed;
    uint64_t watchdog_interval, watchdog_due;
    bool said_short;
};

static void take_event(const struct event *event, void *context) {
    struct ingest *ingest = context;
    if (!ingest->journal)
        return;
    journal_tell(ingest->journal, event);
    event_log_tell(&ingest->event_log, event, clock_now());
    ingest->has_news = true;
}

static void add_collector(struct ingest *ingest, size_t index) {
    const struct registered *plugin = ingest->config->enabled[index];
    struct store *store = store_new(plugin->catalogue, ingest->retention, &ingest->judging);
    ingest->stores.items[1 + index] = store;
    feed_init(
        &ingest->feeds[index], store, plugin->fingerprint,
        config_timeout_seconds(plugin) * PLUGIN_SECOND,
        flags_nanoseconds(ingest->config->flags, plugin->options.flags[OPTION_INTERVAL].name));
}

struct ingest *ingest_new(const struct config *config, struct retention *retention,
                          int supervisor) {
    sigset_t stop = signals_stop();
    size_t count = config->enabled_count;
    struct ingest *ingest = memory_new(1, sizeof *ingest);
    *ingest = (struct ingest){
        .config = config,
        .retention = retention,
        .supervisor = supervisor,
        .signals = signalfd(-1, &stop, SFD_CLOEXEC),
        .stores = {memory_new(1 + count, sizeof(struct store *)), 1 + count},
        .feeds = memory_new(count, sizeof *ingest->feeds),
        .feed_count = count,
        .events = memory_new(POLL_FEEDS + count + COMMAND_EVENTS, sizeof *ingest->events),
        .demand = demand_new(),
        .started = clock_wall(),
        .watchdog_interval = service_watchdog_interval(),
    };
    ingest->watchdog_due = ingest->watchdog_interval ? 0 : PLUGIN_FOREVER;
    ingest->judging = (struct judging){config->flags, &ingest->acks, clock_wall,
                                       take_event,    ingest,        config->once};
    ingest->commands = (struct commands){&ingest->stores, &ingest->judging};
    command_socket_init(&ingest->command_socket);
    ingest->stores.items[0] = store_new(config->registry.own, retention, &ingest->judging);
    for (size_t i = 0; i < count; i++)
        add_collector(ingest, i);
    ingest->ledger = ledger_new(&ingest->stores, clock_now());
    return ingest;
}

void ingest_free(struct ingest *ingest) {
    if (ingest->journal)
        journal_close(ingest->journal);
    command_socket_close(&ingest->command_socket);
    acks_free(&ingest->acks);
    ledger_free(ingest->ledger);
    for (size_t i = 0; i < ingest->feed_count; i++)
        feed_close(&ingest->feeds[i]);
    for (size_t i = 0; i < ingest->stores.count; i++)
        store_free(ingest->stores.items[i]);
    demand_free(ingest->demand);
    close(ingest->signals);
    free(ingest->stores.items);
    free(ingest->feeds);
    free(ingest->events);
    free(ingest);
}

struct command_socket *ingest_command_socket(struct ingest *ingest) {
    return &ingest->command_socket;
}

struct journal *ingest_remember(struct ingest *ingest, const struct state_directory *directory) {
    uint64_t *watched_until = memory_new(ingest->stores.count, sizeof *watched_until);
    for (size_t i = 0; i < ingest->feed_count; i++)
        watched_until[1 + i] =
            state_load(&ingest->feeds[i].state, directory, ingest->feeds[i].store, clock_now());
    struct journal_settings settings = {
        directory->journal, (size_t)flags_number(ingest->config->flags, "journal.max-events"),
        directory->boot_id, watched_until};
    journal_open(&ingest->journal, &settings,
                 (struct remembered){&ingest->stores, .acks = &ingest->acks});
    free(watched_until);
    take_event(&(struct event){EVENT_STARTED, self_plugin.name, .subject = "hca-exporter",
                               .evidence = "version " PACKAGE_VERSION},
               ingest);
    commands_expire(&ingest->commands);
    introspect(&ingest->stores, ingest->feeds, ingest->started);
    return ingest->journal;
}

struct ledger *ingest_ledger(struct ingest *ingest) {
    return ingest->ledger;
}

void ingest_set_snmp(struct ingest *ingest, const struct snmp *snmp) {
    ingest->snmp = snmp;
}

const struct stores *ingest_stores(const struct ingest *ingest) {
    return &ingest->stores;
}

struct demand *ingest_demand(const struct ingest *ingest) {
    return ingest->demand;
}

static void tell(const struct ingest *ingest, enum message_type type) {
    message_send(ingest->supervisor, (struct message){.type = type}, -1);
}

/* A collector that has given its one round is left alone: its exit is no failure. */
static bool is_finished(const struct ingest *ingest, const struct feed *feed) {
    return ingest->config->once && store_health(feed->store) != STORE_STARTING;
}

static struct pollfd *command_events(const struct ingest *ingest) {
    return &ingest->events[POLL_FEEDS + ingest->feed_count];
}

/* An acknowledgement runs out, and collector_down has a hold. */
static bool changes_with_time(const struct ingest *ingest) {
    bool changes = ingest->acks.count > 0;
    for (size_t i = 0; i < ingest->feed_count; i++)
        changes |= store_health(ingest->feeds[i].store) != STORE_UP;
    return changes;
}

static void wait_for_events(struct ingest *ingest) {
    uint64_t deadline =
        (changes_with_time(ingest) ? ingest->refreshed : clock_now()) + REFRESH_LATEST;
    deadline = ingest->watchdog_due < deadline ? ingest->watchdog_due : deadline;
    ingest->events[POLL_SIGNAL] = (struct pollfd){ingest->signals, .events = POLLIN};
    ingest->events[POLL_SUPERVISOR] = (struct pollfd){ingest->supervisor, .events = POLLIN};
    ingest->events[POLL_JOURNAL] = (struct pollfd){
        ingest->journal ? journal_descriptor(ingest->journal) : -1, .events = POLLIN};
    ingest->events[POLL_DEMAND] =
        (struct pollfd){demand_descriptor(ingest->demand), .events = POLLIN};
    command_socket_watch(&ingest->command_socket, command_events(ingest));
    for (size_t i = 0; i < ingest->feed_count; i++) {
        const struct feed *feed = &ingest->feeds[i];
        bool finished = is_finished(ingest, feed);
        ingest->events[POLL_FEEDS + i] =
            (struct pollfd){finished ? -1 : feed->socket, .events = POLLIN};
        deadline = !finished && feed_deadline(feed) < deadline ? feed_deadline(feed) : deadline;
    }
    size_t count = POLL_FEEDS + ingest->feed_count + COMMAND_EVENTS;
    while (count > POLL_FEEDS && ingest->events[count - 1].fd < 0)
        count--; /* poll() refuses more places than the limit on descriptors, even empty ones */
    poll(ingest->events, count, clock_timeout(deadline));
}

/* Returns whether it has published something that the exporter's own tables should show at once. */
static bool serve_feed(struct ingest *ingest, size_t index) {
    struct feed *feed = &ingest->feeds[index];
    enum store_health before = store_health(feed->store);
    uint64_t generation = store_generation(feed->store);
    if (ingest->events[POLL_FEEDS + index].revents)
        feed_read(feed);
    if (!is_finished(ingest, feed) && feed_is_overdue(feed, clock_now()))
        message_send(ingest->supervisor,
                     (struct message){MESSAGE_OVERDUE, (uint32_t)index, feed->pid}, -1);
    return store_health(feed->store) != before ||
           (ingest->has_news && store_generation(feed->store) != generation);
}

/* Fails if the supervisor has gone. */
static bool take_message(struct ingest *ingest) {
    struct message message;
    int attached = -1;
    if (!message_receive(ingest->supervisor, &message, &attached))
        return false;
    if (message.type == MESSAGE_SNMP_FILE)
        snmp_reload(ingest->snmp, attached);
    else
        feed_connect(&ingest->feeds[message.collector], attached, message.pid, clock_now());
    return true;
}

static void refresh(struct ingest *ingest, uint64_t now) {
    ingest->refreshed = now;
    commands_expire(&ingest->commands);
    introspect(&ingest->stores, ingest->feeds, ingest->started);
    ingest->has_news = false;
    if (ingest->snmp)
        snmp_refreshed(ingest->snmp);
}

static void watch_budget(struct ingest *ingest) {
    if (ingest->said_short || !ingest->retention->short_of_budget)
        return;
    ingest->said_short = true;
    log_warn("some rows keep less than --history.duration; raise --history.max-megabytes. "
             "Rates and peaks are not affected");
}

/* Returns whether a reader's request has had every answer that it will get. */
static bool ask_collectors(struct ingest *ingest, uint64_t now) {
    bool taken = ingest->events[POLL_DEMAND].revents, open = false;
    if (taken)
        demand_take(ingest->demand);
    for (size_t i = 0; i < ingest->feed_count; i++) {
        if (taken)
            feed_ask(&ingest->feeds[i], now);
        open |= ingest->feeds[i].asked_at != 0;
    }
    bool awaited = ingest->awaited || taken;
    ingest->awaited = awaited && open;
    return awaited && !open;
}

static void release_readers(struct ingest *ingest, bool answered) {
    uint64_t fresh_until = ingest->refreshed + REFRESH_EARLIEST;
    for (size_t i = 0; i < ingest->feed_count; i++)
        fresh_until = MIN(fresh_until, ingest->feeds[i].fresh_until);
    demand_settle(ingest->demand, fresh_until, answered);
}

static void keep_ledger(struct ingest *ingest, uint64_t now) {
    bool wants_round = ledger_update(ingest->ledger, now);
    for (size_t i = 0; wants_round && i < ingest->feed_count; i++)
        feed_ask(&ingest->feeds[i], now);
}

static void keep_journal(struct ingest *ingest, uint64_t now) {
    if (ingest->events[POLL_JOURNAL].revents)
        eventfd_read(ingest->events[POLL_JOURNAL].fd, &(eventfd_t){0});
    journal_commit(ingest->journal, now);
    command_socket_answer(&ingest->command_socket, journal_is_settled(ingest->journal), now);
}

static bool take_rounds(struct ingest *ingest) {
    while (!(ingest->config->once && store_all_ready(&ingest->stores))) {
        wait_for_events(ingest);
        bool changed = false;
        for (size_t i = 0; i < ingest->feed_count; i++)
            changed |= serve_feed(ingest, i);
        if (ingest->events[POLL_SIGNAL].revents ||
            (ingest->events[POLL_SUPERVISOR].revents && !take_message(ingest)))
            return false;

        uint64_t now = clock_now();
        changed |= command_socket_serve(&ingest->command_socket, command_events(ingest),
                                        &ingest->commands, now);
        bool answered = ask_collectors(ingest, now);
        if (changed || ((answered || changes_with_time(ingest)) &&
                        now >= ingest->refreshed + REFRESH_EARLIEST))
            refresh(ingest, now);
        keep_ledger(ingest, now);
        release_readers(ingest, answered);
        watch_budget(ingest);
        if (ingest->journal)
            keep_journal(ingest, now);
        if (now >= ingest->watchdog_due) {
            ingest->watchdog_due = now + ingest->watchdog_interval;
            tell(ingest, MESSAGE_ALIVE);
        }
    }
    return true;
}

bool ingest_run(struct ingest *ingest) {
    refresh(ingest, clock_now());
    tell(ingest, MESSAGE_SERVING);
    bool finished = take_rounds(ingest);
    for (size_t i = 0; i < ingest->feed_count; i++)
        state_close(&ingest->feeds[i].state);
    return finished;
}
