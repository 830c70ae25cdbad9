/* The server's main thread: the one writer of every store. */
#include "daemon/ingest.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "daemon/control.h"
#include "daemon/introspect.h"
#include "daemon/service.h"

/* The exporter's own tables are refreshed on the back of a collector's round, about once a second,
 * and by a wake-up of their own only if no round comes. */
#define REFRESH_EARLIEST (PLUGIN_SECOND * 9 / 10)
#define REFRESH_LATEST (2 * PLUGIN_SECOND)

enum { EVENT_SIGNAL, EVENT_CONTROL, EVENT_FEEDS };

struct ingest {
    const struct config *config;
    struct retention *retention;
    int control, signals;
    struct stores stores;
    struct feed *feeds;
    size_t feed_count;
    struct pollfd *events;
    void (*watcher)(void *context);
    void *watcher_context;

    uint64_t started; /* by the wall clock */
    uint64_t refreshed;
    uint64_t watchdog_interval, watchdog_due;
    bool said_short;
};

struct ingest *ingest_new(const struct config *config, struct retention *retention, int control) {
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigaddset(&stop, SIGINT);
    size_t count = config->enabled_count;
    struct ingest *ingest = memory_new(1, sizeof *ingest);
    *ingest = (struct ingest){
        .config = config,
        .retention = retention,
        .control = control,
        .signals = signalfd(-1, &stop, SFD_CLOEXEC),
        .stores = {memory_new(1 + count, sizeof(struct store *)), 1 + count},
        .feeds = memory_new(count, sizeof *ingest->feeds),
        .feed_count = count,
        .events = memory_new(EVENT_FEEDS + count, sizeof *ingest->events),
        .started = clock_wall(),
        .watchdog_interval = service_watchdog_interval(),
    };
    ingest->watchdog_due = ingest->watchdog_interval ? 0 : PLUGIN_FOREVER;
    ingest->stores.items[0] = store_new(config->registry.own, retention);
    for (size_t i = 0; i < count; i++) {
        const struct registered *plugin = config->enabled[i];
        ingest->stores.items[1 + i] = store_new(plugin->catalogue, retention);
        feed_init(&ingest->feeds[i], ingest->stores.items[1 + i], plugin->fingerprint,
                  config_timeout_seconds(plugin) * PLUGIN_SECOND);
    }
    introspect(&ingest->stores, ingest->feeds, ingest->started);
    return ingest;
}

void ingest_free(struct ingest *ingest) {
    for (size_t i = 0; i < ingest->feed_count; i++)
        feed_close(&ingest->feeds[i]);
    for (size_t i = 0; i < ingest->stores.count; i++)
        store_free(ingest->stores.items[i]);
    close(ingest->signals);
    free(ingest->stores.items);
    free(ingest->feeds);
    free(ingest->events);
    free(ingest);
}

void ingest_keep_state(struct ingest *ingest, int folder) {
    for (size_t i = 0; i < ingest->feed_count; i++)
        state_load(&ingest->feeds[i].state, folder, ingest->feeds[i].store, clock_now());
}

void ingest_watch(struct ingest *ingest, void (*watcher)(void *context), void *context) {
    ingest->watcher = watcher;
    ingest->watcher_context = context;
}

const struct stores *ingest_stores(const struct ingest *ingest) {
    return &ingest->stores;
}

static void tell(const struct ingest *ingest, enum control_type type) {
    control_send(ingest->control, (struct control){.type = type}, -1);
}

/* A collector that has given its one round is left alone: its exit is no failure. */
static bool is_finished(const struct ingest *ingest, const struct feed *feed) {
    return ingest->config->once && store_health(feed->store) != STORE_STARTING;
}

static void wait_for_events(struct ingest *ingest) {
    uint64_t deadline = ingest->refreshed + REFRESH_LATEST;
    deadline = ingest->watchdog_due < deadline ? ingest->watchdog_due : deadline;
    ingest->events[EVENT_SIGNAL] = (struct pollfd){ingest->signals, .events = POLLIN};
    ingest->events[EVENT_CONTROL] = (struct pollfd){ingest->control, .events = POLLIN};
    for (size_t i = 0; i < ingest->feed_count; i++) {
        const struct feed *feed = &ingest->feeds[i];
        bool finished = is_finished(ingest, feed);
        ingest->events[EVENT_FEEDS + i] =
            (struct pollfd){finished ? -1 : feed->socket, .events = POLLIN};
        deadline = !finished && feed->deadline < deadline ? feed->deadline : deadline;
    }
    poll(ingest->events, EVENT_FEEDS + ingest->feed_count, clock_timeout(deadline));
}

/* Returns whether its health changed. */
static bool serve_feed(struct ingest *ingest, size_t index) {
    struct feed *feed = &ingest->feeds[index];
    enum store_health before = store_health(feed->store);
    if (ingest->events[EVENT_FEEDS + index].revents)
        feed_read(feed);
    if (!is_finished(ingest, feed) && feed_is_overdue(feed, clock_now()))
        control_send(ingest->control, (struct control){CONTROL_OVERDUE, (uint32_t)index, feed->pid},
                     -1);
    return store_health(feed->store) != before;
}

/* Fails if the supervisor has gone. */
static bool accept_collector(struct ingest *ingest) {
    struct control message;
    int socket = -1;
    if (!control_receive(ingest->control, &message, &socket))
        return false;
    feed_connect(&ingest->feeds[message.collector], socket, message.pid, clock_now());
    return true;
}

static void refresh(struct ingest *ingest, uint64_t now) {
    ingest->refreshed = now;
    introspect(&ingest->stores, ingest->feeds, ingest->started);
    if (ingest->watcher)
        ingest->watcher(ingest->watcher_context);
    if (!ingest->said_short && ingest->retention->short_of_budget) {
        ingest->said_short = true;
        log_warn("some rows keep less than --history.duration; raise --history.max-megabytes. "
                 "Rates and peaks are not affected");
    }
}

static bool take_rounds(struct ingest *ingest) {
    while (!(ingest->config->once && store_all_ready(&ingest->stores))) {
        wait_for_events(ingest);
        bool changed = false;
        for (size_t i = 0; i < ingest->feed_count; i++)
            changed |= serve_feed(ingest, i);
        if (ingest->events[EVENT_SIGNAL].revents ||
            (ingest->events[EVENT_CONTROL].revents && !accept_collector(ingest)))
            return false;

        uint64_t now = clock_now();
        if (changed || now >= ingest->refreshed + REFRESH_EARLIEST)
            refresh(ingest, now);
        if (now >= ingest->watchdog_due) {
            ingest->watchdog_due = now + ingest->watchdog_interval;
            tell(ingest, CONTROL_ALIVE);
        }
    }
    return true;
}

bool ingest_run(struct ingest *ingest) {
    tell(ingest, CONTROL_SERVING);
    bool finished = take_rounds(ingest);
    for (size_t i = 0; i < ingest->feed_count; i++)
        state_close(&ingest->feeds[i].state);
    return finished;
}
