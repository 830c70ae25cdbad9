/* One port, job or finding: turns its samples into frames.
 *
 * Rates and peaks are read from one frame in each step, a sixtieth of the window. Each frame
 * carries the highest rate of its step so far, so the window stays whole, and cheap to read,
 * however fast the samples come and however little history the budget allows. */
#include "core/row.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/memory.h"

enum {
    STEPS = 60,
    SPARE_FRAMES = 2,  /* the one at the far end of a span, and the one being overwritten */
    BUDGET_SHARE = 16, /* a row takes this part of what is left at most, so later ones get some */
    SHORT_DEPTH = 16,  /* a minute's samples every 15 s, and those of a few readers */
    STALE_INTERVALS = 3,
    STALE_SECONDS = 3,
};

static size_t depth_for(uint64_t span, uint64_t interval) {
    uint64_t frames = interval < span ? span / interval : 1;
    return (size_t)(frames < INT32_MAX ? frames : INT32_MAX) + SPARE_FRAMES;
}

/* Returns as many of the frames wanted as the budget gives, and two at least. */
static size_t take_budget(struct row *row, size_t wanted) {
    struct retention *retention = row->retention;
    size_t frame_bytes = (1 + row->table->frame_words) * sizeof(uint64_t);
    size_t affordable = retention->budget / BUDGET_SHARE / frame_bytes;
    size_t extra = wanted - SPARE_FRAMES;
    if (extra > affordable) {
        extra = affordable;
        retention->short_of_budget = true;
    }
    row->budget_taken = extra * frame_bytes;
    retention->budget -= row->budget_taken;
    return SPARE_FRAMES + extra;
}

static void copy_frames(struct ring *to, const struct ring *from) {
    uint64_t frame[FRAME_MAX_WORDS];
    for (uint64_t i = from ? ring_oldest(from) : 0; from && ring_read(from, i, frame); i++)
        ring_push(to, frame);
}

static void make_rings(struct row *row, uint64_t interval) {
    const struct catalogue_table *table = row->table;
    const struct retention *retention = row->retention;
    size_t depth = SPARE_FRAMES;
    if (table->declared->history)
        depth = take_budget(row, depth_for(retention->history, interval));

    uint64_t step = retention->window / STEPS;
    size_t steps = table->rated_count ? depth_for(retention->window, interval) : 0;
    bool apart = steps && interval < step;
    struct ring *frames = ring_new(table->frame_words, apart || depth > steps ? depth : steps);
    struct ring *rates = apart ? ring_new(table->frame_words, STEPS + SPARE_FRAMES) : frames;
    copy_frames(frames, row->short_ring);
    if (apart)
        copy_frames(rates, row->short_ring);
    row->steps = rates;
    row->frames = frames; /* last: a row with a remembered condition has readers already */
}

/* How far back its frames are read. */
static uint64_t span_of(const struct row *row) {
    return MAX(row->table->declared->history ? row->retention->history : 0,
               row->table->rated_count ? row->retention->window : 0);
}

/* Whether the frame that would be the oldest after one more is still within the span. */
static bool has_outgrown(const struct row *row, uint64_t now) {
    uint64_t frame[FRAME_MAX_WORDS], count = ring_count(row->short_ring);
    return count >= SHORT_DEPTH && ring_read(row->short_ring, count - SHORT_DEPTH + 1, frame) &&
           now - frame[FRAME_ENDED] < span_of(row);
}

bool row_make_room(struct row *row, const struct plugin_sample *sample,
                   uint64_t shortest_interval) {
    if (row->frames) {
        if (row->frames == row->short_ring && has_outgrown(row, sample->ended))
            make_rings(row, shortest_interval);
        return false;
    }
    row->created = sample->began;
    if (depth_for(span_of(row), sample->interval) < SHORT_DEPTH &&
        depth_for(span_of(row), shortest_interval) > SHORT_DEPTH) {
        row->steps = row->short_ring = ring_new(row->table->frame_words, SHORT_DEPTH);
        row->frames = row->short_ring;
    } else {
        make_rings(row, shortest_interval);
    }
    return true;
}

struct row *row_new(const struct catalogue_table *table, struct retention *retention,
                    const char *key, size_t key_length) {
    struct row *row = memory_new(1, sizeof *row + key_length);
    row->table = table;
    row->retention = retention;
    row->references = 1;
    row->key_length = (uint32_t)key_length;
    memcpy(row->key, key, key_length);
    if (table->counter_count)
        row->counters = memory_new(table->counter_count, sizeof *row->counters);
    if (table->peak_count)
        row->peaks = memory_new(table->peak_count, sizeof *row->peaks);
    for (size_t i = 0; i < table->peak_count; i++)
        row->peaks[i].highest = -1;
    return row;
}

void row_hold(struct row *row) {
    row->references++;
}

void row_release(struct row *row) {
    if (--row->references > 0)
        return;
    row->retention->budget += row->budget_taken;
    if (row->steps != row->frames)
        ring_free(row->steps);
    if (row->short_ring != row->frames)
        ring_free(row->short_ring);
    ring_free(row->frames);
    row_release_texts(row->texts);
    free(row->counters);
    free(row->peaks);
    free(row);
}

void row_keys(const struct row *row, const char *keys[PLUGIN_MAX_KEYS]) {
    const char *key = row->key;
    for (size_t i = 0; i < row->table->key_count; i++, key += strlen(key) + 1)
        keys[i] = key;
}

void row_hold_texts(struct texts *texts) {
    if (texts)
        texts->references++;
}

void row_release_texts(struct texts *texts) {
    if (texts && --texts->references == 0)
        free(texts);
}

static const char *text_of(const struct row *row, const struct plugin_sample *sample, size_t i) {
    bool is_text = row->table->declared->columns[i].type == PLUGIN_TEXT;
    return is_text && sample->values[i].kind == PLUGIN_VALUE_TEXT ? sample->values[i].text : NULL;
}

static bool same_texts(const struct row *row, const struct plugin_sample *sample) {
    for (size_t i = 0; i < row->table->column_count; i++) {
        const char *before = row->texts ? row->texts->columns[i] : NULL;
        const char *after = text_of(row, sample, i);
        if (before && after ? strcmp(before, after) != 0 : before != after)
            return false;
    }
    return true;
}

static void replace_texts(struct row *row, const struct plugin_sample *sample) {
    size_t columns = row->table->column_count;
    size_t size = sizeof(struct texts) + columns * sizeof(char *);
    for (size_t i = 0; i < columns; i++) {
        const char *text = text_of(row, sample, i);
        size += text ? strlen(text) + 1 : 0;
    }
    struct texts *texts = memory_new(1, size);
    texts->references = 1;
    char *room = (char *)&texts->columns[columns];
    for (size_t i = 0; i < columns; i++) {
        const char *text = text_of(row, sample, i);
        if (text) {
            texts->columns[i] = room;
            room = stpcpy(room, text) + 1;
        }
    }
    row_release_texts(row->texts);
    row->texts = texts;
}

static unsigned take_reading(struct counter *counter, const struct plugin_value *value) {
    bool was_stuck = counter_stuck(counter);
    enum counter_event event = counter_update(counter, value->count, value->format);
    if (counter_stuck(counter))
        return FRAME_KNOWN | FRAME_STUCK | FRAME_GAP;
    bool gap = was_stuck || event == COUNTER_FIRST || event == COUNTER_REBASED;
    return FRAME_KNOWN | (gap ? FRAME_GAP : 0);
}

/* Returns the column's marks. */
static unsigned take_count(struct counter *counter, const struct plugin_value *value) {
    uint64_t before = counter->total;
    unsigned marks = 0;
    switch (value->kind) {
    case PLUGIN_VALUE_READING:
        return take_reading(counter, value);
    case PLUGIN_VALUE_SPARSE:
        marks = take_reading(counter, value);
        return counter->total ? marks : 0;
    case PLUGIN_VALUE_INCREMENT:
        counter_add(counter, value->count);
        return FRAME_KNOWN;
    case PLUGIN_VALUE_AT_LEAST:
        counter->total = value->count > before ? value->count : before;
        return FRAME_KNOWN | FRAME_GAP;
    case PLUGIN_VALUE_VERBATIM:
        counter->total = value->count;
        return FRAME_KNOWN | (value->count < before ? FRAME_GAP : 0);
    default:
        return 0;
    }
}

static void follow_peak(struct row_peak *peak, uint64_t total, unsigned marks,
                        const struct plugin_sample *sample) {
    if (peak->began && !(marks & FRAME_GAP))
        peak->highest =
            fmax(peak->highest, frame_rate(peak->total, peak->began, total, sample->ended));
    peak->total = total;
    peak->began = sample->began;
}

static void frame_counter(struct row *row, const struct plugin_sample *sample, size_t column,
                          uint64_t *frame) {
    const struct catalogue_place *place = &row->table->places[column];
    struct counter *counter = &row->counters[place->counter];
    unsigned marks = take_count(counter, &sample->values[column]);
    if (marks & FRAME_GAP)
        row_set_bit(row->gap_in_step, column, true);
    frame_add_marks(frame, column,
                    marks | (row_has_bit(row->gap_in_step, column) ? FRAME_GAP_IN_STEP : 0));
    frame[place->word] = counter->total;
    if (place->peak_word) {
        if (marks & FRAME_KNOWN)
            follow_peak(&row->peaks[place->peak], counter->total, marks, sample);
        frame[place->peak_word] = frame_word(row->peaks[place->peak].highest);
    }
}

static void frame_gauge(const struct row *row, const struct plugin_value *value, size_t column,
                        uint64_t *frame) {
    if (value->kind != PLUGIN_VALUE_NUMBER || !isfinite(value->number))
        return;
    frame_add_marks(frame, column, FRAME_KNOWN);
    frame[row->table->places[column].word] = frame_word(value->number);
}

static void push(struct row *row, const uint64_t *frame) {
    ring_push(row->frames, frame);
    if (row->steps != row->frames) {
        uint64_t step = row->retention->window / STEPS;
        if (frame[FRAME_ENDED] < row->next_step)
            return;
        row->next_step = frame[FRAME_ENDED] + step;
        ring_push(row->steps, frame);
    }
    memset(row->gap_in_step, 0, sizeof row->gap_in_step);
    for (size_t i = 0; i < row->table->peak_count; i++)
        row->peaks[i].highest = -1;
}

uint64_t row_lifetime(uint64_t interval) {
    if (interval > UINT64_MAX / (2 * STALE_INTERVALS))
        return PLUGIN_FOREVER;
    uint64_t life = STALE_INTERVALS * interval;
    uint64_t shortest = STALE_SECONDS * PLUGIN_SECOND;
    return life > shortest ? life : shortest;
}

uint64_t row_expiry(uint64_t ended, uint64_t interval) {
    return __builtin_add_overflow(ended, row_lifetime(interval), &ended) ? PLUGIN_FOREVER : ended;
}

bool row_make_frame(struct row *row, const struct plugin_sample *sample, uint64_t *frame) {
    const struct catalogue_table *table = row->table;
    memset(frame, 0, table->frame_words * sizeof *frame);
    frame[FRAME_BEGAN] = sample->began;
    frame[FRAME_ENDED] = sample->ended;
    for (size_t i = 0; i < table->column_count; i++) {
        enum plugin_type type = table->declared->columns[i].type;
        if (type == PLUGIN_COUNTER)
            frame_counter(row, sample, i, frame);
        else if (type == PLUGIN_GAUGE)
            frame_gauge(row, &sample->values[i], i, frame);
    }
    if (!table->text_count || same_texts(row, sample))
        return false;
    replace_texts(row, sample);
    return true;
}

void row_push_frame(struct row *row, const uint64_t *frame, uint64_t interval) {
    push(row, frame);
    row->last_ended = frame[FRAME_ENDED];
    atomic_store_explicit(&row->expires, row_expiry(row->last_ended, interval),
                          memory_order_release);
}
