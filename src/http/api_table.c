/* /api/v1/rows and /api/v1/history: one table's newest values, and what its rings hold. Answers are
 * paged, and written an element at a time, so that none holds up a scrape or takes much memory. */
#include "common/clock.h"
#include "http/api.h"
#include "http/json.h"
#include "journal/batch.h"

enum { PAGE_BYTES = 1 << 20, MAX_ONLY_LINES = 64, MAX_TREND_POINTS = 1000 };

struct query {
    const struct catalogue_table *table;
    struct directory *directory;
    bool wanted[PLUGIN_MAX_COLUMNS];
    uint64_t offset, row, after, step;
    bool trend;
    const char *only; /* NULL, or a line of keys for each row that is wanted */
};

static bool read_columns(const char *names, struct query *query) {
    const struct plugin_table *table = query->table->declared;
    for (size_t i = 0; i < table->column_count; i++)
        query->wanted[i] = !names && !(table->columns[i].options & PLUGIN_INPUT);
    for (size_t length = 0; names && *names; names += length + (names[length] == ',')) {
        length = strcspn(names, ",");
        size_t column = catalogue_find_column(table, names, length);
        if (column == CATALOGUE_NONE)
            return false;
        query->wanted[column] = true;
    }
    return true;
}

static bool find_table(const struct request *request, struct query *query) {
    const char *collector = request_parameter(request, "collector");
    const char *name = request_parameter(request, "table");
    for (size_t i = 0; collector && name && i < request->sources.stores->count; i++) {
        const struct catalogue *catalogue = store_catalogue(request->sources.stores->items[i]);
        for (size_t j = 0; j < catalogue->table_count; j++) {
            if (strcmp(catalogue->plugin->name, collector) != 0 ||
                strcmp(catalogue->tables[j].declared->name, name) != 0)
                continue;
            struct snapshot snapshot;
            store_snapshot(request->sources.stores->items[i], &snapshot);
            query->table = &catalogue->tables[j];
            query->directory = directory_hold(snapshot.tables[j]);
            store_release(&snapshot);
            return true;
        }
    }
    return false;
}

static size_t count_lines(const char *text) {
    size_t count = 1;
    for (; (text = strchr(text, '\n')); text++)
        count++;
    return count;
}

typedef enum MHD_Result query_answer(const struct request *request, const struct query *query);

static enum MHD_Result with_query(const struct request *request, query_answer *answer) {
    struct query query = {.trend = request_parameter(request, "trend"),
                          .only = request_parameter(request, "only")};
    if (query.only && count_lines(query.only) > MAX_ONLY_LINES)
        return request_say(request, MHD_HTTP_BAD_REQUEST, "only takes up to 64 lines.");
    if (!request_number(request, "offset", &query.offset) ||
        !request_number(request, "row", &query.row) ||
        !request_number(request, "after", &query.after) ||
        !request_number(request, "step", &query.step))
        return request_say(request, MHD_HTTP_BAD_REQUEST,
                           "offset, row, after and step are whole numbers.");
    if (!find_table(request, &query))
        return request_say(request, MHD_HTTP_NOT_FOUND, "No such collector and table.");
    enum MHD_Result result = read_columns(request_parameter(request, "columns"), &query)
                                 ? answer(request, &query)
                                 : request_say(request, MHD_HTTP_NOT_FOUND, "No such column.");
    directory_release(query.directory);
    return result;
}

static void add_element(json_t *element, struct buffer *body) {
    if (body->data[body->length - 1] != '[')
        buffer_add(body, ",");
    json_drain(element, body);
}

static json_t *describe_aspect(const struct query *query, struct view *view, enum aspect aspect) {
    json_t *cells = json_object();
    for (size_t i = 0; i < query->table->column_count; i++) {
        const struct plugin_column *column = &query->table->declared->columns[i];
        if (!query->wanted[i] || (aspect != ASPECT_VALUE && !catalogue_aspect(column, aspect)))
            continue;
        struct cell cell = view_cell(view, i, aspect);
        if (cell.kind != CELL_ABSENT && (aspect != ASPECT_OVERFLOW || cell.number != 0))
            json_object_set_new(cells, column->name, json_of_cell(cell));
    }
    return cells;
}

/* Two frames of a row, and the columns that had a gap between them. `before` may be NULL. */
struct stretch {
    const uint64_t *before, *frame;
    const bool *gaps;
};

/* Negative if there is none. */
static double stretch_rate(const struct query *query, struct stretch stretch, size_t column) {
    bool counter = query->table->declared->columns[column].type == PLUGIN_COUNTER;
    return counter && stretch.before && !stretch.gaps[column]
               ? view_rate_between(query->table, stretch.before, stretch.frame, column)
               : -1;
}

static json_t *describe_rates(const struct query *query, struct stretch stretch) {
    json_t *rates = json_object();
    for (size_t i = 0; i < query->table->column_count; i++) {
        double rate = query->wanted[i] ? stretch_rate(query, stretch, i) : -1;
        if (rate >= 0)
            json_object_set_new(rates, query->table->declared->columns[i].name, json_real(rate));
    }
    return rates;
}

static void note_gaps(const struct query *query, const uint64_t *frame, bool *gaps) {
    for (size_t i = 0; i < query->table->column_count; i++)
        gaps[i] |= (frame_marks(frame, i) & FRAME_GAP) != 0;
}

/* The tenth allows for samples that come once a step, a little early or late. */
static bool is_a_step_apart(const uint64_t *before, const uint64_t *frame, uint64_t step) {
    return frame[FRAME_ENDED] - before[FRAME_ENDED] >= step - step / 10;
}

/* Returns whether it has room for more. */
typedef bool stretch_visitor(const struct query *query, struct stretch stretch, void *context);

/* Visits a frame in each step after `after`, oldest first. Returns whether frames remain. */
static bool walk_frames(const struct query *query, const struct ring *ring, stretch_visitor *visit,
                        void *context) {
    uint64_t frame[FRAME_MAX_WORDS];
    uint64_t before[FRAME_MAX_WORDS];
    bool gaps[PLUGIN_MAX_COLUMNS] = {false};
    bool started = false;
    for (uint64_t number = ring_oldest(ring), end = ring_count(ring); number < end; number++) {
        if (!ring_read(ring, number, frame)) {
            started = false;
            continue;
        }
        note_gaps(query, frame, gaps);
        bool wanted = frame[FRAME_ENDED] > query->after;
        if (wanted && started && !is_a_step_apart(before, frame, query->step))
            continue;
        if (wanted &&
            !visit(query, (struct stretch){started ? before : NULL, frame, gaps}, context))
            return number + 1 < end;
        memcpy(before, frame, query->table->frame_words * sizeof *frame);
        memset(gaps, 0, sizeof gaps);
        started = true;
    }
    return false;
}

static bool add_trend_point(const struct query *query, struct stretch stretch, void *trend) {
    json_array_append_new(trend,
                          json_pack("{sI so}", "ended", (json_int_t)stretch.frame[FRAME_ENDED],
                                    "rates", describe_rates(query, stretch)));
    return json_array_size(trend) < MAX_TREND_POINTS;
}

/* The rates of the row's last second, or between its last two samples if that is longer. */
static json_t *describe_present(const struct query *query, const struct view *view) {
    const struct ring *ring = view->entry->row->frames;
    uint64_t before[FRAME_MAX_WORDS];
    bool gaps[PLUGIN_MAX_COLUMNS] = {false};
    note_gaps(query, view->frame, gaps);
    for (uint64_t count = ring && !view->stale ? ring_count(ring) : 0;
         count && ring_read(ring, count - 1, before); count--) {
        if (before[FRAME_ENDED] >= view->frame[FRAME_ENDED])
            continue;
        if (is_a_step_apart(before, view->frame, PLUGIN_SECOND) || count - 1 <= ring_oldest(ring))
            return describe_rates(query, (struct stretch){before, view->frame, gaps});
        note_gaps(query, before, gaps);
    }
    return json_object();
}

static json_t *describe_gains(const struct query *query, struct view *view) {
    json_t *gains = json_object();
    for (size_t i = 0; i < query->table->column_count; i++) {
        const struct plugin_column *column = &query->table->declared->columns[i];
        if (query->wanted[i] && catalogue_aspect(column, ASPECT_RATE) &&
            view_cell(view, i, ASPECT_RATE).kind != CELL_ABSENT && view->gains[i])
            json_object_set_new(gains, column->name,
                                json_of_cell((struct cell){CELL_COUNT, .count = view->gains[i]}));
    }
    return gains;
}

static json_t *describe_row(const struct query *query, const struct entry *entry, uint64_t now) {
    struct view view;
    view_open(&view, entry, now);
    json_t *trend = query->trend ? json_array() : NULL;
    const struct ring *frames = entry->row->frames;
    if (trend && frames)
        walk_frames(query, frames, add_trend_point, trend);
    return json_pack("{sI so sb so so so so so so* so*}", "id", (json_int_t)entry->row->id, "keys",
                     batch_keys(entry->row), "stale", view.stale, "values",
                     describe_aspect(query, &view, ASPECT_VALUE), "rates",
                     describe_aspect(query, &view, ASPECT_RATE), "peaks",
                     describe_aspect(query, &view, ASPECT_PEAK), "overflowed",
                     describe_aspect(query, &view, ASPECT_OVERFLOW), "gains",
                     describe_gains(query, &view), "trend", trend, "present",
                     trend ? describe_present(query, &view) : NULL);
}

/* Whether the row's first keys are those of the line, which has tabs between them. */
static bool has_keys(const struct row *row, const char *line) {
    const char *keys[PLUGIN_MAX_KEYS];
    row_keys(row, keys);
    for (size_t i = 0; i < row->table->key_count; i++) {
        size_t length = strcspn(line, "\t\n");
        if (strncmp(keys[i], line, length) != 0 || keys[i][length])
            return false;
        if (line[length] != '\t')
            return true;
        line += length + 1;
    }
    return false;
}

static bool is_asked_for(const struct query *query, const struct row *row) {
    const char *line = query->only;
    while (line && !has_keys(row, line))
        line = strchr(line, '\n') ? strchr(line, '\n') + 1 : NULL;
    return line || !query->only;
}

static enum MHD_Result answer_page(const struct request *request, struct buffer *body, bool more) {
    buffer_format(body, "],\"more\":%s}", more ? "true" : "false");
    return json_answer(request, body);
}

static enum MHD_Result answer_rows(const struct request *request, const struct query *query) {
    uint64_t now = clock_now();
    struct buffer body = {0};
    buffer_add(&body, "{\"rows\":[");
    size_t i = 0;
    for (uint64_t found = 0; i < query->directory->count && body.length < PAGE_BYTES; i++) {
        const struct entry *entry = &query->directory->entries[i];
        if (is_asked_for(query, entry->row) && found++ >= query->offset)
            add_element(describe_row(query, entry, now), &body);
    }
    return answer_page(request, &body, i < query->directory->count);
}

static bool add_frame(const struct query *query, struct stretch stretch, void *context) {
    struct buffer *body = context;
    json_t *values = json_object();
    for (size_t i = 0; i < query->table->column_count; i++) {
        struct cell cell = view_frame_cell(query->table, stretch.frame, i);
        if (query->wanted[i] && cell.kind != CELL_ABSENT)
            json_object_set_new(values, query->table->declared->columns[i].name,
                                json_of_cell(cell));
    }
    add_element(json_pack("{sI sI so so}", "began", (json_int_t)stretch.frame[FRAME_BEGAN], "ended",
                          (json_int_t)stretch.frame[FRAME_ENDED], "values", values, "rates",
                          describe_rates(query, stretch)),
                body);
    return body->length < PAGE_BYTES;
}

static enum MHD_Result answer_history(const struct request *request, const struct query *query) {
    for (size_t i = 0; i < query->directory->count; i++) {
        const struct row *row = query->directory->entries[i].row;
        if (row->id == query->row) {
            struct buffer body = {0};
            buffer_add(&body, "{\"frames\":[");
            const struct ring *frames = row->frames;
            bool more = frames && walk_frames(query, frames, add_frame, &body);
            return answer_page(request, &body, more);
        }
    }
    return request_say(request, MHD_HTTP_NOT_FOUND, "No such row; it may have gone.");
}

enum MHD_Result api_rows(const struct request *request) {
    return with_query(request, answer_rows);
}

enum MHD_Result api_history(const struct request *request) {
    return with_query(request, answer_history);
}
