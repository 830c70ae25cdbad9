/* What each column of the tables of ports, cables and jobs says. A dash is unknown, never zero. */
#include "hcactl/top_tables.h"

#include <stdarg.h>
#include <stdlib.h>

#include "common/memory.h"
#include "hcactl/phy_words.h"

struct listing {
    const struct item *items;
    const json_t *columns;
    bool zoomed;
};

enum { PORT_DOWN = 1, PORT_ACTIVE = 4, PORT_LINK_UP = 5 };

static const char *const THREAD_STATES[] = {"work", "serial", "barrier", "taskwait",
                                            "lock", "idle",   "unknown"};

enum ink tables_ink(enum level level) {
    static const enum ink INKS[] = {
        [LEVEL_IGNORED] = INK_PLAIN,     [LEVEL_ACKNOWLEDGED] = INK_FAINT,
        [LEVEL_NOTICE] = INK_NOTICE,     [LEVEL_OK] = INK_GOOD,
        [LEVEL_WARNING] = INK_WARNING,   [LEVEL_UNKNOWN] = INK_UNKNOWN,
        [LEVEL_CRITICAL] = INK_CRITICAL,
    };
    return INKS[level];
}

__attribute__((format(printf, 2, 3))) static void say(struct cell *cell, const char *format, ...) {
    size_t length = strlen(cell->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cell->text + length, sizeof cell->text - length, format, arguments);
    va_end(arguments);
}

static void say_unknown(struct cell *cell) {
    say(cell, "-");
    cell->ink = INK_FAINT;
}

static void say_number(struct cell *cell, double number, int decimals) {
    if (isnan(number))
        say_unknown(cell);
    else
        say(cell, "%.*f", decimals, number);
}

/* Three figures and an SI prefix. */
static void say_scaled(struct cell *cell, double number) {
    static const char *const PREFIXES[] = {"", "k", "M", "G", "T", "P", "E"};
    size_t power = 0;
    for (; number >= 999.5 && power + 1 < PLUGIN_COUNT(PREFIXES); power++)
        number /= 1000;
    say_number(cell, number, power && number < 99.95 ? 1 : 0);
    say(cell, "%s", PREFIXES[power]);
}

static const struct item *item_at(size_t row, const void *context) {
    return &((const struct listing *)context)->items[row];
}

static const json_t *part(const char *name, size_t row, const void *context) {
    return json_object_get(item_at(row, context)->row, name);
}

/* The name that the daemon's catalogue gives a port's value in this column, or NULL. */
static const char *state_name(const char *column, size_t row, const void *context) {
    const json_t *columns = ((const struct listing *)context)->columns;
    double number = member_number(part("values", row, context), column);
    for (size_t i = 0; i < json_array_size(columns) && number >= 0 && number < 256; i++) {
        const json_t *states = json_object_get(json_array_get(columns, i), "states");
        const char *name = json_string_value(json_array_get(states, (size_t)number));
        if (member_is(json_array_get(columns, i), "name", column))
            return name && *name ? name : NULL;
    }
    return NULL;
}

/* Defines a column's function. */
#define FILL(name) static void name(struct cell *cell, size_t row, const void *context)
#define VALUES part("values", row, context)
#define RATES part("rates", row, context)

FILL(fill_name) {
    say(cell, "%s", item_at(row, context)->name);
    cell->ink = tables_ink(item_at(row, context)->level);
}

/* Returns whether there was something worse to say than the plain state. */
static bool say_trouble(struct cell *cell, const struct item *item) {
    cell->ink = tables_ink(item->level);
    say(cell, "%s", item->conditions);
    if (!*cell->text && json_is_true(json_object_get(item->row, "stale"))) {
        say(cell, "unknown");
        cell->ink = INK_UNKNOWN;
    }
    return *cell->text;
}

FILL(fill_port_state) {
    double state = member_number(VALUES, "state");
    const char *name = state_name("state", row, context);
    const char *physical = state_name("physical_state", row, context);
    if (state == PORT_DOWN && physical && member_number(VALUES, "physical_state") != PORT_LINK_UP)
        name = physical;
    if (!say_trouble(cell, item_at(row, context))) {
        cell->ink = state == PORT_ACTIVE ? INK_GOOD : INK_FAINT;
        say(cell, "%s", name ? name : "-");
    } else if (name && state != PORT_ACTIVE) {
        say(cell, " (%s)", name);
    }
}

/* A link that is down still reports some rate. */
FILL(fill_link) {
    double rate = member_number(VALUES, "link_rate_bytes_per_second");
    if (isnan(rate) || member_number(VALUES, "state") == PORT_DOWN)
        say_unknown(cell);
    else
        say(cell, "%gG", rate * 8e-9);
}

static const double *trail_of(enum direction direction, size_t row, const void *context) {
    return item_at(row, context)->trail.rates[direction];
}

FILL(fill_transmit) {
    say_scaled(cell, 8 * trail_of(TRANSMIT, row, context)[TRAIL_LENGTH - 1]);
}

FILL(fill_receive) {
    say_scaled(cell, 8 * trail_of(RECEIVE, row, context)[TRAIL_LENGTH - 1]);
}

FILL(fill_peak) {
    const json_t *peaks = json_object_get(item_at(row, context)->traffic, "peaks");
    say_scaled(cell, 8 * fmax(member_number(peaks, "transmit_bytes"),
                              member_number(peaks, "receive_bytes")));
}

static void spark(struct cell *cell, enum direction direction, size_t row, const void *context) {
    cell->ceiling = ((const struct listing *)context)->zoomed
                        ? NAN
                        : member_number(VALUES, "link_rate_bytes_per_second");
    for (size_t i = 0; i < TRAIL_LENGTH; i++)
        cell->ceiling = fmax(cell->ceiling, fmax(trail_of(TRANSMIT, row, context)[i],
                                                 trail_of(RECEIVE, row, context)[i]));
    cell->sparks = trail_of(direction, row, context);
    cell->spark_count = TRAIL_LENGTH;
    cell->ink = direction == TRANSMIT ? INK_TRANSMIT : INK_RECEIVE;
}

FILL(fill_transmit_trail) {
    spark(cell, TRANSMIT, row, context);
}

FILL(fill_receive_trail) {
    spark(cell, RECEIVE, row, context);
}

struct errors {
    double total, rate; /* NaN if no kind is known */
    const char *worst;  /* the column of the kind that rises fastest, or else has most */
    bool stuck;
};

static double add_known(double sum, double number) {
    return isnan(sum) ? number : isnan(number) ? sum : sum + number;
}

static struct errors sum_errors(size_t row, const void *context) {
    const json_t *columns = ((const struct listing *)context)->columns;
    struct errors errors = {NAN, NAN, NULL, false};
    double worst_rate = 0;
    double worst_total = 0;
    for (size_t i = 0; i < json_array_size(columns); i++) {
        if (!member_is(json_array_get(columns, i), "metric", "hca_port_errors_total"))
            continue;
        const char *name = member_text(json_array_get(columns, i), "name");
        double total = member_number(VALUES, name);
        double rate = member_number(RATES, name);
        errors.total = add_known(errors.total, total);
        errors.rate = add_known(errors.rate, rate);
        errors.stuck |= json_object_get(part("overflowed", row, context), name) != NULL;
        if (rate > worst_rate || (worst_rate == 0 && total > worst_total)) {
            errors.worst = name;
            worst_rate = fmax(rate, 0);
            worst_total = total;
        }
    }
    return errors;
}

FILL(fill_errors) {
    struct errors errors = sum_errors(row, context);
    cell->ink = errors.rate > 0 ? INK_WARNING : errors.total > 0 ? INK_PLAIN : INK_FAINT;
    say(cell, "%s", errors.stuck ? ">" : "");
    say_scaled(cell, errors.total);
}

FILL(fill_worst_error) {
    struct errors errors = sum_errors(row, context);
    if (!errors.worst)
        return;
    const char *suffix = strstr(errors.worst, "_errors");
    double gain = member_number(part("gains", row, context), errors.worst);
    cell->ink = gain > 0 ? INK_WARNING : INK_FAINT;
    if (gain > 0) {
        say(cell, "+");
        say_scaled(cell, gain);
        say(cell, " ");
    }
    say(cell, "%.*s", suffix ? (int)(suffix - errors.worst) : 64, errors.worst);
}

FILL(fill_peer) {
    if (member_is(VALUES, "peer_port", ""))
        return;
    static const char *const PLACES[] = {"peer_system", "peer_board", "peer_chip"};
    for (size_t i = 0; i < PLUGIN_COUNT(PLACES); i++)
        if (!member_is(VALUES, PLACES[i], ""))
            say(cell, "%s%s", *cell->text ? "/" : "", member_text(VALUES, PLACES[i]));
    say(cell, " port %s", member_text(VALUES, "peer_port"));
}

static const struct column PORT_COLUMNS[] = {
    {"PORT", 0, 14, 32, false, fill_name},
    {"STATE", 1, 14, 40, false, fill_port_state},
    {"LINK", 6, 6, 6, true, fill_link},
    {"TX b/s", 3, 6, 6, true, fill_transmit},
    {"", 4, 6, TRAIL_LENGTH, false, fill_transmit_trail},
    {"RX b/s", 3, 6, 6, true, fill_receive},
    {"", 4, 6, TRAIL_LENGTH, false, fill_receive_trail},
    {"PEAK", 8, 5, 5, true, fill_peak},
    {"ERRORS", 2, 6, 6, true, fill_errors},
    {"MOSTLY", 5, 14, 36, false, fill_worst_error},
    {"OTHER END", 7, 26, 48, false, fill_peer},
};

void tables_ports(struct canvas *canvas, const struct sample *sample, bool zoomed) {
    struct listing listing = {sample->ports.items, sample_port_columns(sample), zoomed};
    canvas_table(canvas, PORT_COLUMNS, PLUGIN_COUNT(PORT_COLUMNS), sample->ports.count, &listing);
}

#define PHYSICAL item_at(row, context)->physical

FILL(fill_serial) {
    say(cell, "%s", member_text(PHYSICAL, "serial"));
}

FILL(fill_module) {
    say(cell, "%s", member_text(PHYSICAL, "vendor"));
    say(cell, "%s%s", *cell->text ? " " : "", member_text(PHYSICAL, "part"));
}

FILL(fill_celsius) {
    say_number(cell, member_number(PHYSICAL, "temperature_celsius"), 0);
}

static void say_weakest(struct cell *cell, const json_t *physical, const char *column) {
    const json_t *lanes = json_object_get(physical, "lanes");
    double watts = NAN;
    for (size_t i = 0; i < json_array_size(lanes); i++)
        watts = fmin(watts, member_number(json_array_get(lanes, i), column));
    say_number(cell, phy_words_dbm(watts), 1);
}

FILL(fill_received_light) {
    say_weakest(cell, PHYSICAL, "receive_power_watts");
}

FILL(fill_sent_light) {
    say_weakest(cell, PHYSICAL, "transmit_power_watts");
}

static void say_ratio(struct cell *cell, double ratio) {
    if (ratio > 0)
        say(cell, "%.0e", ratio);
    else
        say_number(cell, ratio, 0);
}

FILL(fill_raw_ratio) {
    say_ratio(cell, member_number(PHYSICAL, "raw_ratio"));
}

FILL(fill_effective_ratio) {
    say_ratio(cell, member_number(PHYSICAL, "effective_ratio"));
}

FILL(fill_symbol_ratio) {
    cell->ink = member_number(PHYSICAL, "symbol_ratio") > 0 ? INK_WARNING : INK_PLAIN;
    say_ratio(cell, member_number(PHYSICAL, "symbol_ratio"));
}

FILL(fill_last_down) {
    say(cell, "%s", member_text(PHYSICAL, "last_down"));
}

static const struct column PHYSICAL_COLUMNS[] = {
    {"CABLE AT", 0, 14, 32, false, fill_name},
    {"SERIAL", 1, 16, 16, false, fill_serial},
    {"MODULE", 7, 14, 33, false, fill_module},
    {"TEMP C", 4, 6, 6, true, fill_celsius},
    {"RX dBm", 3, 6, 6, true, fill_received_light},
    {"TX dBm", 5, 6, 6, true, fill_sent_light},
    {"RAW BER", 4, 7, 7, true, fill_raw_ratio},
    {"EFFECTIVE", 6, 9, 9, true, fill_effective_ratio},
    {"SYMBOL", 2, 6, 6, true, fill_symbol_ratio},
    {"LAST DOWN", 8, 24, 80, false, fill_last_down},
};

void tables_physical_layer(struct canvas *canvas, const struct sample *sample) {
    struct item *items = memory_new(sample->ports.count, sizeof *items);
    size_t count = 0;
    for (size_t i = 0; i < sample->ports.count; i++)
        if (sample->ports.items[i].physical)
            items[count++] = sample->ports.items[i];
    if (count) {
        canvas_table(canvas, PHYSICAL_COLUMNS, PLUGIN_COUNT(PHYSICAL_COLUMNS), count,
                     &(struct listing){.items = items});
        canvas_end_line(canvas);
    }
    free(items);
}

FILL(fill_command) {
    say(cell, "%s", member_text(part("keys", row, context), "command"));
}

FILL(fill_user) {
    say(cell, "%s", member_text(VALUES, "user"));
}

FILL(fill_job_state) {
    if (say_trouble(cell, item_at(row, context)))
        return;
    bool ended = member_number(VALUES, "processes") == 0;
    say(cell, "%s", ended ? "ended" : "running");
    cell->ink = ended ? INK_FAINT : INK_GOOD;
}

FILL(fill_processes) {
    say_number(cell, member_number(VALUES, "processes"), 0);
}

FILL(fill_threads) {
    say_number(cell, member_number(VALUES, "threads"), 0);
}

FILL(fill_cpus) {
    double allowed = member_number(VALUES, "allowed_cpus");
    say_number(cell, member_number(RATES, "cpu_seconds"), 1);
    if (allowed > 0)
        say(cell, "/%.0f", allowed);
}

FILL(fill_runtime) {
    say(cell, "%s", member_text(VALUES, "runtime"));
    cell->ink = INK_FAINT;
}

/* The states that take a twentieth or more, largest first. */
FILL(fill_thread_time) {
    double threads[PLUGIN_COUNT(THREAD_STATES)];
    double total = 0;
    for (size_t i = 0; i < PLUGIN_COUNT(threads); i++) {
        char column[32];
        snprintf(column, sizeof column, "%s_seconds", THREAD_STATES[i]);
        total += threads[i] = fmax(member_number(RATES, column), 0);
    }
    for (size_t most = 0; total > 0; threads[most] = 0) {
        for (size_t i = 0; i < PLUGIN_COUNT(threads); i++)
            most = threads[i] > threads[most] ? i : most;
        if (threads[most] < total / 20)
            return;
        say(cell, "%s%.0f%% %s", *cell->text ? ", " : "", 100 * threads[most] / total,
            THREAD_STATES[most]);
    }
    say_unknown(cell);
}

static const struct column JOB_COLUMNS[] = {
    {"JOB", 0, 12, 24, false, fill_name},
    {"STATE", 1, 14, 48, false, fill_job_state},
    {"COMMAND", 2, 10, 24, false, fill_command},
    {"USER", 5, 8, 16, false, fill_user},
    {"PROCS", 7, 5, 5, true, fill_processes},
    {"THREADS", 6, 7, 7, true, fill_threads},
    {"CPUS", 3, 11, 11, true, fill_cpus},
    {"RUNTIME", 8, 8, 8, false, fill_runtime},
    {"THREAD TIME", 4, 22, 64, false, fill_thread_time},
};

void tables_jobs(struct canvas *canvas, const struct sample *sample) {
    struct listing listing = {.items = sample->jobs.items};
    canvas_table(canvas, JOB_COLUMNS, PLUGIN_COUNT(JOB_COLUMNS), sample->jobs.count, &listing);
}
