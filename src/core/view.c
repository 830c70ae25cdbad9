/* What a row shows at one time. The window ends at the row's newest frame, not at the reader's
 * clock, so every reader of one sample gets the same rate. */
#include "core/view.h"

#include <math.h>

/* A sample that was due exactly a window ago may have come a little early. */
enum { WINDOW_SLACK_PART = 120 };

static const struct cell ABSENT = {.kind = CELL_ABSENT};

static struct cell number_cell(double number) {
    return (struct cell){.kind = CELL_NUMBER, .number = number};
}

void view_open(struct view *view, const struct entry *entry, uint64_t now) {
    const struct row *row = entry->row;
    view->entry = entry;
    view->rated = false;
    row_keys(row, view->keys);
    view->expires = atomic_load_explicit(&row->expires, memory_order_acquire);
    view->stale = now >= view->expires;
    if (view->stale)
        view->expires = PLUGIN_FOREVER;
    const struct ring *frames = row->frames;
    if (!frames || !ring_read_newest(frames, view->frame))
        memset(view->frame, 0, sizeof view->frame);
}

static double in_units(const struct catalogue_table *table, size_t column, double rate) {
    unsigned decimals = table->declared->columns[column].decimals;
    return decimals && rate > 0 ? rate / pow(10, decimals) : rate;
}

double view_rate_between(const struct catalogue_table *table, const uint64_t *earlier,
                         const uint64_t *later, size_t column) {
    if (!(frame_marks(earlier, column) & frame_marks(later, column) & FRAME_KNOWN))
        return -1;
    size_t word = table->places[column].word;
    return in_units(
        table, column,
        frame_rate(earlier[word], earlier[FRAME_BEGAN], later[word], later[FRAME_ENDED]));
}

/* Where a rate starts: the oldest reading with no gap between it and the newest. */
struct rate_start {
    uint64_t total, began;
    bool found, blocked;
};

static void fold_frame(struct view *view, const uint64_t *frame, struct rate_start *starts,
                       bool for_peak) {
    const struct catalogue_table *table = view->entry->row->table;
    for (size_t i = 0; i < table->rated_count; i++) {
        size_t column = table->rated[i];
        const struct catalogue_place *place = &table->places[column];
        unsigned marks = frame_marks(frame, column);
        if (!starts[i].blocked && (marks & FRAME_KNOWN) && frame != view->frame)
            starts[i] = (struct rate_start){frame[place->word], frame[FRAME_BEGAN], .found = true};
        starts[i].blocked |= (marks & FRAME_GAP_IN_STEP) != 0;
        if (place->peak_word && for_peak)
            view->peaks[column] = fmax(view->peaks[column], frame_number(frame[place->peak_word]));
    }
}

static void walk_window(struct view *view, struct rate_start *starts) {
    const struct row *row = view->entry->row;
    uint64_t window = row->retention->window;
    uint64_t slack = window / WINDOW_SLACK_PART;
    uint64_t newest = view->frame[FRAME_ENDED];
    uint64_t frame[FRAME_MAX_WORDS];
    fold_frame(view, view->frame, starts, true);
    bool first = true;
    const struct ring *steps = row->steps;
    for (uint64_t count = ring_count(steps); count && ring_read(steps, count - 1, frame); count--) {
        if (frame[FRAME_ENDED] >= newest)
            continue;
        /* One earlier frame always counts, or an interval as long as the window gives no rate. */
        uint64_t age = newest - frame[FRAME_ENDED];
        if (age > window + slack && !first)
            break;
        fold_frame(view, frame, starts, age + slack < window);
        first = false;
    }
}

static void compute_rates(struct view *view) {
    const struct catalogue_table *table = view->entry->row->table;
    struct rate_start starts[PLUGIN_MAX_COLUMNS];
    memset(starts, 0, table->rated_count * sizeof *starts);
    for (size_t i = 0; i < table->column_count; i++)
        view->rates[i] = view->peaks[i] = -1;
    walk_window(view, starts);
    for (size_t i = 0; i < table->rated_count; i++) {
        size_t column = table->rated[i];
        double rate = starts[i].found ? frame_rate(starts[i].total, starts[i].began,
                                                   view->frame[table->places[column].word],
                                                   view->frame[FRAME_ENDED])
                                      : -1;
        view->rates[column] = in_units(table, column, rate);
        view->gains[column] = view->frame[table->places[column].word] - starts[i].total;
        /* A rate's span includes the time spent reading, which lowers a short span's most. So a
         * peak could come out below the mean, and is raised to it. */
        view->peaks[column] = in_units(table, column, fmax(view->peaks[column], rate));
    }
    view->rated = true;
}

struct cell view_frame_cell(const struct catalogue_table *table, const uint64_t *frame,
                            size_t column) {
    if (!(frame_marks(frame, column) & FRAME_KNOWN))
        return ABSENT;
    uint64_t word = frame[table->places[column].word];
    if (table->declared->columns[column].type == PLUGIN_COUNTER)
        return (struct cell){.kind = CELL_COUNT, .count = word};
    return number_cell(frame_number(word));
}

static struct cell derived_cell(struct view *view, size_t column, enum aspect aspect) {
    unsigned marks = frame_marks(view->frame, column);
    if (!(marks & FRAME_KNOWN))
        return ABSENT;
    if (aspect == ASPECT_OVERFLOW)
        return number_cell((marks & FRAME_STUCK) != 0);
    if (!view->rated)
        compute_rates(view);
    double rate = aspect == ASPECT_RATE ? view->rates[column] : view->peaks[column];
    return rate < 0 || (marks & FRAME_STUCK) ? ABSENT : number_cell(rate);
}

static struct cell condition_cell(const struct view *view, size_t column, enum aspect aspect) {
    const struct conditions *conditions = view->entry->conditions;
    const struct condition *raised = conditions_find(conditions, column);
    if (aspect == ASPECT_SINCE)
        return raised ? number_cell(condition_since(raised)) : ABSENT;
    if (aspect == ASPECT_ACKNOWLEDGED)
        return raised && raised->acknowledged ? number_cell(1) : ABSENT;
    if (raised)
        return number_cell(1);
    return conditions && row_has_bit(conditions->clear, column) && !view->stale ? number_cell(0)
                                                                                : ABSENT;
}

struct cell view_cell(struct view *view, size_t column, enum aspect aspect) {
    const struct catalogue_table *table = view->entry->row->table;
    const struct plugin_column *declared = &table->declared->columns[column];
    if (declared->type == PLUGIN_CONDITION)
        return condition_cell(view, column, aspect);
    if (view->stale && (aspect != ASPECT_VALUE || !(declared->options & PLUGIN_KEEP_WHEN_STALE)))
        return ABSENT;
    if (aspect != ASPECT_VALUE)
        return derived_cell(view, column, aspect);
    if (declared->type != PLUGIN_TEXT)
        return view_frame_cell(table, view->frame, column);
    const char *text = view->entry->texts ? view->entry->texts->columns[column] : NULL;
    return text ? (struct cell){.kind = CELL_TEXT, .text = text} : ABSENT;
}
