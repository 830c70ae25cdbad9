/* What one row of the hca collector has counted since some time, taken from the row's ring. A job
 * is found some seconds after it starts, and missed some after it ends: the ring still has both. */
#include "ledger/tally.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"

/* How far from the start or the end a sample may be, without that being worth a mention. */
#define SLACK (3 * PLUGIN_SECOND)

static const struct source {
    const char *table;
    const char *metric; /* a part of the names of those that are tallied */
    const char *prefix; /* of each error's name; NULL for traffic */
    enum tally_wait wait;
} SOURCES[] = {
    {"traffic", "_total", NULL, TALLY_WAITS_ROUND},
    {"port", "hca_port_errors_total", "", TALLY_WAITS_ROUND},
    {"port_transport", "_errors_total", "", TALLY_WAITS_ROUND},
    {"device_transport", "_errors_total", "", TALLY_WAITS_ROUND},
    {"fec", "_uncorrectable_", "fec_", TALLY_WAITS_SLOW},
    {"ethernet", "_errors_total", "ethernet_", TALLY_WAITS_SLOW},
};

static const struct source *source_of(const struct catalogue_table *table) {
    for (size_t i = 0; i < PLUGIN_COUNT(SOURCES); i++)
        if (strcmp(SOURCES[i].table, table->declared->name) == 0)
            return &SOURCES[i];
    return NULL;
}

bool tally_wants(const struct catalogue_table *table) {
    return source_of(table) != NULL;
}

static bool is_slow(const struct tally *tally) {
    return source_of(tally->row->table)->wait == TALLY_WAITS_SLOW;
}

static size_t size_for(size_t count) {
    return sizeof(struct tally) + count * sizeof(struct tally_count);
}

static struct tally *make(struct row *row) {
    const struct catalogue_table *table = row->table;
    uint8_t columns[PLUGIN_MAX_COLUMNS];
    size_t count = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct plugin_column *column = &table->declared->columns[i];
        if (column->type == PLUGIN_COUNTER && column->value.metric &&
            strstr(column->value.metric, source_of(table)->metric))
            columns[count++] = (uint8_t)i;
    }
    struct tally *tally = memory_new(1, size_for(count));
    tally->row = row;
    tally->count = count;
    for (size_t i = 0; i < count; i++)
        tally->counts[i] = (struct tally_count){.peak = -1, .column = columns[i]};
    row_hold(row);
    return tally;
}

/* `beyond`: the time since the frame before reaches well outside the job's. */
static void take_count(struct tally *tally, struct tally_count *count, const uint64_t *frame,
                       bool beyond) {
    const struct catalogue_place *place = &tally->row->table->places[count->column];
    unsigned marks = frame_marks(frame, count->column);
    uint64_t total = frame[place->word];
    if (!(marks & FRAME_KNOWN))
        return;
    /* A counter's first reading holds all its past. */
    bool first = !count->known && marks & FRAME_GAP;
    tally->partial |= (marks & FRAME_GAP) != 0;
    uint64_t gain = !first && total > count->last ? total - count->last : 0;
    count->gain += gain;
    tally->blurred |= gain && (beyond || count->from_past);
    if (place->peak_word && !(marks & FRAME_GAP) && !count->from_past)
        count->peak = fmaxf(
            count->peak, (float)frame_rate(count->last, tally->began, total, frame[FRAME_ENDED]));
    count->last = total;
    count->known = true;
    count->from_past = false;
}

static bool lacks_reading(const struct tally *tally, const uint64_t *frame) {
    for (size_t i = 0; i < tally->count; i++)
        if (tally->counts[i].known && !(frame_marks(frame, tally->counts[i].column) & FRAME_KNOWN))
            return true;
    return false;
}

/* A rate spans the time since its counter was last read, so a failed read does not count. */
static bool has_reading(const struct tally *tally, const uint64_t *frame) {
    for (size_t i = 0; i < tally->count; i++)
        if (frame_marks(frame, tally->counts[i].column) & FRAME_KNOWN)
            return true;
    return false;
}

/* The number of the first frame that ended after `time`, or of the next to come. */
static uint64_t find_after(const struct ring *ring, uint64_t time) {
    uint64_t frame[FRAME_MAX_WORDS], number = ring_count(ring);
    while (number > ring_oldest(ring) && ring_read(ring, number - 1, frame) &&
           frame[FRAME_ENDED] > time)
        number--;
    return number;
}

/* Makes the last frame that was complete at `from` the one that gains are counted from. */
static bool start(struct tally *tally, uint64_t from) {
    const struct ring *ring = tally->row->frames;
    uint64_t frame[FRAME_MAX_WORDS], after = find_after(ring, from);
    if (!ring_read(ring, after > ring_oldest(ring) ? after - 1 : after, frame))
        return false;
    tally->from = from;
    tally->taken = tally->whole = frame[FRAME_ENDED];
    tally->began = frame[FRAME_BEGAN];
    tally->partial |= !is_slow(tally) && frame[FRAME_ENDED] > from + SLACK;
    for (struct tally_count *at = tally->counts; at < tally->counts + tally->count; at++) {
        at->last = frame[tally->row->table->places[at->column].word];
        at->from_past = !(frame_marks(frame, at->column) & FRAME_KNOWN);
        at->known |= !at->from_past;
    }
    return true;
}

struct tally *tally_new(struct row *row, uint64_t from) {
    if (!row->frames)
        return NULL;
    struct tally *tally = make(row);
    if (start(tally, from))
        return tally;
    tally_free(tally);
    return NULL;
}

void tally_resume(struct tally *tally, uint64_t from) {
    tally->finished = false;
    start(tally, from > tally->taken ? from : tally->taken);
}

void tally_free(struct tally *tally) {
    row_release(tally->row);
    free(tally);
}

/* Takes a sample that came after `until` if the one before it came over `lag` before that. */
static void advance(struct tally *tally, uint64_t until, uint64_t lag) {
    const struct ring *ring = tally->row->frames;
    uint64_t frame[FRAME_MAX_WORDS];
    for (uint64_t number = find_after(ring, tally->taken); number < ring_count(ring); number++) {
        if (!ring_read(ring, number, frame))
            continue;
        if (frame[FRAME_ENDED] > until && tally->began + lag >= until)
            return;
        bool beyond = tally->began + SLACK < tally->from || frame[FRAME_ENDED] > until + SLACK;
        for (size_t i = 0; i < tally->count; i++)
            take_count(tally, &tally->counts[i], frame, beyond);
        if (!lacks_reading(tally, frame))
            tally->whole = frame[FRAME_ENDED];
        tally->partial |= frame[FRAME_ENDED] > tally->whole + SLACK;
        tally->taken = frame[FRAME_ENDED];
        if (has_reading(tally, frame))
            tally->began = frame[FRAME_BEGAN];
    }
}

void tally_advance(struct tally *tally, uint64_t until) {
    advance(tally, until, until);
}

enum tally_wait tally_awaits(const struct tally *tally, uint64_t time, uint64_t now) {
    uint64_t frame[FRAME_MAX_WORDS];
    bool awaits = !tally->finished && now < tally->row->expires &&
                  ring_read_newest(tally->row->frames, frame) && frame[FRAME_BEGAN] < time &&
                  (!is_slow(tally) || has_reading(tally, frame));
    return awaits ? source_of(tally->row->table)->wait : TALLY_WAITS_NOT;
}

void tally_finish(struct tally *tally, uint64_t until, bool followed, uint64_t now) {
    if (tally->finished)
        return;
    advance(tally, until, followed ? SLACK : 0);
    tally->partial |= tally->row->expires <= now && tally->began + SLACK < until;
    tally->finished = true;
}

static json_t *child(json_t *object, const char *name) {
    if (!json_object_get(object, name))
        json_object_set_new(object, name, json_object());
    return json_object_get(object, name);
}

static json_t *port_of(const struct row *row, json_t *ports) {
    const char *keys[PLUGIN_MAX_KEYS] = {0};
    char name[2 * (PLUGIN_MAX_TEXT + 1)];
    row_keys(row, keys);
    snprintf(name, sizeof name, "%s%s%s", keys[0], keys[1] ? "/" : "", keys[1] ? keys[1] : "");
    return child(ports, name);
}

static void add_gain(json_t *object, const char *prefix, const char *name, uint64_t gain) {
    char *key = memory_format("%s%s", prefix, name);
    uint64_t sum = (uint64_t)json_integer_value(json_object_get(object, key)) + gain;
    json_object_set_new(object, key, json_integer(sum < INT64_MAX ? (json_int_t)sum : INT64_MAX));
    free(key);
}

static void add_peak(json_t *port, const char *name, float peak) {
    char *key = memory_format("peak_%s_per_second", name);
    double highest = fmax(json_number_value(json_object_get(port, key)), roundf(peak));
    json_object_set_new(port, key, json_real(highest));
    free(key);
}

static void describe_count(const struct tally *tally, const struct tally_count *count,
                           json_t *port) {
    const char *name = tally->row->table->declared->columns[count->column].name;
    const char *prefix = source_of(tally->row->table)->prefix;
    json_t *home = prefix ? child(port, "errors") : port;
    if (!prefix || count->gain)
        add_gain(home, prefix ? prefix : "", name, count->gain);
    if (count->peak >= 0)
        add_peak(port, name, count->peak);
}

void tally_describe(const struct tally *tally, uint64_t until, bool followed, uint64_t now,
                    json_t *ports) {
    struct tally *copy = memory_new(1, size_for(tally->count));
    memcpy(copy, tally, size_for(tally->count));
    tally_finish(copy, until, followed, now);
    for (const struct tally_count *at = copy->counts; at < copy->counts + copy->count; at++) {
        if (!at->known)
            continue;
        json_t *port = port_of(copy->row, ports);
        describe_count(copy, at, port);
        if (copy->partial)
            json_object_set_new(port, "partial", json_true());
        if (copy->blurred)
            json_object_set_new(port, "blurred", json_true());
    }
    free(copy);
}
