/* The server's real stores, rules and saved state, on simulated clocks. */
#include "unit/server.h"

#include <stdio.h>
#include <stdlib.h>

#include "daemon/commands.h"
#include "daemon/totals.h"
#include "unit/unit.h"

#define ROUTINE (60 * PLUGIN_SECOND)

struct server server;

static struct {
    const struct plugin *plugin;
    struct catalogue *catalogue;
    struct retention retention;
    struct judging judging;
    struct stores stores;
    struct database database;
    struct buffer totals;
    uint64_t totals_written, totals_touched; /* by the monotonic clock, and by the wall clock */
    struct remembered remembered;
    char boot[16];
    unsigned boots;
} own;

static uint64_t wall(void) {
    return (uint64_t)((int64_t)server.now + server.wall_offset);
}

static struct moment moment(void) {
    return (struct moment){server.host_name, own.boot, server.now, wall()};
}

static void take_event(const struct event *event, void *unused) {
    (void)unused;
    struct journal_entry *entry = batch_entry(event, 0, 0);
    buffer_format(&server.events, "%s %s\n", entry->texts[ENTRY_EVENT], entry->texts[ENTRY_PATH]);
    free(entry);
}

static void submit(const struct plugin_sample *given) {
    struct plugin_sample sample = *given;
    sample.ended = sample.ended ? sample.ended : server.now;
    sample.began = sample.began ? sample.began : sample.ended;
    sample.interval = sample.interval ? sample.interval : server.host.interval;
    assert_true(store_submit(server.store, &sample));
}

static void keep(unsigned table, const char *const *keys, size_t count) {
    store_keep(server.store, table, keys, count);
}

static void sweep(unsigned table) {
    store_sweep(server.store, table, server.now);
}

static void end(unsigned table, const char *place) {
    store_end(server.store, table, place);
}

static void outdate(unsigned table, const char *const *keys, size_t count, uint64_t time) {
    store_outdate(server.store, table, keys, count, time);
}

static void fresh_until(uint64_t time) {
    server.fresh_until = time;
}

static bool is_awaited(void) {
    return server.awaited;
}

static void progress(void) {
}

static void recall(unsigned table, void (*take)(const struct plugin_sample *row, void *context),
                   void *context) {
    struct plugin_sample row;
    struct plugin_value values[PLUGIN_MAX_COLUMNS];
    for (uint64_t cursor = 0; store_recall(server.store, table, &cursor, &row, values);)
        take(&row, context);
}

static const char *flag(const char *name, size_t index) {
    return flags_text(server.flags, name, index);
}

static double number(const char *name) {
    return flags_number(server.flags, name);
}

static uint64_t now(void) {
    return server.now;
}

static uint64_t next_tick(uint64_t interval) {
    return (server.now / interval + 1) * interval;
}

void server_open(const struct plugin *plugin, char *const *words, uint64_t interval) {
    server = (struct server){.now = 1000 * PLUGIN_SECOND,
                             .host_name = "node01",
                             .forgetful = server.forgetful,
                             .wall_offset = 1800000000 * (int64_t)PLUGIN_SECOND,
                             .flags = flags_new(),
                             .host = {.interval = interval,
                                      .eeprom = -1,
                                      .submit = submit,
                                      .keep = keep,
                                      .sweep = sweep,
                                      .flag = flag,
                                      .number = number,
                                      .now = now,
                                      .next_tick = next_tick,
                                      .end = end,
                                      .recall = recall,
                                      .fresh_until = fresh_until,
                                      .is_awaited = is_awaited,
                                      .outdate = outdate,
                                      .progress = progress}};
    flags_define(server.flags, plugin->flags, plugin->flag_count);
    assert_true(flags_parse(server.flags, words, 0));
    memset(&own, 0, sizeof own);
    own.plugin = plugin;
    own.catalogue = catalogue_new(plugin);
    own.retention.window = 60 * PLUGIN_SECOND;
    own.judging = (struct judging){server.flags, &server.acks, wall, .tell = take_event};
    own.stores = (struct stores){&server.store, 1};
    own.database = (struct database){.folder = -1, .max_events = 1};
    database_open(&own.database);
    server_start();
}

void server_close(void) {
    server_end(SERVER_KILLED);
    database_close(&own.database);
    catalogue_free(own.catalogue);
    buffer_free(&own.totals);
    buffer_free(&server.events);
    flags_free(server.flags);
    server.forgetful = false;
}

static void save_totals(bool final) {
    unsigned changes = 0;
    for (size_t i = 0; i < own.catalogue->table_count; i++)
        changes |= store_table(server.store, i)->changes;
    bool routine = (changes & TABLE_TOTALS_CHANGED) && server.now >= own.totals_written + ROUTINE;
    if (wall() >= own.totals_touched + TOTALS_TOUCH_INTERVAL)
        own.totals_touched = wall();
    if (!final && own.totals_written && !routine && !(changes & TABLE_TOTALS_URGENT))
        return;
    for (size_t i = 0; i < own.catalogue->table_count; i++)
        store_table(server.store, i)->changes &=
            ~(unsigned)(TABLE_TOTALS_CHANGED | TABLE_TOTALS_URGENT);
    own.totals.length = 0;
    totals_write(&own.totals, server.store, own.boot, final);
    own.totals_written = server.now;
    own.totals_touched = wall();
}

static void save_subjects(bool final) {
    if (server.forgetful)
        return;
    if (final)
        own.remembered.routine_due = 0;
    struct batch batch = {0};
    struct moment present = moment();
    remembered_save(&own.remembered, &present, &batch);
    assert_true(!batch.record_count || database_write(&own.database, &batch));
    batch_free(&batch);
}

void server_end_round(void) {
    save_totals(false);
    store_end_round(server.store, server.now);
    commands_expire(&(struct commands){&own.stores, &own.judging});
    save_subjects(false);
}

void server_end(enum server_ending ending) {
    if (ending == SERVER_STOPPED) {
        save_totals(true);
        save_subjects(true);
    }
    store_free(server.store);
    server.store = NULL;
    acks_free(&server.acks);
}

void server_start(void) {
    server.store = store_new(own.catalogue, &own.retention, &own.judging);
    store_set_interval(server.store, server.host.interval);
    if (own.totals.length)
        totals_read(server.store, own.totals.data, own.totals.length, own.boot);
    struct moment present = moment();
    own.remembered = (struct remembered){&own.stores, .acks = &server.acks};
    uint64_t watched_until =
        totals_watched_until(own.totals.data, own.totals.length, own.totals_touched);
    remembered_restore(&own.remembered, &own.database, &present, &watched_until);
    own.totals_written = 0;
}

void server_reboot(uint64_t uptime) {
    server.wall_offset += (int64_t)server.now;
    server.now = uptime;
    snprintf(own.boot, sizeof own.boot, "boot %u", ++own.boots);
}

int64_t server_command(const char *command, const char *pattern, double seconds) {
    json_t *request = json_pack("{ss ss sf ss}", "command", command, "pattern", pattern, "seconds",
                                seconds, "why", "a test");
    json_t *answer = commands_run(&(struct commands){&own.stores, &own.judging}, request, 0);
    assert_null(json_object_get(answer, "error"));
    int64_t matched = json_integer_value(json_object_get(answer, "matched"));
    json_decref(request);
    json_decref(answer);
    save_subjects(false);
    return matched;
}

static bool has_keys(const struct row *row, const char *joined) {
    for (size_t i = 0; i + 1 < row->key_length; i++)
        if (*joined++ != (row->key[i] ? row->key[i] : ' '))
            return false;
    return !*joined;
}

/* The store still holds what it points to. */
static struct entry find_entry(unsigned table, const char *keys) {
    struct snapshot snapshot;
    struct entry found = {0};
    store_snapshot(server.store, &snapshot);
    for (size_t i = 0; i < snapshot.tables[table]->count; i++)
        if (has_keys(snapshot.tables[table]->entries[i].row, keys))
            found = snapshot.tables[table]->entries[i];
    store_release(&snapshot);
    return found;
}

static struct cell find_cell(unsigned table, const char *keys, unsigned column) {
    struct entry entry = find_entry(table, keys);
    struct view view;
    if (!entry.row)
        return (struct cell){.kind = CELL_ABSENT};
    view_open(&view, &entry, server.now);
    return view_cell(&view, column, ASPECT_VALUE);
}

int64_t server_value(unsigned table, const char *keys, unsigned column) {
    struct cell cell = find_cell(table, keys, column);
    return cell.kind == CELL_COUNT    ? (int64_t)cell.count
           : cell.kind == CELL_NUMBER ? (int64_t)cell.number
                                      : -1;
}

const char *server_text(unsigned table, const char *keys, unsigned column) {
    struct cell cell = find_cell(table, keys, column);
    return cell.kind == CELL_TEXT ? cell.text : NULL;
}

const struct condition *server_condition(unsigned table, const char *keys, unsigned column) {
    return conditions_find(find_entry(table, keys).conditions, column);
}

size_t server_rows(unsigned table) {
    struct snapshot snapshot;
    store_snapshot(server.store, &snapshot);
    size_t count = snapshot.tables[table]->count;
    store_release(&snapshot);
    return count;
}

enum verdict_level server_verdict(const char *ignored) {
    struct verdict verdict =
        verdict_new(&own.stores, (struct verdict_request){own.plugin->name, ignored}, server.now);
    enum verdict_level level = verdict.level;
    verdict_free(&verdict);
    return level;
}

size_t server_count_events(const char *start) {
    size_t count = 0;
    for (const char *line = buffer_text(&server.events); *line; line = strchr(line, '\n') + 1)
        count += strncmp(line, start, strlen(start)) == 0;
    return count;
}
