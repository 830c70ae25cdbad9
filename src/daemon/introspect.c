/* Fills the exporter's own tables. */
#include "daemon/introspect.h"

#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/clock.h"
#include "core/raised.h"
#include "core/self.h"

#define QUOTE(number) #number
#define VERSION_TEXT(major, minor) QUOTE(major) "." QUOTE(minor)

struct round {
    struct store *own;
    uint64_t now;
    unsigned raised, worst;
    bool in_doubt; /* something is suspected */
    bool starting; /* the collector being listed has yet to report */
};

static void submit(const struct round *round, struct plugin_sample sample) {
    sample.began = sample.ended = round->now;
    sample.interval = PLUGIN_FOREVER;
    store_submit(round->own, &sample);
}

static double count_descriptors(void) {
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return NAN;
    double count = -1; /* its own */
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

static void read_memory(struct plugin_value *values) {
    FILE *file = fopen("/proc/self/statm", "re");
    char line[128];
    if (file && fgets(line, sizeof line, file)) {
        char *rest = NULL;
        values[SELF_PROCESS_VIRTUAL] = plugin_number(strtod(line, &rest) * getpagesize());
        values[SELF_PROCESS_RESIDENT] = plugin_number(strtod(rest, NULL) * getpagesize());
    }
    if (file)
        fclose(file);
}

static void report_process(const struct round *round, uint64_t started) {
    struct rlimit limit;
    struct plugin_value values[SELF_PROCESS_COLUMNS] = {
        [SELF_PROCESS_VERSION] = plugin_text(PACKAGE_VERSION),
        [SELF_PROCESS_ABI] = plugin_text(VERSION_TEXT(PLUGIN_ABI_MAJOR, PLUGIN_ABI_MINOR)),
        [SELF_PROCESS_CPU] = plugin_verbatim(clock_cpu() / 1000),
        [SELF_PROCESS_OPEN_FDS] = plugin_number(count_descriptors()),
        [SELF_PROCESS_MAX_FDS] =
            plugin_number(getrlimit(RLIMIT_NOFILE, &limit) == 0 ? (double)limit.rlim_cur : NAN),
        [SELF_PROCESS_START] = plugin_number(floor((double)started / 1e7) / 100),
    };
    read_memory(values);
    submit(round, (struct plugin_sample){SELF_PROCESS, .values = values});
}

static void report_collector(const struct round *round, const struct feed *feed) {
    const struct catalogue *catalogue = store_catalogue(feed->store);
    const char *name = catalogue->plugin->name;
    enum store_health health = store_health(feed->store);
    struct plugin_value values[SELF_COLLECTOR_COLUMNS] = {
        [SELF_COLLECTOR_UP] =
            plugin_number(health == STORE_STARTING ? NAN : (double)(health == STORE_UP)),
        [SELF_COLLECTOR_RESTARTS] = plugin_verbatim(feed->starts ? feed->starts - 1 : 0),
        [SELF_COLLECTOR_DURATION] =
            plugin_number(health == STORE_UP ? (double)feed->duration / 1e9 : NAN),
        [SELF_COLLECTOR_CPU] = plugin_verbatim(feed->cpu_time / 1000),
        [SELF_COLLECTOR_BAD_RECORDS] = plugin_verbatim(feed->bad_records),
        [SELF_COLLECTOR_DOWN] =
            plugin_number(health == STORE_STARTING ? NAN : (double)(health == STORE_DOWN)),
    };
    submit(round, (struct plugin_sample){SELF_COLLECTOR, {name}, .values = values});

    for (size_t i = 0; i < catalogue->table_count; i++) {
        const struct table *table = store_table(feed->store, i);
        struct plugin_value sizes[SELF_TABLE_COLUMNS] = {
            [SELF_TABLE_ROWS] = plugin_number((double)table->row_count),
            [SELF_TABLE_REFUSED] = plugin_verbatim(table->refused),
        };
        submit(round, (struct plugin_sample){SELF_TABLE,
                                             {name, catalogue->tables[i].declared->name},
                                             .values = sizes});
    }
}

/* A condition from before a restart is muted until its collector has reported, so that SNMP does
 * not notify one that has ended meanwhile. */
static void report_raised(const struct raised *raised, void *context) {
    struct round *round = context;
    const struct plugin_column *column = raised->column;
    const struct condition *condition = raised->condition;
    if (!condition) {
        round->in_doubt |= column->severity > PLUGIN_NOTICE;
        return;
    }
    round->raised++;
    if (!condition->acknowledged && column->severity > round->worst)
        round->worst = column->severity;
    struct plugin_value values[SELF_RAISED_COLUMNS] = {
        [SELF_RAISED_SEVERITY] = plugin_number(column->severity),
        [SELF_RAISED_MEANING] = plugin_text(column->meaning),
        [SELF_RAISED_ADVICE] = plugin_text(column->advice),
        [SELF_RAISED_EVIDENCE] = plugin_text(condition->evidence),
        [SELF_RAISED_SINCE] = plugin_number(condition_since(condition)),
        [SELF_RAISED_ACKNOWLEDGED] = plugin_number(condition->acknowledged),
        [SELF_RAISED_UNCONFIRMED] = plugin_number(raised->unconfirmed),
        [SELF_RAISED_MUTED] = plugin_text(condition->acknowledged ? "acknowledged"
                                          : round->starting && condition->unconfirmed ? "starting"
                                                                                      : NULL),
    };
    submit(round, (struct plugin_sample){SELF_RAISED,
                                         {raised->plugin->name, column->name, condition->title},
                                         .values = values});
}

static void report_conditions(struct round *round, struct store *store) {
    struct snapshot snapshot;
    store_snapshot(store, &snapshot);
    round->starting = snapshot.health == STORE_STARTING;
    raised_visit(store, &snapshot, round->now, report_raised, round);
    store_release(&snapshot);
}

void introspect(const struct stores *stores, const struct feed *feeds, uint64_t started) {
    struct round round = {.own = stores->items[0], .now = clock_now()};
    report_process(&round, started);
    bool ready = true;
    for (size_t i = 1; i < stores->count; i++) {
        report_collector(&round, &feeds[i - 1]);
        ready = ready && store_health(stores->items[i]) != STORE_STARTING;
    }
    store_sweep(round.own, SELF_COLLECTOR, round.now);
    store_publish(round.own); /* its own conditions are listed like any other's */

    for (size_t i = 0; i < stores->count; i++)
        report_conditions(&round, stores->items[i]);
    store_sweep(round.own, SELF_RAISED, round.now);
    bool known = round.worst || (ready && !round.in_doubt);
    struct plugin_value summary[SELF_SUMMARY_COLUMNS] = {
        [SELF_SUMMARY_WORST] = plugin_number(known ? (double)round.worst : NAN),
        [SELF_SUMMARY_COUNT] = plugin_number(round.raised),
    };
    submit(&round, (struct plugin_sample){SELF_SUMMARY, .values = summary});
    /* Only now are we ready, so that a scrape after /-/ready finds every collector's state. */
    if (ready)
        store_end_round(round.own, round.now);
    else
        store_publish(round.own);
}
