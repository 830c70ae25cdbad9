/* The services that a plugin is given, and the loop that calls it. */
#include "collector/host.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "collector/record.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/signals.h"

/* The ABI's functions take no context. */
static struct {
    const struct plugin *plugin;
    const struct flags *flags;
    struct plugin_host services;
    struct buffer message;
    uint64_t progressed; /* when the server was last told so */
    int signals;         /* a signalfd */
    uint64_t fresh_until;
    bool awaited, wanted; /* a reader waits for this round, and for the next */
} host;

static void flush(void) {
    while (send(RECORD_SOCKET, host.message.data, host.message.length, MSG_NOSIGNAL) < 0) {
        if (errno != EINTR) {
            log_debug("the server has gone: %m");
            _exit(EXIT_FAILURE);
        }
    }
    host.message.length = 0;
}

static void add(const struct record *record) {
    if (record->sample.table >= host.plugin->table_count) {
        log_error("the plugin named table %u, which it lacks", record->sample.table);
        abort();
    }
    record_write(&host.message, host.plugin, record);
    if (host.message.length > RECORD_MAX_MESSAGE - RECORD_MAX_SIZE)
        flush();
}

static void submit(const struct plugin_sample *sample) {
    struct record record = {.type = RECORD_SAMPLE, .sample = *sample};
    if (!sample->ended)
        record.sample.ended = clock_now();
    if (!sample->began)
        record.sample.began = record.sample.ended;
    if (!sample->interval)
        record.sample.interval = host.services.interval;
    add(&record);
}

static void add_for_rows(struct record *record, const char *const *keys, size_t count) {
    for (; record->key_count < count && record->key_count < PLUGIN_MAX_KEYS; record->key_count++)
        record->sample.keys[record->key_count] = keys[record->key_count];
    add(record);
}

static void keep(unsigned table, const char *const *keys, size_t count) {
    add_for_rows(&(struct record){.type = RECORD_KEEP, .sample.table = table}, keys, count);
}

static void outdate(unsigned table, const char *const *keys, size_t count, uint64_t time) {
    add_for_rows(&(struct record){.type = RECORD_OUTDATE, .sample.table = table, .time = time},
                 keys, count);
}

static void fresh_until(uint64_t time) {
    host.fresh_until = time;
}

static bool is_awaited(void) {
    return host.awaited;
}

static void sweep(unsigned table) {
    add(&(struct record){.type = RECORD_SWEEP, .sample.table = table});
}

static void end(unsigned table, const char *place) {
    add(&(struct record){.type = RECORD_END, .sample.table = table, .place = place});
}

static void progress(void) {
    uint64_t now = clock_now();
    if (now - host.progressed < PLUGIN_SECOND / 2)
        return;
    host.progressed = now;
    record_write(&host.message, host.plugin, &(struct record){.type = RECORD_PROGRESS});
    flush();
}

static struct wire receive(char *room, size_t size) {
    ssize_t length;
    while ((length = recv(RECORD_SOCKET, room, size, 0)) <= 0) {
        if (length == 0 || errno != EINTR) {
            log_debug("the server has gone");
            _exit(EXIT_FAILURE);
        }
    }
    host.wanted |= *room == RECORD_WANTED;
    return (struct wire){.at = room, .end = room + length};
}

static void recall(unsigned table, void (*take)(const struct plugin_sample *row, void *context),
                   void *context) {
    struct catalogue *catalogue = catalogue_new(host.plugin);
    char *room = memory_new(1, RECORD_MAX_MESSAGE);
    struct record record = {.type = RECORD_RECALL, .sample.table = table};
    do {
        add(&record);
        if (host.message.length)
            flush();
        struct wire in;
        do
            in = receive(room, RECORD_MAX_MESSAGE);
        while (*room == RECORD_WANTED);
        struct plugin_value values[PLUGIN_MAX_COLUMNS];
        while (record_read(&in, catalogue, &record, values) && record.type == RECORD_SAMPLE)
            take(&record.sample, context);
    } while (record.type == RECORD_RECALL && record.cursor);
    free(room);
    catalogue_free(catalogue);
}

static const char *flag(const char *name, size_t index) {
    return flags_text(host.flags, name, index);
}

static double number(const char *name) {
    return flags_number(host.flags, name);
}

const struct plugin_host *host_open(const struct plugin *plugin, const struct flags *flags,
                                    bool trial, int eeprom) {
    char interval[256];
    snprintf(interval, sizeof interval, "collector.%s.interval", plugin->name);
    host.plugin = plugin;
    host.flags = flags;
    host.fresh_until = PLUGIN_FOREVER;
    sigset_t signals = signals_stop_or_reload();
    host.signals = signalfd(-1, &signals, SFD_CLOEXEC); /* before the plugin opens any files */
    if (host.signals < 0 || host.signals >= FD_SETSIZE) {
        log_error("cannot have a descriptor to wait for signals on");
        _exit(EXIT_FAILURE);
    }
    host.services = (struct plugin_host){
        .sysfs = flag("path.sysfs", 0),
        .procfs = flag("path.procfs", 0),
        .interval = flags_nanoseconds(flags, interval),
        .once = flags_on(flags, "once"),
        .trial = trial,
        .submit = submit,
        .keep = keep,
        .sweep = sweep,
        .flag = flag,
        .number = number,
        .now = clock_now,
        .next_tick = clock_next_tick,
        .log = log_line,
        .end = end,
        .progress = progress,
        .recall = recall,
        .eeprom = eeprom,
        .fresh_until = fresh_until,
        .is_awaited = is_awaited,
        .outdate = outdate,
    };
    return &host.services;
}

/* False if told to stop. A reader brings the next round forward. So does SIGHUP, for a plugin to
 * read its files. Unlike poll(), select() works however low the limit on descriptors is. */
static bool sleep_until(uint64_t deadline, int signals) {
    fd_set readable;
    int ready;
    do {
        FD_ZERO(&readable);
        FD_SET(signals, &readable);
        FD_SET(RECORD_SOCKET, &readable);
        uint64_t now = clock_now();
        struct timespec timeout =
            clock_to_timespec(deadline > now && !host.wanted ? deadline - now : 0);
        ready = pselect(MAX(signals, RECORD_SOCKET) + 1, &readable, NULL, NULL, &timeout, NULL);
    } while (ready < 0 && errno == EINTR);
    struct signalfd_siginfo signal;
    if (ready > 0 && FD_ISSET(signals, &readable) && read(signals, &signal, sizeof signal) > 0) {
        host.services.hangups += signal.ssi_signo == SIGHUP;
        return signal.ssi_signo == SIGHUP;
    }
    if (ready > 0 && FD_ISSET(RECORD_SOCKET, &readable))
        receive(&(char){0}, 1);
    return ready >= 0;
}

void host_run(void *state, uint32_t fingerprint) {
    record_write(&host.message, host.plugin,
                 &(struct record){.type = RECORD_HELLO, .fingerprint = fingerprint});
    uint64_t cpu_before = 0;
    struct record_round round;
    do {
        uint64_t began = host.progressed = clock_now();
        round.awaited = host.awaited = host.wanted;
        host.wanted = false;
        round.next = host.plugin->collect(state);
        round.fresh_until = host.fresh_until;
        if (!round.next)
            round.next = clock_next_tick(host.services.interval);
        round.duration = clock_now() - began;
        round.cpu_time = clock_cpu() - cpu_before;
        cpu_before += round.cpu_time;
        record_write(&host.message, host.plugin,
                     &(struct record){.type = RECORD_ROUND, .round = round});
        flush();
    } while (!host.services.once && sleep_until(round.next, host.signals));
    buffer_free(&host.message);
}
