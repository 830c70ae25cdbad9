/* Carries the stores' subjects and the acknowledgements to the database and back. */
#include "journal/remembered.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/text.h"

/* No plugin can have this name. */
#define ACKS_COLLECTOR ""
#define ACKS_TABLE "acknowledgements"

#define ROUTINE_INTERVAL (60 * PLUGIN_SECOND)

enum remembered_scope { REMEMBERED_URGENT, REMEMBERED_CHANGED, REMEMBERED_ALL };

json_t *ack_to_json(const struct ack *ack) {
    return json_pack("{ss ss sf sf ss sI}", "pattern", ack->pattern, "why", ack->why, "since",
                     clock_to_seconds(ack->made), "until", clock_to_seconds(ack->until), "severity",
                     catalogue_severity_name(ack->severity), "user", (json_int_t)ack->user);
}

static void save_acks(struct acks *acks, struct batch *batch) {
    json_t *list = json_array();
    for (size_t i = 0; i < acks->count; i++) {
        const struct ack *ack = &acks->items[i];
        json_array_append_new(list, json_pack("{ss ss sI sI si sI}", "pattern", ack->pattern, "why",
                                              ack->why, "made", (json_int_t)ack->made, "until",
                                              (json_int_t)ack->until, "severity", ack->severity,
                                              "user", (json_int_t)ack->user));
    }
    batch_add_record(batch, ACKS_COLLECTOR, ACKS_TABLE, json_array(), list);
    acks->unsaved = false;
}

static void restore_acks(struct acks *acks, json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *pattern = NULL, *why = NULL;
        json_int_t made = 0, until = 0, user = 0;
        int severity = 0;
        if (json_unpack(json_array_get(list, i), "{ss ss sI sI si sI}", "pattern", &pattern, "why",
                        &why, "made", &made, "until", &until, "severity", &severity, "user", &user))
            continue;
        struct ack ack = {.made = (uint64_t)made,
                          .until = (uint64_t)until,
                          .severity = (enum plugin_severity)severity,
                          .user = (uint32_t)user};
        text_printable(ack.pattern, sizeof ack.pattern, pattern);
        text_printable(ack.why, sizeof ack.why, why);
        acks_add(acks, &ack);
    }
    acks->unsaved = false;
}

static unsigned changes_in(enum remembered_scope scope) {
    return scope == REMEMBERED_URGENT ? TABLE_SUBJECTS_URGENT : TABLE_SUBJECTS_CHANGED;
}

static void add_subject(const struct table *table, const char *key, json_t *state,
                        struct batch *batch) {
    json_t *keys = json_array();
    for (size_t i = 0; i < table->catalogue->key_count; i++, key += strlen(key) + 1)
        json_array_append_new(keys, json_string(key));
    batch_add_record(batch, table->plugin->name, table->catalogue->declared->name, keys, state);
}

static void save_table(struct table *table, enum remembered_scope scope,
                       const struct moment *moment, struct batch *batch) {
    for (size_t at = 0; at < table->dropped.length;) {
        uint32_t length = 0;
        memcpy(&length, table->dropped.data + at, sizeof length);
        add_subject(table, table->dropped.data + at + sizeof length, NULL, batch);
        at += sizeof length + length;
    }
    buffer_free(&table->dropped);
    static const enum subject_saving LEAST[] = {SUBJECT_SAVE_NOW, SUBJECT_SAVE_SOMETIME,
                                                SUBJECT_SAVED};
    for (size_t i = 0; i < table->row_count; i++) {
        const struct row *row = table->rows[i];
        struct subject *subject = row->subject;
        if (!subject || subject->saving < LEAST[scope])
            continue;
        bool worth = subject_is_worth_saving(table->catalogue, subject);
        if (worth || subject->stored)
            add_subject(table, row->key, worth ? subject_to_json(row, moment) : NULL, batch);
        subject->stored = worth;
        subject->saving = SUBJECT_SAVED;
    }
    table->changes &= ~(TABLE_SUBJECTS_URGENT | changes_in(scope));
}

/* Across a boot, saved times go by the wall clock, so a step of it outdates them all. */
static enum remembered_scope choose_scope(struct remembered *remembered,
                                          const struct moment *moment) {
    int64_t offset = (int64_t)(moment->wall - moment->now);
    if (!remembered->wall_offset)
        remembered->wall_offset = offset;
    if (!remembered->unsaved && llabs(offset - remembered->wall_offset) < CLOCK_STEP)
        return moment->now >= remembered->routine_due ? REMEMBERED_CHANGED : REMEMBERED_URGENT;
    remembered->wall_offset = offset;
    remembered->unsaved = false;
    return REMEMBERED_ALL;
}

void remembered_save(struct remembered *remembered, const struct moment *moment,
                     struct batch *batch) {
    enum remembered_scope scope = choose_scope(remembered, moment);
    if (remembered->acks->unsaved || scope == REMEMBERED_ALL)
        save_acks(remembered->acks, batch);
    for (size_t i = 0; i < remembered->stores->count; i++) {
        struct store *store = remembered->stores->items[i];
        for (size_t j = 0; j < store_catalogue(store)->table_count; j++)
            if (scope == REMEMBERED_ALL || (store_table(store, j)->changes & changes_in(scope)))
                save_table(store_table(store, j), scope, moment, batch);
    }
    if (scope != REMEMBERED_URGENT && batch->record_count)
        remembered->routine_due = moment->now + ROUTINE_INTERVAL;
}

struct restoring {
    const struct remembered *remembered;
    const struct moment *moment;
    const uint64_t *watched_until;
};

/* NULL if today's catalogue has no place for it. */
static struct row *find_row(struct table *table, const char *text) {
    json_t *list = json_loads(text, 0, NULL);
    const char *keys[PLUGIN_MAX_KEYS];
    bool fits = catalogue_has_subjects(table->catalogue) &&
                json_array_size(list) == table->catalogue->key_count;
    for (size_t i = 0; fits && i < table->catalogue->key_count; i++)
        keys[i] = json_string_value(json_array_get(list, i));
    struct row *row = fits ? table_row(table, keys) : NULL;
    json_decref(list);
    return row;
}

/* The records of a collector that is off are passed over. They stay in the file, for when it is on
 * again. */
static void restore_record(const char *collector, const char *name, const char *keys,
                           const char *text, void *context) {
    const struct restoring *restoring = context;
    const struct stores *stores = restoring->remembered->stores;
    json_t *state = json_loads(text, 0, NULL);
    if (strcmp(collector, ACKS_COLLECTOR) == 0 && strcmp(name, ACKS_TABLE) == 0)
        restore_acks(restoring->remembered->acks, state);
    for (size_t i = 0; i < stores->count && json_is_object(state); i++) {
        const struct plugin *plugin = store_catalogue(stores->items[i])->plugin;
        size_t index = catalogue_find_table(plugin, name);
        if (strcmp(plugin->name, collector) != 0 || index == CATALOGUE_NONE)
            continue;
        struct table *table = store_table(stores->items[i], index);
        struct row *row = find_row(table, keys);
        if (row)
            subject_from_json(table, row, state, restoring->moment, restoring->watched_until[i]);
    }
    json_decref(state);
}

void remembered_restore(const struct remembered *remembered, struct database *database,
                        const struct moment *moment, const uint64_t *watched_until) {
    database_records(database, restore_record,
                     &(struct restoring){remembered, moment, watched_until});
    for (size_t i = 0; i < remembered->stores->count; i++)
        store_publish(remembered->stores->items[i]);
}
