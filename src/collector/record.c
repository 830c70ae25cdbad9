/* What a collector tells the server. */
#include "collector/record.h"

static void write_byte(struct buffer *out, size_t value) {
    uint8_t byte = (uint8_t)value;
    buffer_append(out, &byte, sizeof byte);
}

static void write_word(struct buffer *out, uint64_t word) {
    buffer_append(out, &word, sizeof word);
}

static void write_text(struct buffer *out, const char *text) {
    if (text)
        buffer_append(out, text, strnlen(text, PLUGIN_MAX_TEXT));
    write_byte(out, 0);
}

static bool has_format(const struct plugin_value *value) {
    return value->kind == PLUGIN_VALUE_READING || value->kind == PLUGIN_VALUE_SPARSE ||
           value->kind == PLUGIN_VALUE_TEXT;
}

static void write_value(struct buffer *out, const struct plugin_value *value) {
    write_byte(out, value->kind);
    if (value->kind == PLUGIN_VALUE_TEXT)
        write_text(out, value->text);
    else if (value->kind != PLUGIN_VALUE_ABSENT)
        write_word(out, value->count);
    if (has_format(value)) {
        struct plugin_format format = value->format;
        uint8_t bytes[] = {format.bits, format.multiplier, format.source, format.wraps};
        buffer_append(out, bytes, sizeof bytes);
    }
}

static void read_value(struct wire *in, struct plugin_value *value) {
    *value = (struct plugin_value){.kind = wire_byte(in)};
    if (value->kind > PLUGIN_VALUE_NOT_APPLICABLE)
        wire_fail(in);
    else if (value->kind == PLUGIN_VALUE_TEXT)
        value->text = wire_text(in);
    else if (value->kind != PLUGIN_VALUE_ABSENT)
        value->count = wire_word(in);
    if (has_format(value)) {
        uint8_t bytes[4];
        wire_read(in, bytes, sizeof bytes);
        value->format = (struct plugin_format){bytes[0], bytes[1], bytes[2], bytes[3] != 0};
    }
}

static void write_sample(struct buffer *out, const struct plugin_table *table,
                         const struct plugin_sample *sample) {
    for (size_t i = 0, keys = catalogue_key_count(table); i < keys; i++)
        write_text(out, sample->keys[i]);
    write_word(out, sample->began);
    write_word(out, sample->ended);
    write_word(out, sample->interval);
    for (size_t i = 0; i < table->column_count; i++)
        write_value(out, &sample->values[i]);
}

static void read_sample(struct wire *in, const struct catalogue_table *table,
                        struct plugin_sample *sample, struct plugin_value *values) {
    for (size_t i = 0; i < table->key_count; i++)
        sample->keys[i] = wire_text(in);
    sample->began = wire_word(in);
    sample->ended = wire_word(in);
    sample->interval = wire_word(in);
    sample->values = values;
    for (size_t i = 0; i < table->column_count; i++)
        read_value(in, &values[i]);
    if (sample->began == 0 || sample->began > sample->ended || sample->interval == 0)
        wire_fail(in);
}

static bool names_table(enum record_type type) {
    return type == RECORD_SAMPLE || type == RECORD_KEEP || type == RECORD_SWEEP ||
           type == RECORD_END || type == RECORD_RECALL || type == RECORD_OUTDATE;
}

static bool names_rows(enum record_type type) {
    return type == RECORD_KEEP || type == RECORD_OUTDATE;
}

void record_write(struct buffer *out, const struct plugin *plugin, const struct record *record) {
    write_byte(out, record->type);
    if (names_table(record->type))
        write_byte(out, record->sample.table);
    if (record->type == RECORD_HELLO) {
        buffer_append(out, &record->fingerprint, sizeof record->fingerprint);
    } else if (record->type == RECORD_SAMPLE) {
        write_sample(out, &plugin->tables[record->sample.table], &record->sample);
    } else if (names_rows(record->type)) {
        if (record->type == RECORD_OUTDATE)
            write_word(out, record->time);
        write_byte(out, record->key_count);
        for (size_t i = 0; i < record->key_count; i++)
            write_text(out, record->sample.keys[i]);
    } else if (record->type == RECORD_END) {
        write_text(out, record->place);
    } else if (record->type == RECORD_RECALL) {
        write_word(out, record->cursor);
    } else if (record->type == RECORD_ROUND) {
        buffer_append(out, &record->round, sizeof record->round);
    }
}

bool record_read(struct wire *in, const struct catalogue *catalogue, struct record *record,
                 struct plugin_value values[PLUGIN_MAX_COLUMNS]) {
    record->type = wire_byte(in);
    if (record->type < RECORD_HELLO || record->type > RECORD_ROUND)
        return false;
    if (record->type == RECORD_HELLO)
        wire_read(in, &record->fingerprint, sizeof record->fingerprint);
    if (record->type == RECORD_ROUND)
        wire_read(in, &record->round, sizeof record->round);
    if (!names_table(record->type))
        return !in->failed;

    record->sample.table = wire_byte(in);
    if (record->sample.table >= catalogue->table_count)
        return false;
    const struct catalogue_table *table = &catalogue->tables[record->sample.table];
    if (record->type == RECORD_SAMPLE)
        read_sample(in, table, &record->sample, values);
    if (record->type == RECORD_END)
        record->place = wire_text(in);
    if (record->type == RECORD_RECALL)
        record->cursor = wire_word(in);
    if (record->type == RECORD_OUTDATE)
        record->time = wire_word(in);
    if (names_rows(record->type)) {
        record->key_count = wire_byte(in);
        if (record->key_count > table->key_count)
            return false;
        for (size_t i = 0; i < record->key_count; i++)
            record->sample.keys[i] = wire_text(in);
    }
    return !in->failed;
}
