/* /api/v1/rows and /api/v1/history: one table's newest values, and what its rings hold. Answers are
 * paged, and written an element at a time, so that none holds up a scrape or takes much memory. */
#include "common/clock.h"
#include "http/api.h"
#include "http/json.h"
#include "journal/batch.h"

enum { PAGE_BYTES = 1 << 20 };

struct query {
    const struct catalogue_table *table;
    struct directory *directory;
    bool wanted[PLUGIN_MAX_COLUMNS];
    uint64_t offset, row, after, step;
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

typedef enum MHD_Result query_answer(const struct request *request, const struct query *query);

static enum MHD_Result with_query(const struct request *request, query_answer *answer) {
    struct query query = {0};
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

static json_t *describe_row(const struct query *query, const struct entry *entry, uint64_t now) {
    struct view view;
    view_open(&view, entry, now);
    return json_pack("{sI so sb so so so so}", "id", (json_int_t)entry->row->id, "keys",
                     batch_keys(entry->row), "stale", view.stale, "values",
                     describe_aspect(query, &view, ASPECT_VALUE), "rates",
                     describe_aspect(query, &view, ASPECT_RATE), "peaks",
                     describe_aspect(query, &view, ASPECT_PEAK), "overflowed",
                     describe_aspect(query, &view, ASPECT_OVERFLOW));
}

static enum MHD_Result answer_page(const struct request *request, struct buffer *body, bool more) {
    buffer_format(body, "],\"more\":%s}", more ? "true" : "false");
    return json_answer(request, body);
}

static enum MHD_Result answer_rows(const struct request *request, const struct query *query) {
    uint64_t now = clock_now();
    struct buffer body = {0};
    buffer_add(&body, "{\"rows\":[");
    uint64_t i = query->offset;
    for (; i < query->directory->count && body.length < PAGE_BYTES; i++)
        add_element(describe_row(query, &query->directory->entries[i], now), &body);
    return answer_page(request, &body, i < query->directory->count);
}

/* `gaps` marks the columns that had one since the frame before, which is NULL for the first. */
static json_t *describe_frame(const struct query *query, const uint64_t *before,
                              const uint64_t *frame, const bool *gaps) {
    json_t *values = json_object();
    json_t *rates = json_object();
    for (size_t i = 0; i < query->table->column_count; i++) {
        struct cell cell = view_frame_cell(query->table, frame, i);
        if (!query->wanted[i] || cell.kind == CELL_ABSENT)
            continue;
        const char *name = query->table->declared->columns[i].name;
        json_object_set_new(values, name, json_of_cell(cell));
        double rate = cell.kind == CELL_COUNT && before && !gaps[i]
                          ? view_rate_between(query->table, before, frame, i)
                          : -1;
        if (rate >= 0)
            json_object_set_new(rates, name, json_real(rate));
    }
    return json_pack("{sI sI so so}", "began", (json_int_t)frame[FRAME_BEGAN], "ended",
                     (json_int_t)frame[FRAME_ENDED], "values", values, "rates", rates);
}

/* Returns whether frames remain. */
static bool add_frames(const struct query *query, const struct ring *ring, struct buffer *body) {
    uint64_t frame[FRAME_MAX_WORDS];
    uint64_t before[FRAME_MAX_WORDS];
    bool gaps[PLUGIN_MAX_COLUMNS] = {false};
    bool started = false;
    for (uint64_t number = ring_oldest(ring), end = ring_count(ring); number < end; number++) {
        if (body->length >= PAGE_BYTES)
            return true;
        if (!ring_read(ring, number, frame)) {
            started = false;
            continue;
        }
        for (size_t i = 0; i < query->table->column_count; i++)
            gaps[i] |= (frame_marks(frame, i) & FRAME_GAP) != 0;
        /* The tenth allows for samples that come once a step, a little early or late. */
        if (started && frame[FRAME_ENDED] - before[FRAME_ENDED] < query->step - query->step / 10 &&
            frame[FRAME_ENDED] > query->after)
            continue;
        if (frame[FRAME_ENDED] > query->after)
            add_element(describe_frame(query, started ? before : NULL, frame, gaps), body);
        memcpy(before, frame, query->table->frame_words * sizeof *frame);
        memset(gaps, 0, sizeof gaps);
        started = true;
    }
    return false;
}

static enum MHD_Result answer_history(const struct request *request, const struct query *query) {
    for (size_t i = 0; i < query->directory->count; i++) {
        const struct row *row = query->directory->entries[i].row;
        if (row->id == query->row) {
            struct buffer body = {0};
            buffer_add(&body, "{\"frames\":[");
            const struct ring *frames = row->frames;
            bool more = frames && add_frames(query, frames, &body);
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
