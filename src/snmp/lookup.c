/* Answers GET and GETNEXT from the stores. A row is found by binary search, so a walk is linear. */
#include "snmp/lookup.h"

#include <math.h>
#include <stdlib.h>

#include "common/memory.h"
#include "core/view.h"

/* A row's rates and peaks, which cost a pass over its ring. A walk goes column by column, so it
 * would make that pass for each of them. */
struct rates {
    uint64_t sample; /* when the sample that they belong to ended */
    double values[]; /* by the table's columns; NaN is absent */
};

struct served {
    const struct subtree_table *mib;
    struct store *store;
    uint64_t generation; /* of the store, when `order` was last checked */
    struct order order;
    struct rates **rates; /* by the order's rows; each is made when first asked for */
};

struct lookup {
    struct subtree *subtrees;
    size_t subtree_count;
    struct served *tables; /* by identifier */
    size_t table_count;
};

static int compare_served(const void *left, const void *right) {
    const struct object_id *mine = &((const struct served *)left)->mib->id;
    const struct object_id *theirs = &((const struct served *)right)->mib->id;
    return oid_compare(mine->arcs, mine->length, theirs->arcs, theirs->length);
}

struct lookup *lookup_new(const struct stores *stores, const struct object_id *root) {
    struct lookup *lookup = memory_new(1, sizeof *lookup);
    lookup->subtrees = memory_new(stores->count, sizeof *lookup->subtrees);
    lookup->subtree_count = stores->count;
    lookup->tables = memory_new(stores->count * PLUGIN_MAX_TABLES, sizeof *lookup->tables);
    for (size_t i = 0; i < stores->count; i++) {
        struct subtree *subtree = &lookup->subtrees[i];
        *subtree = subtree_new(store_catalogue(stores->items[i]), root);
        for (size_t j = 0; j < subtree->table_count; j++)
            lookup->tables[lookup->table_count++] =
                (struct served){&subtree->tables[j], .store = stores->items[i]};
    }
    qsort(lookup->tables, lookup->table_count, sizeof *lookup->tables, compare_served);
    return lookup;
}

static void forget_rates(struct served *table) {
    for (size_t i = 0; table->rates && i < table->order.count; i++)
        free(table->rates[i]);
    free(table->rates);
    table->rates = NULL;
}

void lookup_free(struct lookup *lookup) {
    for (size_t i = 0; i < lookup->table_count; i++) {
        forget_rates(&lookup->tables[i]);
        order_clear(&lookup->tables[i].order);
    }
    for (size_t i = 0; i < lookup->subtree_count; i++)
        subtree_free(&lookup->subtrees[i]);
    free(lookup->tables);
    free(lookup->subtrees);
    free(lookup);
}

static const struct order *current_order(struct served *table) {
    uint64_t generation = store_generation(table->store);
    if (!table->order.directory || generation != table->generation) {
        struct snapshot snapshot;
        store_snapshot(table->store, &snapshot);
        struct directory *directory = snapshot.tables[table->mib->position];
        if (directory != table->order.directory)
            forget_rates(table);
        order_update(&table->order, directory);
        store_release(&snapshot);
        table->generation = generation;
    }
    return &table->order;
}

/* Past either end of its range a gauge stays there, as RFC 2578 asks. */
static int64_t fixed_point(const struct subtree_column *column, double number) {
    if (column->syntax == SYNTAX_CONDITION)
        return number != 0;
    double scale = column->output->declared->snmp_scale;
    bool is_signed = column->syntax == SYNTAX_INTEGER;
    return llround(fmin(fmax(number * (scale != 0 ? scale : 1), is_signed ? INT32_MIN : 0),
                        is_signed ? INT32_MAX : UINT32_MAX));
}

static bool read_output(const struct subtree_column *column, const struct entry *entry,
                        uint64_t now, struct instance *found) {
    struct view view;
    view_open(&view, entry, now);
    struct cell cell = view_cell(&view, column->output->column, column->output->aspect);
    if (cell.kind == CELL_COUNT)
        found->count = cell.count;
    else if (cell.kind == CELL_NUMBER)
        found->number = fixed_point(column, cell.number);
    else if (cell.kind == CELL_TEXT)
        found->text = cell.text;
    return cell.kind != CELL_ABSENT;
}

static void read_key(const struct subtree_column *column, const struct row *row,
                     struct instance *found) {
    const char *keys[PLUGIN_MAX_KEYS];
    row_keys(row, keys);
    if (column->syntax == SYNTAX_NUMERIC_KEY)
        found->number = strtoll(keys[column->key], NULL, 10);
    else
        found->text = keys[column->key];
}

static void name_instance(const struct subtree_table *table, const struct subtree_column *column,
                          const struct ordered *row, struct instance *found) {
    found->syntax = column->syntax;
    found->id = table->id;
    oid_append(&found->id, column->number);
    order_append_index(row, &found->id);
}

bool lookup_read(const struct subtree_table *table, const struct subtree_column *column,
                 const struct ordered *row, uint64_t now, struct instance *found) {
    if (column->syntax == SYNTAX_TIME_STAMP)
        found->count = row->entry->row->created;
    else if (!column->output)
        read_key(column, row->entry->row, found);
    else if (!read_output(column, row->entry, now, found))
        return false;
    name_instance(table, column, row, found);
    return true;
}

static bool is_rate(const struct subtree_column *column) {
    return column->output &&
           (column->output->aspect == ASPECT_RATE || column->output->aspect == ASPECT_PEAK);
}

static const struct rates *current_rates(struct served *table, size_t row, struct view *view) {
    const struct subtree_table *mib = table->mib;
    if (!table->rates)
        table->rates = memory_new(table->order.count, sizeof(struct rates *));
    struct rates *rates = table->rates[row];
    if (rates && rates->sample == view->frame[FRAME_ENDED])
        return rates;
    if (!rates)
        rates = table->rates[row] =
            memory_new(1, sizeof *rates + mib->column_count * sizeof(double));
    rates->sample = view->frame[FRAME_ENDED];
    for (size_t i = 0; i < mib->column_count; i++) {
        const struct catalogue_output *output = mib->columns[i].output;
        if (is_rate(&mib->columns[i])) {
            struct cell cell = view_cell(view, output->column, output->aspect);
            rates->values[i] = cell.kind == CELL_NUMBER ? cell.number : NAN;
        }
    }
    return rates;
}

static bool read_served(struct served *table, size_t position, size_t row, uint64_t now,
                        struct instance *found) {
    const struct subtree_column *column = &table->mib->columns[position];
    const struct ordered *ordered = &table->order.rows[row];
    if (!is_rate(column))
        return lookup_read(table->mib, column, ordered, now, found);
    struct view view;
    view_open(&view, ordered->entry, now);
    double rate = view.stale ? NAN : current_rates(table, row, &view)->values[position];
    if (isnan(rate))
        return false;
    found->number = fixed_point(column, rate);
    name_instance(table->mib, column, ordered, found);
    return true;
}

/* `place` is what follows the table's identifier: a column's number and an index, or less. */
static bool next_in_table(struct served *table, const uint32_t *place, size_t length,
                          bool inclusive, uint64_t now, struct instance *found) {
    const struct subtree_table *mib = table->mib;
    const struct order *order = current_order(table);
    for (size_t i = 0; i < mib->column_count; i++) {
        const struct subtree_column *column = &mib->columns[i];
        if (length && column->number < *place)
            continue;
        bool resumes = length && column->number == *place;
        for (size_t row = resumes ? order_seek(order, place + 1, length - 1, inclusive) : 0;
             row < order->count; row++)
            if (read_served(table, i, row, now, found))
                return true;
    }
    return false;
}

bool lookup_next(struct lookup *lookup, const struct object_id *id, bool inclusive, uint64_t now,
                 struct instance *found) {
    for (size_t i = 0; i < lookup->table_count; i++) {
        const struct object_id *start = &lookup->tables[i].mib->id;
        size_t shared = id->length < start->length ? id->length : start->length;
        int side = oid_compare(id->arcs, shared, start->arcs, start->length);
        if (side <= 0 && next_in_table(&lookup->tables[i], id->arcs + shared,
                                       side == 0 ? id->length - shared : 0, inclusive, now, found))
            return true;
    }
    return false;
}

static enum lookup_result get_in_table(struct served *table, const struct object_id *id,
                                       uint64_t now, struct instance *found) {
    const struct subtree_table *mib = table->mib;
    const uint32_t *place = id->arcs + mib->id.length;
    size_t length = id->length - mib->id.length;
    for (size_t i = 0; length && i < mib->column_count; i++) {
        if (mib->columns[i].number != *place)
            continue;
        const struct order *order = current_order(table);
        size_t row = order_seek(order, place + 1, length - 1, true);
        bool exists = row < order->count && read_served(table, i, row, now, found) &&
                      oid_compare(found->id.arcs, found->id.length, id->arcs, id->length) == 0;
        return exists ? LOOKUP_FOUND : LOOKUP_NO_INSTANCE;
    }
    return LOOKUP_NO_OBJECT;
}

enum lookup_result lookup_get(struct lookup *lookup, const struct object_id *id, uint64_t now,
                              struct instance *found) {
    for (size_t i = 0; i < lookup->table_count; i++)
        if (oid_starts_with(id, &lookup->tables[i].mib->id))
            return get_in_table(&lookup->tables[i], id, now, found);
    return LOOKUP_NO_OBJECT;
}
