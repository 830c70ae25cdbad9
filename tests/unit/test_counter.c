/* Counter extension: resets, wraps, ceilings and changes of source. */
#include "common/counter.h"
#include "unit/unit.h"

static const struct plugin_format SIXTEEN = {.bits = 16};
static const struct plugin_format WRAPPING = {.bits = 32, .wraps = true};

TEST(a_total_starts_at_the_reading_and_survives_a_clear) {
    struct counter counter = {0};
    assert_int_equal(counter_update(&counter, 100, SIXTEEN), COUNTER_FIRST);
    assert_int_equal(counter.total, 100);
    assert_int_equal(counter_update(&counter, 0, SIXTEEN), COUNTER_RESET);
    assert_int_equal(counter_update(&counter, 3, SIXTEEN), COUNTER_COUNTED);
    assert_int_equal(counter.total, 103);
}

TEST(only_a_fall_from_the_top_quarter_to_the_bottom_one_is_a_wrap) {
    static const struct {
        uint64_t from, to, gained;
        bool wraps;
    } CASES[] = {
        {0xfffffffe, 5, 7, true},  {0xc0000000, 0x3fffffff, 0x7fffffff, true},
        {0xbfffffff, 5, 5, true},  {0xfffffffe, 0x40000000, 0x40000000, true},
        {0xfffffffe, 5, 5, false}, {0x1fffffffe, 5, 5, true}, /* it is wider than was thought */
    };
    for (size_t i = 0; i < PLUGIN_COUNT(CASES); i++) {
        struct plugin_format format = {.bits = 32, .wraps = CASES[i].wraps};
        struct counter counter = {0};
        counter_update(&counter, CASES[i].from, format);
        counter_update(&counter, CASES[i].to, format);
        assert_int_equal(counter.total - CASES[i].from, CASES[i].gained);
    }
}

TEST(a_counter_is_stuck_at_its_ceiling_unless_it_wraps) {
    static const uint8_t WIDTHS[] = {4, 8, 16, 32, 64};
    for (size_t i = 0; i < PLUGIN_COUNT(WIDTHS); i++) {
        struct plugin_format format = {.bits = WIDTHS[i]};
        uint64_t top = UINT64_MAX >> (64 - WIDTHS[i]);
        struct counter counter = {0};
        counter_update(&counter, top - 1, format);
        assert_false(counter_stuck(&counter));
        counter_update(&counter, top, format);
        assert_true(counter_stuck(&counter));
    }
    struct counter counter = {0};
    counter_update(&counter, UINT32_MAX, WRAPPING);
    assert_false(counter_stuck(&counter));
}

TEST(a_change_of_source_adds_nothing_in_either_direction) {
    struct counter counter = {0};
    counter_update(&counter, 1000, (struct plugin_format){.multiplier = 4});
    struct plugin_format other = {.source = 1};
    assert_int_equal(counter_update(&counter, 900000, other), COUNTER_REBASED);
    counter_update(&counter, 900010, other);
    counter_update(&counter, 7, (struct plugin_format){.multiplier = 4});
    assert_int_equal(counter.total, 4010);
}

TEST(a_total_stops_at_the_top_rather_than_wrap) {
    struct counter counter = {0};
    counter_update(&counter, UINT64_MAX / 2, (struct plugin_format){.multiplier = 4});
    counter_add(&counter, 5);
    assert_int_equal(counter.total, UINT64_MAX);
}

/* A model of the hardware, against which the total is checked after every reading. */
static void check_random_run(uint64_t seed, bool with_resets) {
    struct plugin_format format = {.bits = (uint8_t)(4 << unit_random(&seed) % 4),
                                   .wraps = unit_random(&seed) % 2};
    uint64_t top = (UINT64_C(1) << format.bits) - 1;
    uint64_t raw = 0;
    uint64_t happened = 0;
    uint64_t unread = 0; /* events since the last reading */
    bool cleared = false;
    struct counter counter = {0};
    counter_update(&counter, 0, format);
    for (int step = 0; step < 300; step++) {
        uint64_t events = unit_random(&seed) % (top / 8 + 1);
        happened += events;
        unread += events;
        raw = format.wraps ? (raw + events) & top : raw + events < top ? raw + events : top;
        if (with_resets && unit_random(&seed) % 10 == 0) {
            raw = 0;
            cleared = true;
        }
        if (unit_random(&seed) % 4 == 0 && (with_resets || unread <= top / 8))
            continue; /* a failed read */
        struct counter before = counter;
        enum counter_event event = counter_update(&counter, raw, format);
        assert_true(counter.total >= before.total);
        if (cleared && event == COUNTER_WRAPPED) /* the one case that cannot be told apart */
            happened += top - before.last + 1;
        assert_true(counter.total <= happened);
        if (format.wraps && !with_resets)
            assert_int_equal(counter.total, happened);
        unread = 0;
        cleared = false;
    }
}

TEST(a_total_never_falls_and_never_exceeds_what_happened) {
    for (uint64_t seed = 1; seed <= 2000; seed++)
        check_random_run(seed, seed % 4 != 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_total_starts_at_the_reading_and_survives_a_clear),
        cmocka_unit_test(only_a_fall_from_the_top_quarter_to_the_bottom_one_is_a_wrap),
        cmocka_unit_test(a_counter_is_stuck_at_its_ceiling_unless_it_wraps),
        cmocka_unit_test(a_change_of_source_adds_nothing_in_either_direction),
        cmocka_unit_test(a_total_stops_at_the_top_rather_than_wrap),
        cmocka_unit_test(a_total_never_falls_and_never_exceeds_what_happened),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
