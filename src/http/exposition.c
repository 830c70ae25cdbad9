/* Writes a store in Prometheus's text format. */
#include "http/exposition.h"

#include <math.h>
#include <regex.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "core/view.h"
#include "http/held_evidence.h"

/* A line that each row of a table may give. */
struct series {
    const struct catalogue_output *output;
    const char *labels; /* constant ones, or "" */
    size_t name_length, labels_length;
    const struct plugin_column *column;
};

struct series_list {
    struct series *items;
    size_t count;
};

struct exposition {
    struct store *store;
    const struct catalogue *catalogue;
    struct series_list tables[PLUGIN_MAX_TABLES];
    struct held_evidence held;
};

static bool matches(const char *pattern, const char *name) {
    regex_t regex;
    if (regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return false;
    bool found = regexec(&regex, name, 0, NULL, 0) == 0;
    regfree(&regex);
    return found;
}

static bool is_served(struct exposition_filter filter, const char *name) {
    return name && (!filter.include || !*filter.include || matches(filter.include, name)) &&
           (!filter.exclude || !*filter.exclude || !matches(filter.exclude, name));
}

static bool is_text_of(const struct catalogue_table *table, const struct catalogue_output *output,
                       size_t family) {
    return output->declared->metric && output->family == family &&
           table->declared->columns[output->column].type == PLUGIN_TEXT;
}

/* The texts of one family share the first one's series. */
static bool joins_earlier(const struct catalogue_table *table,
                          const struct catalogue_output *output) {
    for (const struct catalogue_output *earlier = table->outputs; earlier < output; earlier++)
        if (is_text_of(table, earlier, output->family))
            return is_text_of(table, output, output->family);
    return false;
}

static struct series_list list_series(const struct catalogue_table *table,
                                      struct exposition_filter filter) {
    struct series_list list = {.items = memory_new(table->output_count, sizeof *list.items)};
    for (size_t i = 0; i < table->output_count; i++) {
        const struct catalogue_output *output = &table->outputs[i];
        const char *labels = output->declared->labels ? output->declared->labels : "";
        if (is_served(filter, output->declared->metric) && !joins_earlier(table, output))
            list.items[list.count++] =
                (struct series){output, labels, strlen(output->declared->metric), strlen(labels),
                                &table->declared->columns[output->column]};
    }
    return list;
}

struct exposition *exposition_new(struct store *store, struct exposition_filter filter) {
    struct exposition *exposition = memory_new(1, sizeof *exposition);
    exposition->store = store;
    exposition->catalogue = store_catalogue(store);
    for (size_t i = 0; i < exposition->catalogue->table_count; i++)
        exposition->tables[i] = list_series(&exposition->catalogue->tables[i], filter);
    return exposition;
}

void exposition_free(struct exposition *exposition) {
    for (size_t i = 0; i < exposition->catalogue->table_count; i++)
        free(exposition->tables[i].items);
    held_evidence_free(&exposition->held);
    free(exposition);
}

/* Texts are printable already, so there is no newline to escape. */
static void add_escaped(struct buffer *out, const char *text, const char *special) {
    for (;;) {
        size_t plain = strcspn(text, special);
        buffer_append(out, text, plain);
        if (!text[plain])
            return;
        buffer_append(out, (char[]){'\\', text[plain]}, 2);
        text += plain + 1;
    }
}

static void add_label(struct buffer *labels, const char *name, const char *value) {
    if (labels->length)
        buffer_append(labels, ",", 1);
    buffer_add(labels, name);
    buffer_append(labels, "=\"", 2);
    add_escaped(labels, value, "\\\"");
    buffer_append(labels, "\"", 1);
}

/* Exact: a total never passes through a double. */
static void add_fixed_point(struct buffer *out, uint64_t count, unsigned decimals) {
    for (; decimals > 0 && count % 10 == 0; decimals--)
        count /= 10;
    char digits[48];
    char *at = digits + sizeof digits;
    for (unsigned place = 0; count > 0 || place <= decimals; place++, count /= 10) {
        if (place == decimals && decimals > 0)
            *--at = '.';
        *--at = (char)('0' + count % 10);
    }
    buffer_append(out, at, (size_t)(digits + sizeof digits - at));
}

static void add_value(struct buffer *out, const struct series *series, struct cell cell) {
    if (cell.kind == CELL_COUNT)
        add_fixed_point(out, cell.count, series->column->decimals);
    else if (cell.number >= 0 && cell.number < 0x1p63 && cell.number == floor(cell.number))
        add_fixed_point(out, (uint64_t)cell.number, 0);
    else
        buffer_format(out, "%.15g", cell.number);
}

static void add_header(struct buffer *out, const struct catalogue_family *family) {
    buffer_format(out, "# HELP %s ", family->name);
    add_escaped(out, family->help ? family->help : family->name, "\\");
    buffer_format(out, "\n# TYPE %s %s\n", family->name, family->counter ? "counter" : "gauge");
}

static void add_line(struct buffer *out, const struct series *series, const struct buffer *labels,
                     struct cell cell) {
    buffer_append(out, series->output->declared->metric, series->name_length);
    if (labels->length || series->labels_length) {
        buffer_append(out, "{", 1);
        buffer_append(out, labels->data, labels->length);
        if (labels->length && series->labels_length)
            buffer_append(out, ",", 1);
        buffer_append(out, series->labels, series->labels_length);
        buffer_append(out, "}", 1);
    }
    buffer_append(out, " ", 1);
    add_value(out, series, cell);
    buffer_append(out, "\n", 1);
}

/* Adds the family's texts to `labels`. The series is 1 if any is known. */
static struct cell info_cell(struct view *view, const struct series *series,
                             struct buffer *labels) {
    const struct catalogue_table *table = view->entry->row->table;
    struct cell info = {.kind = CELL_ABSENT};
    for (const struct catalogue_output *output = series->output;
         output < table->outputs + table->output_count; output++) {
        if (!is_text_of(table, output, series->output->family))
            continue;
        struct cell cell = view_cell(view, output->column, ASPECT_VALUE);
        if (cell.kind == CELL_TEXT) {
            add_label(labels, catalogue_label(&table->declared->columns[output->column]),
                      cell.text);
            info = (struct cell){.kind = CELL_NUMBER, .number = 1};
        }
    }
    return info;
}

/* A site's plugin may have a label of this name, and one that is repeated fails the whole scrape.
 */
static void add_label_if_free(struct buffer *labels, const struct catalogue_table *table,
                              const struct series *series, const char *name, const char *value) {
    for (size_t i = 0; i < table->key_count; i++)
        if (strcmp(table->declared->keys[i].label, name) == 0)
            return;
    for (const char *at = series->labels; (at = strstr(at, name)); at++)
        if ((at == series->labels || at[-1] == ',') && at[strlen(name)] == '=')
            return;
    add_label(labels, name, value);
}

/* Adds a raised condition's words to `labels`. */
static struct cell words_cell(struct held_evidence *held, const struct view *view,
                              const struct series *series, struct buffer *labels) {
    const struct entry *entry = view->entry;
    const struct condition *raised = conditions_find(entry->conditions, series->output->column);
    if (!raised)
        return (struct cell){.kind = CELL_ABSENT};
    const struct catalogue_table *table = entry->row->table;
    add_label_if_free(labels, table, series, "severity",
                      catalogue_severity_name(series->column->severity));
    add_label_if_free(labels, table, series, "subject", entry->conditions->subject);
    add_label_if_free(labels, table, series, "evidence",
                      held_evidence_of(held, entry->row, raised));
    return (struct cell){.kind = CELL_NUMBER, .number = 1};
}

static bool is_zero(struct cell cell) {
    return cell.kind == CELL_COUNT ? cell.count == 0 : cell.kind == CELL_NUMBER && cell.number == 0;
}

static struct cell series_cell(struct view *view, const struct series *series) {
    const struct catalogue_output *output = series->output;
    bool hidden =
        output->aspect == ASPECT_OVERFLOW
            ? is_zero(view_cell(view, output->column, ASPECT_OVERFLOW))
            : output->declared->hide_zero && is_zero(view_cell(view, output->column, ASPECT_VALUE));
    if (hidden)
        return (struct cell){.kind = CELL_ABSENT};
    return view_cell(view, output->column, output->aspect);
}

static void write_row(struct exposition *exposition, const struct series_list *list,
                      struct view *view, struct buffer *labels, struct buffer *families) {
    const struct catalogue_table *table = view->entry->row->table;
    labels->length = 0;
    for (size_t i = 0; i < table->key_count; i++)
        add_label(labels, table->declared->keys[i].label, view->keys[i]);
    size_t keys_length = labels->length;
    for (const struct series *series = list->items; series < list->items + list->count; series++) {
        labels->length = keys_length;
        struct cell cell = series->column->type == PLUGIN_TEXT ? info_cell(view, series, labels)
                           : series->output->aspect == ASPECT_WORDS
                               ? words_cell(&exposition->held, view, series, labels)
                               : series_cell(view, series);
        if (cell.kind == CELL_ABSENT)
            continue;
        struct buffer *out = &families[series->output->family];
        if (out->length == 0)
            add_header(out, &exposition->catalogue->families[series->output->family]);
        add_line(out, series, labels, cell);
    }
}

uint64_t exposition_write(struct exposition *exposition, uint64_t now, struct buffer *families) {
    for (size_t i = 0; i < exposition->catalogue->family_count; i++)
        families[i].length = 0;
    uint64_t expires = PLUGIN_FOREVER;
    struct buffer labels = {0};
    struct snapshot snapshot;
    store_snapshot(exposition->store, &snapshot);
    held_evidence_begin(&exposition->held, now);
    for (size_t i = 0; i < snapshot.count; i++) {
        const struct series_list *list = &exposition->tables[i];
        for (size_t j = 0; list->count && j < snapshot.tables[i]->count; j++) {
            struct view view;
            view_open(&view, &snapshot.tables[i]->entries[j], now);
            write_row(exposition, list, &view, &labels, families);
            expires = view.expires < expires ? view.expires : expires;
        }
    }
    store_release(&snapshot);
    buffer_free(&labels);
    return expires;
}

bool exposition_print(const struct stores *stores, struct exposition_filter filter, FILE *out) {
    for (size_t i = 0; i < stores->count; i++) {
        struct exposition *exposition = exposition_new(stores->items[i], filter);
        size_t count = exposition->catalogue->family_count;
        struct buffer *families = memory_new(count, sizeof *families);
        exposition_write(exposition, clock_now(), families);
        for (size_t j = 0; j < count; j++) {
            fputs(buffer_text(&families[j]), out);
            buffer_free(&families[j]);
        }
        free(families);
        exposition_free(exposition);
    }
    return fflush(out) == 0 && !ferror(out);
}
