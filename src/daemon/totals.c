/* The format in which a store's totals are saved. Tables and columns go by name, so a later
 * release may add, drop or reorder them. A file never leaves the boot that wrote it, so its numbers
 * are in the machine's byte order. */
#include "daemon/totals.h"

#include <zlib.h>

#include "collector/wire.h"

#define MAGIC "hca-exporter totals"

enum { FORMAT = 1 };

enum {
    SAVED_READING = 1 << 0, /* else it is made of increments */
    SAVED_WRAPS = 1 << 1,
    SAVED_MOVING = 1 << 2,
    SAVED_WAS_CLEAR = 1 << 3, /* of a condition, whose other fields are zero */
};

struct __attribute__((packed)) saved {
    uint8_t flags, bits, multiplier, source;
    uint64_t total, last;
};

static void write_text(struct buffer *out, const char *text) {
    buffer_append(out, text, strlen(text) + 1);
}

/* False if a fresh start would come to the same. */
static bool save_column(const struct row *row, size_t column, bool final, struct saved *saved) {
    if (row->table->declared->columns[column].type != PLUGIN_COUNTER) {
        *saved = (struct saved){.flags = SAVED_WAS_CLEAR};
        return row_has_bit(row->was_clear, column);
    }
    const struct counter *counter = &row->counters[row->table->places[column].counter];
    bool moving = row_has_bit(row->moving, column) || row_has_bit(row->doubtful, column);
    *saved = (struct saved){(uint8_t)((counter->started ? SAVED_READING : 0) |
                                      (moving ? SAVED_MOVING : 0) |
                                      (counter->format.wraps ? SAVED_WRAPS : 0)),
                            counter->format.bits,
                            counter->format.multiplier,
                            counter->format.source,
                            counter->total,
                            counter->last};
    return (counter->total || counter->last) && (final || row_saves_running(row, column));
}

static void write_row(struct buffer *out, const struct row *row, bool final) {
    size_t start = out->length;
    write_text(out, row->table->declared->name);
    uint8_t key_count = (uint8_t)row->table->key_count;
    buffer_append(out, &key_count, sizeof key_count);
    buffer_append(out, row->key, row->key_length);
    size_t bare = out->length;
    for (size_t i = 0; i < row->table->column_count; i++) {
        struct saved saved;
        if (save_column(row, i, final, &saved)) {
            write_text(out, row->table->declared->columns[i].name);
            buffer_append(out, &saved, sizeof saved);
        }
    }
    if (out->length == bare)
        out->length = start;
    else
        write_text(out, "");
}

static uint32_t checksum(const char *bytes, size_t length) {
    return (uint32_t)crc32_z(0, (const Bytef *)bytes, length);
}

void totals_write(struct buffer *out, struct store *store, const char *boot_id, bool final) {
    write_text(out, MAGIC);
    buffer_append(out, (uint8_t[]){FORMAT, final}, 2);
    write_text(out, boot_id);
    for (size_t i = 0; i < store_catalogue(store)->table_count; i++) {
        const struct table *table = store_table(store, i);
        for (size_t j = 0; j < table->row_count; j++)
            write_row(out, table->rows[j], final);
    }
    uint32_t sum = checksum(out->data, out->length);
    buffer_append(out, &sum, sizeof sum);
}

static void restore_column(struct row *row, const char *name, const struct saved *saved,
                           bool final) {
    for (size_t i = 0; i < row->table->column_count; i++) {
        const struct plugin_column *column = &row->table->declared->columns[i];
        if (strcmp(column->name, name) != 0)
            continue;
        row_set_bit(row->was_clear, i, saved->flags & SAVED_WAS_CLEAR);
        row_set_bit(row->doubtful, i, !final && (saved->flags & SAVED_MOVING));
        if (column->type == PLUGIN_COUNTER)
            row->counters[row->table->places[i].counter] = (struct counter){
                saved->total,
                saved->last,
                {saved->bits, saved->multiplier, saved->source, saved->flags & SAVED_WRAPS},
                saved->flags & SAVED_READING};
    }
}

/* NULL if today's catalogue has no place for the row. */
static struct row *read_keys(struct wire *in, struct store *store) {
    const char *name = wire_text(in);
    const char *keys[PLUGIN_MAX_KEYS];
    size_t count = wire_byte(in);
    if (count > PLUGIN_MAX_KEYS) {
        wire_fail(in);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        keys[i] = wire_text(in);
    for (size_t i = 0; i < store_catalogue(store)->table_count; i++) {
        struct table *table = store_table(store, i);
        if (strcmp(table->catalogue->declared->name, name) == 0 &&
            table->catalogue->key_count == count)
            return table_row(table, keys);
    }
    return NULL;
}

static void read_rows(struct wire *in, struct store *store, bool final) {
    while (in->at < in->end) {
        struct row *row = read_keys(in, store);
        for (const char *name; *(name = wire_text(in));) {
            struct saved saved;
            wire_read(in, &saved, sizeof saved);
            if (row)
                restore_column(row, name, &saved, final);
        }
    }
}

enum totals_outcome totals_read(struct store *store, const char *bytes, size_t length,
                                const char *boot_id) {
    uint32_t sum = 0;
    if (length < sizeof sum)
        return TOTALS_DAMAGED;
    struct wire in = {.at = bytes, .end = bytes + length - sizeof sum};
    memcpy(&sum, in.end, sizeof sum);
    if (strcmp(wire_text(&in), MAGIC) != 0)
        return TOTALS_DAMAGED;
    uint8_t format = wire_byte(&in);
    if (format > FORMAT)
        return TOTALS_NEWER_FORMAT;
    bool final = wire_byte(&in);
    const char *saved_boot_id = wire_text(&in);
    /* Nothing is synced to disk, so a power cut may damage a file; it is then from another boot. */
    if (!in.failed && strcmp(saved_boot_id, boot_id) != 0)
        return TOTALS_OTHER_BOOT;
    if (format != FORMAT || sum != checksum(bytes, length - sizeof sum))
        return TOTALS_DAMAGED;
    read_rows(&in, store, final);
    for (size_t i = 0; in.failed && i < store_catalogue(store)->table_count; i++)
        table_drop_dormant(store_table(store, i));
    return in.failed ? TOTALS_DAMAGED : TOTALS_RESTORED;
}
