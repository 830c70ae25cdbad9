/* The format in which a store's totals are saved. Tables and columns go by name, so a later
 * release may add, drop or reorder them. A file never leaves the machine that wrote it, so its
 * numbers are in that one's byte order. */
#include "daemon/totals.h"

#include <zlib.h>

#include "collector/wire.h"
#include "core/subject.h"
#include "core/unsaved.h"

#define MAGIC "hca-exporter totals"

enum { FORMAT = 1 };

enum {
    SAVED_READING = 1 << 0, /* else it is made of increments */
    SAVED_WRAPS = 1 << 1,
    SAVED_MOVING = 1 << 2,
    SAVED_WAS_CLEAR = 1 << 3, /* of a condition, whose other fields are zero; only ever read */
};

struct __attribute__((packed)) saved {
    uint8_t flags, bits, multiplier, source;
    uint64_t total, last;
};

static void write_text(struct buffer *out, const char *text) {
    buffer_append(out, text, strlen(text) + 1);
}

/* False if a fresh start would come to the same. */
static bool save_column(struct row *row, size_t column, bool final, struct saved *saved) {
    if (row->table->declared->columns[column].type != PLUGIN_COUNTER)
        return false;
    const struct counter *counter = &row->counters[row->table->places[column].counter];
    const struct unsaved *unsaved = unsaved_of(row);
    bool moving = row_has_bit(unsaved->moving, column) || row_has_bit(unsaved->doubtful, column);
    *saved = (struct saved){(uint8_t)((counter->started ? SAVED_READING : 0) |
                                      (moving ? SAVED_MOVING : 0) |
                                      (counter->format.wraps ? SAVED_WRAPS : 0)),
                            counter->format.bits,
                            counter->format.multiplier,
                            counter->format.source,
                            counter->total,
                            counter->last};
    return (counter->total || counter->last) && (final || unsaved_saves_running(row, column));
}

static void write_row(struct buffer *out, struct row *row, bool final) {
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

struct reading {
    struct store *store;
    bool final, same_boot;
    struct table *table; /* of the row that is being read */
};

static void restore_column(const struct reading *reading, struct row *row, const char *name,
                           const struct saved *saved) {
    size_t column = catalogue_find_column(row->table->declared, name, strlen(name));
    if (column == CATALOGUE_NONE)
        return;
    const struct catalogue_place *place = &row->table->places[column];
    enum plugin_type type = row->table->declared->columns[column].type;
    if (type == PLUGIN_CONDITION && (saved->flags & SAVED_WAS_CLEAR)) {
        struct subject *subject = subject_of(reading->table, row);
        subject->conditions[place->condition].was_clear = true;
        subject->conditions[place->condition].ever_clear = true;
        subject_resave(reading->table, subject, SUBJECT_SAVE_NOW);
    }
    if (type != PLUGIN_COUNTER)
        return;
    row_set_bit(unsaved_of(row)->doubtful, column,
                !reading->final && (saved->flags & SAVED_MOVING));
    row->counters[place->counter] = (struct counter){
        saved->total,
        saved->last,
        {saved->bits, saved->multiplier, saved->source, saved->flags & SAVED_WRAPS},
        saved->flags & SAVED_READING};
}

/* NULL if today's catalogue has no place for the row, or its counters have started again. */
static struct row *read_keys(struct wire *in, struct reading *reading) {
    size_t index = catalogue_find_table(store_catalogue(reading->store)->plugin, wire_text(in));
    const char *keys[PLUGIN_MAX_KEYS];
    size_t count = wire_byte(in);
    if (count > PLUGIN_MAX_KEYS) {
        wire_fail(in);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        keys[i] = wire_text(in);
    if (index == CATALOGUE_NONE)
        return NULL;
    reading->table = store_table(reading->store, index);
    const struct catalogue_table *table = reading->table->catalogue;
    bool holds = reading->same_boot || (table->declared->options & PLUGIN_OUTLASTS_BOOT);
    return holds && table->key_count == count ? table_row(reading->table, keys) : NULL;
}

static void read_rows(struct wire *in, struct reading *reading) {
    while (in->at < in->end) {
        struct row *row = read_keys(in, reading);
        for (const char *name; *(name = wire_text(in));) {
            struct saved saved;
            wire_read(in, &saved, sizeof saved);
            if (row)
                restore_column(reading, row, name, &saved);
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
    struct reading reading = {store, .final = wire_byte(&in)};
    reading.same_boot = strcmp(wire_text(&in), boot_id) == 0 || in.failed;
    /* Nothing is synced to disk, so a power cut may damage a file; it is then from another boot. */
    if (format != FORMAT || sum != checksum(bytes, length - sizeof sum))
        return reading.same_boot ? TOTALS_DAMAGED : TOTALS_OTHER_BOOT;
    read_rows(&in, &reading);
    for (size_t i = 0; in.failed && i < store_catalogue(store)->table_count; i++)
        table_empty(store_table(store, i));
    return in.failed ? TOTALS_DAMAGED : reading.same_boot ? TOTALS_RESTORED : TOTALS_OTHER_BOOT;
}

uint64_t totals_watched_until(const char *bytes, size_t length, uint64_t touched) {
    bool final = length > sizeof MAGIC + 1 && bytes[sizeof MAGIC + 1];
    return final ? touched : touched + TOTALS_TOUCH_INTERVAL;
}
