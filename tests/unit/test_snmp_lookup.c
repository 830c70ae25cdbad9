/* GET and GETNEXT: their order, their indexes and their values. */
#include "unit/unit.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/text.h"
#include "snmp/lookup.h"
#include "unit/toy.h"

#define NOW (1000 * PLUGIN_SECOND)
#define ROOT "1.3.9"
#define ROWS ROOT ".1.7.5.1"

enum { EVENTS, LEVEL, HIDDEN, COLUMN_COUNT };
enum { KEYED, SCALARS, WIDE, UNSERVED };

/* Declared out of SNMP's order, as are the tables. */
static const struct plugin_column COLUMNS[] = {
    {"events", PLUGIN_COUNTER, .value = {.snmp_column = 30, .snmp_name = "Events"},
     .rate = {.snmp_column = 31, .snmp_name = "Rate", .snmp_scale = 3600}},
    {"level", PLUGIN_GAUGE, .value = {.snmp_column = 20, .snmp_name = "Level", .snmp_scale = 10}},
    {"hidden", PLUGIN_GAUGE, .value = {.metric = "hidden"}},
};

#define ALL .columns = COLUMNS, .column_count = COLUMN_COUNT
#define KEY(name)                                                                                  \
    { .label = (name), .snmp_name = "Key" }

static const struct plugin_table TABLES[] = {
    {"keyed", .snmp_arc = 5, .keys = {KEY("name"), {"port", "Port", .numeric = true}}, ALL},
    {"scalars", .snmp_arc = 2, ALL},
    {"wide", .snmp_arc = 9, .keys = {KEY("a"), KEY("b"), KEY("c"), KEY("d"), KEY("e"), KEY("f")},
     ALL},
    {"unserved", ALL},
};

static const struct plugin PLUGIN = {
    .name = "test", .snmp_arc = 7, .tables = TABLES, .table_count = PLUGIN_COUNT(TABLES)};

static struct retention retention = {.window = 60 * PLUGIN_SECOND};
static struct catalogue *catalogue;
static struct store *store;
static struct lookup *lookup;

static struct object_id id_of(const char *text) {
    struct object_id id = {0};
    for (char *end = NULL; *text; text = end + (*end == '.'))
        oid_append(&id, (uint32_t)strtoul(text, &end, 10));
    return id;
}

static const char *text_of(const struct object_id *id) {
    static char text[OID_MAX_LENGTH * 11];
    for (size_t i = 0, length = 0; i < id->length; i++)
        length += (size_t)sprintf(text + length, i ? ".%u" : "%u", id->arcs[i]);
    return text;
}

static int set_up(void **state) {
    (void)state;
    catalogue = catalogue_new(&PLUGIN);
    store = store_new(catalogue, &retention, &toy_judging);
    struct object_id root = id_of(ROOT);
    lookup = lookup_new(&(struct stores){&store, 1}, &root);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    lookup_free(lookup);
    store_free(store);
    catalogue_free(catalogue);
    return 0;
}

static void submit_at(uint64_t time, struct plugin_sample sample, struct plugin_value events,
                      struct plugin_value level) {
    sample.values = (struct plugin_value[]){events, level, plugin_number(1)};
    sample.began = sample.ended = time;
    sample.interval = 30 * PLUGIN_SECOND;
    assert_true(store_submit(store, &sample));
    store_publish(store);
}

static const struct plugin_value ABSENT;

static void add_row(const char *name, const char *port, struct plugin_value level) {
    submit_at(NOW, (struct plugin_sample){KEYED, .keys = {name, port}}, ABSENT, level);
}

static const char *next(const char *from, bool inclusive) {
    struct object_id id = id_of(from);
    struct instance found;
    return lookup_next(lookup, &id, inclusive, NOW, &found) ? text_of(&found.id) : "end";
}

static enum lookup_result get(const char *name, uint64_t now, struct instance *found) {
    struct object_id id = id_of(name);
    return lookup_get(lookup, &id, now, found);
}

TEST(a_walk_goes_by_table_column_length_and_number) {
    add_row("aa", "1", plugin_number(1));
    add_row("b", "10", ABSENT);
    add_row("b", "9", plugin_number(1));
    submit_at(NOW, (struct plugin_sample){.table = SCALARS}, plugin_verbatim(1), ABSENT);
    submit_at(NOW, (struct plugin_sample){.table = UNSERVED}, plugin_verbatim(1), ABSENT);
    static const char *const WALK[] = {"1",
                                       ROOT ".1.7.2.19.0",
                                       ROOT ".1.7.2.30.0",
                                       ROWS ".11.1.98.9",
                                       ROWS ".11.1.98.10",
                                       ROWS ".11.2.97.97.1",
                                       ROWS ".12.1.98.9",
                                       ROWS ".12.1.98.10",
                                       ROWS ".12.2.97.97.1",
                                       ROWS ".19.1.98.9",
                                       ROWS ".19.1.98.10",
                                       ROWS ".19.2.97.97.1",
                                       ROWS ".20.1.98.9",
                                       ROWS ".20.2.97.97.1",
                                       "end"};
    for (size_t i = 0; i + 1 < PLUGIN_COUNT(WALK); i++)
        assert_string_equal(next(WALK[i], false), WALK[i + 1]);
    assert_string_equal(next(ROWS ".20.1.98.9", true), ROWS ".20.1.98.9");
    assert_string_equal(next(ROWS ".20.1.98.10", true), ROWS ".20.2.97.97.1");
    assert_string_equal(next("1.4", false), "end");
}

TEST(a_walk_goes_on_from_a_row_that_has_gone) {
    add_row("a", "1", ABSENT);
    assert_string_equal(next(ROWS, false), ROWS ".11.1.97.1");
    store_sweep(store, KEYED, 0);
    add_row("b", "1", ABSENT);
    store_sweep(store, KEYED, 0);
    store_publish(store);
    assert_string_equal(next(ROWS ".11.1.97.1", false), ROWS ".11.1.98.1");
}

static int compare(const struct object_id *left, const struct object_id *right) {
    return oid_compare(left->arcs, left->length, right->arcs, right->length);
}

static void add_random_rows(uint64_t *seed, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char keys[PLUGIN_MAX_KEYS][PLUGIN_MAX_TEXT + 1] = {{0}};
        struct plugin_sample sample = {.table = i % 2 ? KEYED : WIDE};
        for (size_t k = 0; k < PLUGIN_MAX_KEYS; k++) {
            for (uint64_t left = unit_random(seed) % (i % 3 ? 3 : 120); left; left--)
                snprintf(strchr(keys[k], 0), 3, "%s", unit_random(seed) % 2 ? "a" : "é");
            sample.keys[k] = keys[k];
        }
        if (sample.table == KEYED)
            sprintf(keys[1], "%u", (unsigned)(unit_random(seed) >> (32 + i % 32)));
        submit_at(NOW, sample, i % 5 ? ABSENT : plugin_verbatim(i),
                  i % 7 ? plugin_number(1) : ABSENT);
    }
}

TEST(from_any_identifier_the_next_is_the_least_one_after_it) {
    enum { MOST = 2000 };
    uint64_t seed = 1;
    add_random_rows(&seed, 120);
    struct object_id *all = memory_new(MOST, sizeof *all);
    struct instance found = {.id = id_of("0")};
    size_t count = 0;
    for (struct object_id at = found.id; lookup_next(lookup, &at, false, NOW, &found);) {
        assert_true(compare(&at, &found.id) < 0 && count < MOST);
        assert_true(found.id.length - 3 + OID_MAX_ROOT_LENGTH <= OID_MAX_LENGTH);
        at = all[count++] = found.id;
        assert_int_equal(lookup_get(lookup, &at, NOW, &found), LOOKUP_FOUND);
    }
    assert_true(count > 600);
    for (size_t round = 0; round < 4 * count; round++) {
        static const uint32_t STEPS[] = {0, 0, 1, UINT32_MAX, 256, 1U << 31};
        struct object_id id = all[unit_random(&seed) % count];
        id.length = round % 3 ? 1 + unit_random(&seed) % (id.length + 1) : id.length;
        id.arcs[unit_random(&seed) % id.length] += STEPS[unit_random(&seed) % PLUGIN_COUNT(STEPS)];
        bool inclusive = round % 2;
        size_t expected = 0;
        while (expected < count && compare(&all[expected], &id) < !inclusive)
            expected++;
        assert_int_equal(lookup_next(lookup, &id, inclusive, NOW, &found), expected < count);
        assert_true(expected == count || compare(&found.id, &all[expected]) == 0);
    }
    free(all);
}

/* The first key's text, as the index of the row after `id` has it. */
static const char *next_index_text(struct object_id *id) {
    static char text[OID_MAX_LENGTH];
    struct instance found;
    assert_true(lookup_next(lookup, id, false, NOW, &found));
    *id = found.id;
    const uint32_t *index = id->arcs + 8;
    memset(text, 0, sizeof text);
    for (uint32_t i = 0; i < *index; i++)
        text[i] = (char)index[1 + i];
    return text;
}

static void add_wide(const char *key) {
    submit_at(NOW, (struct plugin_sample){WIDE, .keys = {key}}, ABSENT, ABSENT);
}

/* Managers keep indexes, so these texts may never change. */
TEST(a_long_key_is_cut_between_characters_and_hashed) {
    add_wide("fifteen-letters");
    add_wide("sixteen--letters");
    add_wide("éééééééé");
    struct object_id id = id_of(ROOT ".1.7.9");
    assert_string_equal(next_index_text(&id), "fifteen-letters");
    assert_string_equal(next_index_text(&id), "sixteen~47e924d2");
    assert_string_equal(next_index_text(&id), "ééé~~9b810ca5");
}

TEST(a_row_whose_hash_collides_is_served_and_does_not_move_the_older_one) {
    static const char OLDER[] = "collision-f710520e";
    static const char NEWER[] = "collision-2b822932";
    assert_int_equal(text_hash(OLDER, strlen(OLDER)), text_hash(NEWER, strlen(NEWER)));
    add_wide(OLDER);
    char *alone = memory_text(next(ROOT ".1.7.9", false));
    add_wide(NEWER);
    struct instance found;
    assert_int_equal(get(alone, NOW, &found), LOOKUP_FOUND);
    assert_string_equal(found.text, OLDER);
    assert_int_equal(get(next(alone, false), NOW, &found), LOOKUP_FOUND);
    assert_string_equal(found.text, NEWER);
    free(alone);
}

TEST(get_tells_a_missing_instance_from_a_missing_object) {
    add_row("a", "1", plugin_number(1));
    struct instance found;
    assert_int_equal(get(ROWS ".20.1.97.1", NOW, &found), LOOKUP_FOUND);
    assert_int_equal(get(ROWS ".20.1.97.1", 2 * NOW, &found), LOOKUP_NO_INSTANCE); /* stale */
    assert_int_equal(get(ROWS ".30.1.97.1", NOW, &found), LOOKUP_NO_INSTANCE);
    assert_int_equal(get(ROWS ".20.1.97", NOW, &found), LOOKUP_NO_INSTANCE);
    assert_int_equal(get(ROWS ".20.1.97.1.0", NOW, &found), LOOKUP_NO_INSTANCE);
    assert_int_equal(get(ROWS ".1.1.97.1", NOW, &found), LOOKUP_NO_OBJECT);
    assert_int_equal(get(ROWS, NOW, &found), LOOKUP_NO_OBJECT);
    assert_int_equal(get(ROOT, NOW, &found), LOOKUP_NO_OBJECT);
}

TEST(gauges_are_scaled_rounded_and_held_in_range) {
    static const double CASES[][2] = {{1.26, 13}, {-5, 0}, {1e300, UINT32_MAX}};
    struct instance found;
    for (size_t i = 0; i < PLUGIN_COUNT(CASES); i++) {
        add_row("a", "1", plugin_number(CASES[i][0]));
        assert_int_equal(get(ROWS ".20.1.97.1", NOW, &found), LOOKUP_FOUND);
        assert_int_equal(found.number, (int64_t)CASES[i][1]);
    }
}

TEST(a_rate_follows_each_sample_and_is_withheld_when_stale) {
    static const uint64_t ERRORS[] = {0, 1, 2, 11};
    static const int64_t PER_HOUR[] = {-1, 120, 120, 600};
    struct instance found;
    for (uint64_t i = 0; i < PLUGIN_COUNT(ERRORS); i++) {
        uint64_t now = NOW + i * 30 * PLUGIN_SECOND;
        submit_at(now, (struct plugin_sample){KEYED, .keys = {"b", "1"}},
                  plugin_reading(ERRORS[i], (struct plugin_format){0}), ABSENT);
        bool exists = get(ROWS ".31.1.98.1", now, &found) == LOOKUP_FOUND;
        assert_int_equal(exists ? found.number : -1, PER_HOUR[i]);
    }
    assert_int_equal(get(ROWS ".31.1.98.1", 2 * NOW, &found), LOOKUP_NO_INSTANCE);
    /* A new row takes the old one's place in the order, with a sample of the same time. */
    submit_at(NOW + 90 * PLUGIN_SECOND, (struct plugin_sample){KEYED, .keys = {"a", "1"}},
              plugin_reading(5, (struct plugin_format){0}), ABSENT);
    assert_string_equal(next(ROWS ".31", false), ROWS ".31.1.98.1");
}

TEST(a_root_is_dotted_numbers_that_leave_room_for_indexes) {
    struct object_id root;
    assert_null(oid_parse_root(".1.3.2147483647", &root));
    assert_string_equal(text_of(&root), "1.3.2147483647");
    assert_null(oid_parse_root("1.2.3.4.5.6.7.8.9.10.11.12.13.14.15.16.17.18.19.20", &root));
    static const char *const BAD[] = {"",
                                      ".",
                                      "1.3",
                                      "1.3.",
                                      "1..3.6",
                                      "1.3.-6",
                                      "1.3. 6",
                                      "1.3.6x",
                                      "3.1.1",
                                      "1.40.1",
                                      "1.3.0",
                                      "iso.3.6",
                                      "1.3.2147483648",
                                      "1.2.3.4.5.6.7.8.9.10.11.12.13.14.15.16.17.18.19.20.21"};
    for (size_t i = 0; i < PLUGIN_COUNT(BAD); i++)
        assert_non_null(oid_parse_root(BAD[i], &root));
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_walk_goes_by_table_column_length_and_number),
        CASE(a_walk_goes_on_from_a_row_that_has_gone),
        CASE(from_any_identifier_the_next_is_the_least_one_after_it),
        CASE(a_long_key_is_cut_between_characters_and_hashed),
        CASE(a_row_whose_hash_collides_is_served_and_does_not_move_the_older_one),
        CASE(get_tells_a_missing_instance_from_a_missing_object),
        CASE(gauges_are_scaled_rounded_and_held_in_range),
        CASE(a_rate_follows_each_sample_and_is_withheld_when_stale),
        CASE(a_root_is_dotted_numbers_that_leave_room_for_indexes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
