/* A small plugin's store, on a simulated clock. */
#include "unit/toy.h"

#include <math.h>
#include <stdlib.h>

#include "common/memory.h"

static const struct plugin_column COLUMNS[] = {
    [TOY_BYTES] = {"bytes", PLUGIN_COUNTER, .value = {"toy_bytes_total", .help = "A \\ byte."},
                   .rate = {.metric = "toy_rate", .hide_zero = true}, .peak.metric = "toy_peak",
                   .overflow.metric = "toy_overflowed"},
    [TOY_TIME] = {"time", PLUGIN_COUNTER, .decimals = 9, .value.metric = "toy_seconds_total",
                  .rate = {.snmp_column = 20, .snmp_name = "Share"}},
    [TOY_LEVEL] = {"level", PLUGIN_GAUGE, .value.metric = "toy_level"},
    [TOY_DOWN] = {"down", PLUGIN_CONDITION, .options = PLUGIN_RAISED_ONCE_CLEARED,
                  .severity = PLUGIN_CRITICAL},
    [TOY_STALE] = {"stale", PLUGIN_CONDITION, .options = PLUGIN_RAISED_WHEN_STALE,
                   .severity = PLUGIN_WARNING},
    [TOY_NAME] = {"name", PLUGIN_TEXT, .options = PLUGIN_SUBJECT, .value.metric = "toy_info"},
    [TOY_STAMP] = {"stamp", PLUGIN_GAUGE, .options = PLUGIN_KEEP_WHEN_STALE},
};

static const struct plugin_table TABLE = {
    "port",
    .max_rows = TOY_MAX_ROWS,
    .history = true,
    .keys = {{.label = "device"}, {.label = "port", .numeric = true}},
    .columns = COLUMNS,
    .column_count = TOY_COLUMNS};

const struct plugin toy_plugin = {PLUGIN_ABI, "toy", .tables = &TABLE, .table_count = 1};

static uint64_t wall(void) {
    return PLUGIN_SECOND;
}

const struct judging toy_judging = {.wall = wall};

struct toy *toy_new(uint64_t interval, size_t budget) {
    struct toy *toy = memory_new(1, sizeof *toy);
    toy->catalogue = catalogue_new(&toy_plugin);
    toy->retention.window = toy->retention.history = 60 * PLUGIN_SECOND;
    toy->retention.budget = budget;
    toy->store = store_new(toy->catalogue, &toy->retention, &toy_judging);
    toy->now = 1000 * PLUGIN_SECOND;
    toy->interval = interval;
    return toy;
}

void toy_free(struct toy *toy) {
    store_free(toy->store);
    catalogue_free(toy->catalogue);
    free(toy);
}

void toy_step(struct toy *toy, const char *device, size_t column, struct plugin_value value) {
    struct plugin_value values[TOY_COLUMNS] = {0};
    values[column] = value;
    toy->now += toy->interval;
    store_submit(toy->store, &(struct plugin_sample){
                                 0, {device, "1"}, values, toy->now, toy->now, toy->interval});
    store_publish(toy->store);
}

size_t toy_rows(struct toy *toy) {
    struct snapshot snapshot;
    store_snapshot(toy->store, &snapshot);
    size_t count = snapshot.tables[0]->count;
    store_release(&snapshot);
    return count;
}

struct cell toy_cell(struct toy *toy, size_t column, enum aspect aspect) {
    struct snapshot snapshot;
    struct view view;
    store_snapshot(toy->store, &snapshot);
    view_open(&view, &snapshot.tables[0]->entries[0], toy->now);
    struct cell cell = view_cell(&view, column, aspect);
    store_release(&snapshot);
    return cell;
}

double toy_number(struct toy *toy, size_t column, enum aspect aspect) {
    struct cell cell = toy_cell(toy, column, aspect);
    return cell.kind == CELL_COUNT    ? (double)cell.count
           : cell.kind == CELL_NUMBER ? cell.number
                                      : NAN;
}
