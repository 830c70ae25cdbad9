/* Rows coming and going, staleness, conditions, and their text on /metrics. */
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "common/memory.h"
#include "core/raised.h"
#include "http/exposition.h"
#include "unit/toy.h"
#include "unit/unit.h"

#define BUDGET ((size_t)1 << 20)

static void add_raised(const struct raised *raised, void *out) {
    buffer_format(out, "%s: %s;", raised->subject, raised->column->name);
}

static void assert_raised(struct toy *toy, const char *expected) {
    struct buffer found = {0};
    struct snapshot snapshot;
    store_end_round(toy->store, toy->now);
    store_snapshot(toy->store, &snapshot);
    raised_visit(toy->store, &snapshot, toy->now, add_raised, &found);
    store_release(&snapshot);
    assert_string_equal(buffer_text(&found), expected);
    buffer_free(&found);
}

static void expose(struct toy *toy, uint64_t now, struct buffer *out) {
    struct exposition *exposition = exposition_new(toy->store, (struct exposition_filter){0});
    struct buffer *families = memory_new(toy->catalogue->family_count, sizeof *families);
    exposition_write(exposition, now, families);
    for (size_t i = 0; i < toy->catalogue->family_count; i++) {
        buffer_append(out, families[i].data, families[i].length);
        buffer_free(&families[i]);
    }
    free(families);
    exposition_free(exposition);
}

static void assert_exposed(struct toy *toy, const char *text, bool present) {
    struct buffer out = {0};
    expose(toy, toy->now, &out);
    if ((strstr(buffer_text(&out), text) != NULL) != present)
        fail_msg("looking for %s in:\n%s", text, out.data);
    buffer_free(&out);
}

TEST(a_sweep_spares_the_rows_that_were_sampled_or_kept) {
    struct toy *toy = toy_new(PLUGIN_SECOND, BUDGET);
    const char *devices[] = {"mlx5_1", "mlx5_10", "mlx5_2"};
    for (size_t i = 0; i < 3; i++)
        toy_step(toy, devices[i], TOY_LEVEL, plugin_number(1));
    store_sweep(toy->store, 0, 0);
    store_keep(toy->store, 0, devices, 1);
    toy_step(toy, "mlx5_2", TOY_LEVEL, plugin_number(1));
    store_sweep(toy->store, 0, 0);
    assert_int_equal(toy_rows(toy), 3); /* until the batch ends */
    store_publish(toy->store);
    assert_int_equal(toy_rows(toy), 2);
    toy->now -= 2 * PLUGIN_SECOND;
    assert_exposed(toy, "\"mlx5_1\"", true);
    assert_exposed(toy, "\"mlx5_10\"", false);
    toy_free(toy);
}

TEST(rows_past_the_cap_are_counted_and_the_budget_holds_and_comes_back) {
    struct toy *toy = toy_new(PLUGIN_SECOND / 100, BUDGET);
    for (int i = 0; i < TOY_MAX_ROWS + 3; i++)
        toy_step(toy, (char[]){(char)('0' + i), 0}, TOY_LEVEL, plugin_number(1));
    assert_int_equal(toy_rows(toy), TOY_MAX_ROWS);
    assert_int_equal(store_table(toy->store, 0)->refused, 3);
    assert_in_range(toy->retention.budget, 1, BUDGET / 8);
    store_sweep(toy->store, 0, 0);
    store_sweep(toy->store, 0, 0);
    store_publish(toy->store);
    assert_int_equal(toy->retention.budget, BUDGET);
    toy_free(toy);
}

TEST(a_numeric_key_has_one_spelling) {
    struct toy *toy = toy_new(PLUGIN_SECOND, BUDGET);
    const char *ports[] = {"0", "4294967295", "01", "", "-1", "1x", "4294967296"};
    struct plugin_value values[TOY_COLUMNS] = {0};
    for (size_t i = 0; i < PLUGIN_COUNT(ports); i++)
        assert_int_equal(
            store_submit(toy->store, &(struct plugin_sample){0, {"a", ports[i]}, values, 1, 1, 1}),
            i < 2);
    toy_free(toy);
}

TEST(a_sample_that_arrives_late_is_no_reset) {
    struct toy *toy = toy_new(PLUGIN_SECOND, BUDGET);
    toy_step(toy, "a", TOY_BYTES, plugin_reading(100, (struct plugin_format){0}));
    toy->now -= 2 * PLUGIN_SECOND;
    toy_step(toy, "a", TOY_BYTES, plugin_reading(90, (struct plugin_format){0}));
    assert_true(toy_number(toy, TOY_BYTES, ASPECT_VALUE) == 100);
    toy_free(toy);
}

TEST(a_stale_row_withholds_its_values_but_for_those_marked) {
    struct toy *toy = toy_new(2 * PLUGIN_SECOND, BUDGET);
    toy_step(toy, "a", TOY_LEVEL, plugin_number(5));
    toy->now += 6 * PLUGIN_SECOND - 1;
    assert_true(toy_number(toy, TOY_LEVEL, ASPECT_VALUE) == 5);
    assert_true(toy_number(toy, TOY_STALE, ASPECT_VALUE) == 0);
    toy->now++;
    assert_true(isnan(toy_number(toy, TOY_LEVEL, ASPECT_VALUE)));
    assert_true(
        isnan(toy_number(toy, TOY_STALE, ASPECT_VALUE))); /* the collector may be to blame */
    store_end_round(toy->store, toy->now);
    assert_true(toy_number(toy, TOY_STALE, ASPECT_VALUE) == 1);
    toy_step(toy, "a", TOY_STAMP, plugin_number(7));
    toy->now += 60 * PLUGIN_SECOND;
    assert_true(toy_number(toy, TOY_STAMP, ASPECT_VALUE) == 7);
    toy_free(toy);
}

TEST(down_needs_to_have_been_up_and_outlasts_staleness) {
    struct toy *toy = toy_new(PLUGIN_SECOND, BUDGET);
    toy_step(toy, "a", TOY_DOWN, plugin_verdict(true));
    assert_raised(toy, "");
    toy_step(toy, "a", TOY_DOWN, plugin_verdict(false));
    toy_step(toy, "a", TOY_DOWN, plugin_verdict(true));
    assert_raised(toy, "device a port 1: down;");
    toy->now += 10 * PLUGIN_SECOND;
    assert_raised(toy, "device a port 1: down;device a port 1: stale;");
    toy_step(toy, "a", TOY_NAME, plugin_text("the uplink"));
    assert_raised(toy, "the uplink: down;the uplink: stale;");
    toy_step(toy, "a", TOY_LEVEL, plugin_number(1));
    assert_raised(toy, "the uplink: down;");
    toy_free(toy);
}

TEST(totals_are_written_exactly) {
    static const struct {
        uint64_t count;
        const char *text;
    } CASES[] = {{0, "} 0\n"},
                 {1, "} 0.000000001\n"},
                 {1500000000, "} 1.5\n"},
                 {20000000000, "} 20\n"},
                 {UINT64_MAX, "} 18446744073.709551615\n"}};
    struct toy *toy = toy_new(PLUGIN_SECOND, BUDGET);
    for (size_t i = 0; i < PLUGIN_COUNT(CASES); i++) {
        toy_step(toy, "a", TOY_TIME, plugin_verbatim(CASES[i].count));
        assert_exposed(toy, CASES[i].text, true);
    }
    toy_free(toy);
}

TEST(what_is_unknown_or_hidden_has_no_line_and_no_header) {
    struct toy *toy = toy_new(PLUGIN_SECOND, BUDGET);
    toy_step(toy, "a", TOY_LEVEL, plugin_number(INFINITY));
    assert_exposed(toy, "toy", false);
    toy_step(toy, "a", TOY_BYTES, plugin_reading(0, (struct plugin_format){0}));
    toy_step(toy, "a", TOY_BYTES, plugin_reading(0, (struct plugin_format){0}));
    assert_exposed(toy, "# HELP toy_bytes_total A \\\\ byte.\n# TYPE toy_bytes_total counter\n",
                   true);
    assert_exposed(toy, "toy_peak{device=\"a\",port=\"1\"} 0\n", true);
    assert_exposed(toy, "toy_rate", false);
    assert_exposed(toy, "toy_overflowed", false);
    toy_free(toy);
}

TEST(hostile_text_stays_text) {
    struct toy *toy = toy_new(PLUGIN_SECOND, BUDGET);
    toy_step(toy, "a\"}\n\xff", TOY_NAME, plugin_text("\\\x1b[2J\xc3\xa9\xe2\x80\x8f"));
    assert_exposed(toy,
                   "toy_info{device=\"a\\\"}\\\\x0a\\\\xff\",port=\"1\","
                   "name=\"\\\\\\\\x1b[2J\xc3\xa9\\\\xe2\\\\x80\\\\x8f\"} 1\n",
                   true);
    toy_free(toy);
}

struct race {
    struct toy *toy;
    _Atomic bool stop;
    _Atomic unsigned scrapes;
};

static void *scrape(void *context) {
    struct race *race = context;
    for (struct buffer out = {0}; !race->stop; race->scrapes++) {
        expose(race->toy, 0, &out);
        buffer_free(&out);
    }
    return NULL;
}

/* The sanitizers judge most of this one. */
TEST(rows_and_texts_may_go_while_they_are_being_read) {
    struct race race = {.toy = toy_new(PLUGIN_SECOND, BUDGET)};
    pthread_t reader;
    assert_int_equal(pthread_create(&reader, NULL, scrape, &race), 0);
    for (uint64_t seed = 1; race.scrapes < 500;) {
        char name[] = {(char)('a' + unit_random(&seed) % 8), 0};
        toy_step(race.toy, name, TOY_NAME, plugin_text(unit_random(&seed) % 2 ? name : "other"));
        if (unit_random(&seed) % 4 == 0)
            store_sweep(race.toy->store, 0, 0);
    }
    race.stop = true;
    pthread_join(reader, NULL);
    store_sweep(race.toy->store, 0, 0);
    store_sweep(race.toy->store, 0, 0);
    store_publish(race.toy->store);
    assert_int_equal(race.toy->retention.budget, BUDGET); /* every row was freed */
    toy_free(race.toy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sweep_spares_the_rows_that_were_sampled_or_kept),
        cmocka_unit_test(rows_past_the_cap_are_counted_and_the_budget_holds_and_comes_back),
        cmocka_unit_test(a_numeric_key_has_one_spelling),
        cmocka_unit_test(a_sample_that_arrives_late_is_no_reset),
        cmocka_unit_test(a_stale_row_withholds_its_values_but_for_those_marked),
        cmocka_unit_test(down_needs_to_have_been_up_and_outlasts_staleness),
        cmocka_unit_test(totals_are_written_exactly),
        cmocka_unit_test(what_is_unknown_or_hidden_has_no_line_and_no_header),
        cmocka_unit_test(hostile_text_stays_text),
        cmocka_unit_test(rows_and_texts_may_go_while_they_are_being_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
