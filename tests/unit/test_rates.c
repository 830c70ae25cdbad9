/* Mean and peak rates, on a simulated clock. */
#include <math.h>

#include "unit/toy.h"
#include "unit/unit.h"

#define AMPLE ((size_t)1 << 30)
#define FAST (PLUGIN_SECOND / 100)

static void feed(struct toy *toy, uint64_t *raw, uint64_t per_second, uint64_t seconds) {
    for (uint64_t end = toy->now + seconds * PLUGIN_SECOND; toy->now < end;) {
        *raw += per_second * toy->interval / PLUGIN_SECOND;
        toy_step(toy, "a", TOY_BYTES, plugin_reading(*raw, (struct plugin_format){0}));
    }
}

static double rate(struct toy *toy) {
    return toy_number(toy, TOY_BYTES, ASPECT_RATE);
}

static double peak(struct toy *toy) {
    return toy_number(toy, TOY_BYTES, ASPECT_PEAK);
}

static void read_raw(struct toy *toy, uint64_t raw, struct plugin_format format) {
    toy_step(toy, "a", TOY_BYTES, plugin_reading(raw, format));
}

TEST(a_known_rate_comes_out_exactly_at_any_interval) {
    static const uint64_t SECONDS[] = {1, 7, 60, 300};
    for (size_t i = 0; i < PLUGIN_COUNT(SECONDS); i++) {
        struct toy *toy = toy_new(SECONDS[i] * PLUGIN_SECOND, AMPLE);
        uint64_t raw = 123456789;
        feed(toy, &raw, 5000, 1);
        assert_true(isnan(rate(toy)) && isnan(peak(toy)));
        for (int round = 0; round < 100; round++) {
            feed(toy, &raw, 5000, 1);
            assert_true(rate(toy) == 5000 && peak(toy) == 5000);
        }
        toy_free(toy);
    }
}

TEST(a_burst_shows_for_one_window_whatever_the_interval_and_the_budget) {
    static const uint64_t INTERVALS[] = {PLUGIN_SECOND, FAST};
    for (size_t i = 0; i < 4; i++) {
        struct toy *toy = toy_new(INTERVALS[i % 2], i < 2 ? AMPLE : 0);
        uint64_t raw = 0;
        feed(toy, &raw, 1000, 100);
        feed(toy, &raw, 61000, 1);
        feed(toy, &raw, 1000, 57);
        assert_float_equal(peak(toy), 61000, 0.01);
        assert_float_equal(rate(toy), 2000, 20);
        feed(toy, &raw, 1000, 4);
        assert_float_equal(peak(toy), 1000, 0.01);
        assert_float_equal(rate(toy), 1000, 0.01);
        assert_int_equal(toy->retention.short_of_budget, i >= 2);
        toy_free(toy);
    }
}

TEST(the_mean_covers_exactly_the_window) {
    struct toy *toy = toy_new(PLUGIN_SECOND, AMPLE);
    uint64_t raw = 0;
    feed(toy, &raw, 0, 70);
    feed(toy, &raw, 600, 1);
    feed(toy, &raw, 0, 59);
    assert_true(rate(toy) == 10 && peak(toy) == 600);
    feed(toy, &raw, 0, 1);
    assert_true(rate(toy) == 0 && peak(toy) == 0);
    toy_free(toy);
}

TEST(a_stalled_read_does_not_inflate_the_peak) {
    struct toy *toy = toy_new(FAST, AMPLE);
    uint64_t seed = 1;
    for (int tick = 0; tick < 3000; tick++) {
        toy->now += FAST;
        uint64_t took = unit_random(&seed) % 100 ? 1000 : 7000000;
        uint64_t latched = toy->now + unit_random(&seed) % took; /* a byte a nanosecond */
        struct plugin_value values[TOY_COLUMNS] = {
            plugin_reading(latched, (struct plugin_format){0})};
        store_submit(toy->store, &(struct plugin_sample){
                                     0, {"a", "1"}, values, toy->now, toy->now + took, FAST});
    }
    store_publish(toy->store);
    assert_true(peak(toy) <= 1e9 && peak(toy) > 0.999e9);
    toy_free(toy);
}

TEST(a_failed_read_is_absent_and_the_next_rate_spans_it) {
    struct toy *toy = toy_new(PLUGIN_SECOND, AMPLE);
    uint64_t raw = 0;
    feed(toy, &raw, 100, 5);
    toy_step(toy, "a", TOY_BYTES, (struct plugin_value){0});
    assert_true(isnan(toy_number(toy, TOY_BYTES, ASPECT_VALUE)) && isnan(rate(toy)));
    raw += 100;
    feed(toy, &raw, 100, 1);
    assert_true(rate(toy) == 100 && peak(toy) == 100);
    toy_free(toy);
}

TEST(no_rate_spans_a_change_of_source_but_an_earlier_peak_stands) {
    struct toy *toy = toy_new(PLUGIN_SECOND, AMPLE);
    uint64_t raw = 0;
    feed(toy, &raw, 900, 5);
    read_raw(toy, 7000000, (struct plugin_format){.source = 1});
    assert_true(isnan(rate(toy)));
    read_raw(toy, 7000100, (struct plugin_format){.source = 1});
    assert_true(rate(toy) == 100 && peak(toy) == 900);
    assert_true(toy_number(toy, TOY_BYTES, ASPECT_VALUE) == 4600);
    toy_free(toy);
}

TEST(a_gap_between_two_steps_still_bounds_the_mean) {
    struct toy *toy = toy_new(FAST, AMPLE);
    for (uint64_t tick = 0; tick < 550; tick++)
        read_raw(toy, tick, (struct plugin_format){.source = tick >= 250 && tick < 290});
    assert_float_equal(rate(toy), 100, 1e-4);
    toy_free(toy);
}

TEST(a_stuck_counter_is_flagged_and_has_no_rate_until_it_counts_again) {
    struct toy *toy = toy_new(PLUGIN_SECOND, AMPLE);
    struct plugin_format narrow = {.bits = 8};
    read_raw(toy, 250, narrow);
    read_raw(toy, 255, narrow);
    read_raw(toy, 255, narrow);
    assert_true(toy_number(toy, TOY_BYTES, ASPECT_OVERFLOW) == 1);
    assert_true(isnan(rate(toy)) && isnan(peak(toy)));
    read_raw(toy, 2, narrow);
    read_raw(toy, 12, narrow);
    assert_true(toy_number(toy, TOY_BYTES, ASPECT_OVERFLOW) == 0 && rate(toy) == 10);
    toy_free(toy);
}

TEST(increments_give_a_rate_in_whole_units_and_a_restart_counts_nothing_twice) {
    struct toy *toy = toy_new(PLUGIN_SECOND, AMPLE);
    toy_step(toy, "a", TOY_TIME, plugin_at_least(50 * PLUGIN_SECOND));
    toy_step(toy, "a", TOY_TIME, plugin_increment(PLUGIN_SECOND / 4));
    assert_true(toy_number(toy, TOY_TIME, ASPECT_RATE) == 0.25);
    toy_step(toy, "a", TOY_TIME, plugin_at_least(20 * PLUGIN_SECOND));
    assert_true(toy_number(toy, TOY_TIME, ASPECT_VALUE) == 50.25e9);
    toy_free(toy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_known_rate_comes_out_exactly_at_any_interval),
        cmocka_unit_test(a_burst_shows_for_one_window_whatever_the_interval_and_the_budget),
        cmocka_unit_test(the_mean_covers_exactly_the_window),
        cmocka_unit_test(a_stalled_read_does_not_inflate_the_peak),
        cmocka_unit_test(a_failed_read_is_absent_and_the_next_rate_spans_it),
        cmocka_unit_test(no_rate_spans_a_change_of_source_but_an_earlier_peak_stands),
        cmocka_unit_test(a_gap_between_two_steps_still_bounds_the_mean),
        cmocka_unit_test(a_stuck_counter_is_flagged_and_has_no_rate_until_it_counts_again),
        cmocka_unit_test(increments_give_a_rate_in_whole_units_and_a_restart_counts_nothing_twice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
