/* A port's conditions, raised and cleared on a simulated clock. */
#include <math.h>

#include "plugins/hca/judge.h"
#include "unit/unit.h"

#define SECOND PLUGIN_SECOND

enum { MINUTE = 60, HOUR = 3600, ABSENT = -1, DOWN = 1, INITIALIZING = 2 };

static const struct thresholds limits = {.hold = 3 * SECOND,
                                         .flap_window = 10 * SECOND * MINUTE,
                                         .error_window = HOUR * SECOND,
                                         .retry_window = 5 * SECOND * MINUTE,
                                         .flaps = 3,
                                         .symbol_errors = 120,
                                         .link_errors = 10,
                                         .fec_errors = 10,
                                         .pause_ratio = 0.5};

static struct world {
    struct judge judge;
    struct evidence evidence;
    struct link link;
    struct plugin_value counters[MAD_COUNTER_COUNT], transport[TRANSPORT_COUNT];
    struct plugin_value fec[FEC_COLUMNS], pauses[PAUSE_COUNT], row[PORT_COLUMNS];
    uint64_t errored_seconds, clears;
} port;

static int healthy_port(void **state) {
    (void)state;
    port = (struct world){.evidence = {.now = 1000 * SECOND,
                                       .interval = SECOND,
                                       .link = &port.link,
                                       .counters = port.counters,
                                       .transport = port.transport},
                          .link = {.state = LINK_ACTIVE, .rate.gigabits = 400}};
    for (size_t i = 0; i < PORT_ERROR_FILES; i++)
        port.counters[i] =
            plugin_reading(0, (struct plugin_format){.bits = 16, .source = SOURCE_COUNTERS});
    port.transport[TRANSPORT_sq_num_tree].kind = PLUGIN_VALUE_READING;
    port.fec[FEC_UNCORRECTABLE].kind = port.pauses[3].kind = PLUGIN_VALUE_READING;
    return 0;
}

static void sample(unsigned times) {
    for (; times; times--) {
        port.evidence.now += port.evidence.interval;
        judge_slow_sample(&port.judge, &limits, port.evidence.now, port.fec, port.pauses);
        judge_port(&port.judge, &limits, &port.evidence, port.row);
        port.errored_seconds += port.row[PORT_ERRORED_SECONDS].count;
        port.clears += port.row[PORT_CLEARS].count;
    }
}

static int verdict(enum port_column column) {
    return port.row[column].kind ? (int)port.row[column].number : ABSENT;
}

static int verdict_after(unsigned samples, enum port_column column) {
    sample(samples);
    return verdict(column);
}

static unsigned raised(void) {
    unsigned count = 0;
    for (unsigned column = PORT_DOWN; column < PORT_COLUMNS; column++)
        count += verdict(column) == 1;
    return count;
}

static void bounce(void) {
    port.link.state = DOWN;
    sample(1);
    port.counters[MAD_ERROR_LINK_DOWNED].count++; /* it may show a sample later */
    port.link.state = LINK_ACTIVE;
    sample(1);
}

TEST(old_errors_raise_nothing_but_an_overflow) {
    for (size_t i = 0; i < PORT_ERROR_FILES; i++)
        port.counters[i].count = 5000;
    port.transport[TRANSPORT_sq_num_tree].count = port.fec[FEC_UNCORRECTABLE].count = 5000;
    port.pauses[3].count = UINT64_C(1) << 50;
    for (unsigned i = 0; i < 2 * HOUR; i++) {
        sample(1);
        assert_int_equal(raised(), 0);
    }
    assert_int_equal(port.errored_seconds, 0);

    healthy_port(NULL);
    port.counters[MAD_ERROR_SYMBOL].count = UINT16_MAX;
    assert_int_equal(verdict_after(1, PORT_COUNTER_OVERFLOW), 1);
    assert_int_equal(raised(), 1);
    port.counters[MAD_ERROR_SYMBOL].count = 0;
    assert_int_equal(verdict_after(1, PORT_COUNTER_OVERFLOW), 0);
}

TEST(down_is_raised_after_three_seconds_and_cleared_at_once) {
    sample(1);
    port.link.state = INITIALIZING;
    assert_int_equal(verdict_after(3, PORT_DOWN), 0);
    assert_int_equal(verdict_after(1, PORT_DOWN), 1);
    assert_int_equal(raised(), 1);
    port.link.state = LINK_ACTIVE;
    assert_int_equal(verdict_after(1, PORT_DOWN), 0);
}

/* The daemon withholds `down` until it has been 0 once. */
TEST(a_port_that_was_never_cabled_never_clears_down_and_raises_nothing_else) {
    port.link = (struct link){.state = DOWN, .rate.gigabits = 10};
    port.evidence.expected_gigabits = 400;
    for (unsigned i = 0; i < 10; i++) {
        assert_int_equal(verdict_after(1, PORT_DOWN), 1);
        assert_int_equal(raised(), 1);
    }
}

TEST(without_evidence_there_is_no_verdict) {
    port.link = (struct link){.state = NAN, .rate.gigabits = NAN};
    memset(port.counters, 0, sizeof port.counters);
    port.transport[TRANSPORT_sq_num_tree].kind = PLUGIN_VALUE_ABSENT;
    port.fec[FEC_UNCORRECTABLE].kind = port.pauses[3].kind = PLUGIN_VALUE_ABSENT;
    sample(1);
    for (size_t column = 0; column < PORT_COLUMNS; column++)
        assert_int_equal(port.row[column].kind, PLUGIN_VALUE_ABSENT);
}

TEST(an_active_port_of_which_nothing_can_be_read_is_down) {
    sample(1);
    port.link.state = NAN;
    assert_int_equal(verdict_after(10, PORT_DOWN), ABSENT);
    memset(port.counters, 0, sizeof port.counters);
    assert_int_equal(verdict_after(3, PORT_DOWN), 0);
    assert_int_equal(verdict_after(1, PORT_DOWN), 1);
    port.link.state = LINK_ACTIVE;
    assert_int_equal(verdict_after(1, PORT_DOWN), 0);
}

TEST(three_bounces_flap_until_a_quiet_spell) {
    sample(1);
    bounce();
    bounce();
    assert_int_equal(verdict_after(MINUTE, PORT_FLAPPING), 0);
    bounce();
    assert_int_equal(verdict_after(9 * MINUTE, PORT_FLAPPING), 1);
    bounce();
    assert_int_equal(verdict_after(10 * MINUTE - 1, PORT_FLAPPING), 1);
    assert_int_equal(verdict_after(1, PORT_FLAPPING), 0);
}

TEST(bounces_far_apart_are_no_flap) {
    for (unsigned i = 0; i < 20; i++) {
        sample(6 * MINUTE);
        bounce();
        assert_int_equal(verdict(PORT_FLAPPING), 0);
    }
}

TEST(bounces_between_samples_are_seen_through_either_counter) {
    sample(1);
    port.counters[MAD_ERROR_LINK_DOWNED].count += 3;
    assert_int_equal(verdict_after(1, PORT_FLAPPING), 1);

    healthy_port(NULL);
    port.counters[MAD_ERROR_LINK_DOWNED].kind = PLUGIN_VALUE_ABSENT;
    port.evidence.driver_downs = plugin_reading(9, (struct plugin_format){0});
    assert_int_equal(verdict_after(1, PORT_FLAPPING), 0);
    port.evidence.driver_downs.count += 3;
    assert_int_equal(verdict_after(1, PORT_FLAPPING), 1);
}

TEST(bounces_are_seen_through_the_state_when_the_counter_is_stuck) {
    for (unsigned i = 0; i < 6; i++) {
        port.counters[MAD_ERROR_LINK_DOWNED].count = UINT16_MAX;
        port.link.state = i % 2 ? DOWN : LINK_ACTIVE;
        assert_int_equal(verdict_after(1, PORT_FLAPPING), i == 5);
    }
}

TEST(the_rate_is_held_against_the_expected_or_else_the_best_seen) {
    sample(1);
    port.link.rate.gigabits = 200;
    assert_int_equal(verdict_after(3, PORT_RATE_DEGRADED), 0);
    assert_int_equal(verdict_after(1, PORT_RATE_DEGRADED), 1);
    port.evidence.expected_gigabits = 200;
    assert_int_equal(verdict_after(1, PORT_RATE_DEGRADED), 0);

    healthy_port(NULL);
    port.evidence.expected_gigabits = 800;
    assert_int_equal(verdict_after(1, PORT_RATE_DEGRADED), 1);
    port.link.rate.gigabits = 800;
    assert_int_equal(verdict_after(1, PORT_RATE_DEGRADED), 0);
}

TEST(link_errors_takes_more_than_120_symbol_errors_an_hour) {
    sample(1);
    for (unsigned minute = 0; minute < 180; minute++) {
        port.counters[MAD_ERROR_SYMBOL].count += 2;
        assert_int_equal(verdict_after(1, PORT_LINK_ERRORS), 0);
        sample(MINUTE - 1);
    }
    sample(HOUR);
    port.counters[MAD_ERROR_SYMBOL].count += 121;
    assert_int_equal(verdict_after(1, PORT_LINK_ERRORS), 1);
    assert_int_equal(verdict_after(57 * MINUTE, PORT_LINK_ERRORS), 1);
    assert_int_equal(verdict_after(3 * MINUTE, PORT_LINK_ERRORS), 0);
}

TEST(damaged_packets_raise_link_errors_and_congestion_does_not) {
    sample(1);
    port.counters[MAD_ERROR_TRANSMIT_DISCARD].count = 5000;
    port.counters[MAD_ERROR_RECEIVE_REMOTE_PHYSICAL].count = 5000;
    port.counters[MAD_ERROR_RECEIVE].count = 10;
    assert_int_equal(verdict_after(1, PORT_LINK_ERRORS), 0);
    port.counters[MAD_ERROR_LINK_RECOVERY].count++;
    assert_int_equal(verdict_after(1, PORT_LINK_ERRORS), 1);
}

TEST(the_burst_of_reseating_a_cable_is_not_held_against_it) {
    sample(1);
    port.link.state = DOWN;
    port.counters[MAD_ERROR_SYMBOL].count += 5000;
    sample(1);
    port.link.state = LINK_ACTIVE;
    port.counters[MAD_ERROR_SYMBOL].count += 5000;
    assert_int_equal(verdict_after(2, PORT_LINK_ERRORS), 0);
}

TEST(uncorrectable_blocks_raise_fec_errors_for_an_hour) {
    sample(1);
    port.fec[FEC_UNCORRECTABLE].count += 10;
    assert_int_equal(verdict_after(1, PORT_FEC_ERRORS), 0);
    port.fec[FEC_UNCORRECTABLE].count++;
    assert_int_equal(verdict_after(1, PORT_FEC_ERRORS), 1);
    port.fec[FEC_UNCORRECTABLE].count = 0;
    assert_int_equal(verdict_after(HOUR, PORT_FEC_ERRORS), 0);
    assert_int_equal(port.clears, 0);
}

TEST(a_priority_paused_over_half_the_time_is_a_storm) {
    port.evidence.interval = 10 * SECOND;
    sample(1);
    port.pauses[3].count += 5000000;
    assert_int_equal(verdict_after(1, PORT_PAUSE_STORM), 0);
    port.pauses[3].count += 5000001;
    assert_int_equal(verdict_after(1, PORT_PAUSE_STORM), 1);
    assert_int_equal(verdict_after(1, PORT_PAUSE_STORM), 0);
}

TEST(retries_exceeded_lasts_five_minutes) {
    sample(1);
    port.transport[TRANSPORT_sq_num_tree].count++;
    assert_int_equal(verdict_after(5 * MINUTE, PORT_RETRIES_EXCEEDED), 1);
    assert_int_equal(verdict_after(1, PORT_RETRIES_EXCEEDED), 0);
}

TEST(errored_seconds_do_not_depend_on_the_interval_or_its_jitter) {
    static const unsigned rates[] = {1, 4, 100};
    uint64_t seed = 1;
    for (size_t i = 0; i < PLUGIN_COUNT(rates); i++) {
        healthy_port(NULL);
        uint64_t start = port.evidence.now, interval = port.evidence.interval = SECOND / rates[i];
        sample(1);
        for (unsigned tick = 1; tick <= 20 * rates[i]; tick++) {
            port.evidence.now = start + tick * interval + unit_random(&seed) % (interval / 4);
            port.counters[MAD_ERROR_SYMBOL].count += tick <= 10 * rates[i];
            port.counters[MAD_ERROR_TRANSMIT_DISCARD].count++;
            sample(1);
        }
        assert_int_equal(port.errored_seconds, 10);
    }
}

TEST(a_clear_that_straddles_two_samples_counts_once) {
    port.counters[MAD_ERROR_SYMBOL].count = port.counters[MAD_ERROR_RECEIVE].count = 9;
    sample(1);
    port.counters[MAD_ERROR_RECEIVE].count = 2;
    sample(1);
    port.counters[MAD_ERROR_SYMBOL].count = 2;
    sample(1);
    assert_int_equal(port.clears, 1);
    for (unsigned i = 0; i < 2; i++) {
        port.counters[MAD_ERROR_SYMBOL].count--;
        sample(1);
    }
    assert_int_equal(port.clears, 3);
}

#define ON_A_PORT(test) cmocka_unit_test_setup(test, healthy_port)

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_A_PORT(old_errors_raise_nothing_but_an_overflow),
        ON_A_PORT(down_is_raised_after_three_seconds_and_cleared_at_once),
        ON_A_PORT(a_port_that_was_never_cabled_never_clears_down_and_raises_nothing_else),
        ON_A_PORT(without_evidence_there_is_no_verdict),
        ON_A_PORT(an_active_port_of_which_nothing_can_be_read_is_down),
        ON_A_PORT(three_bounces_flap_until_a_quiet_spell),
        ON_A_PORT(bounces_far_apart_are_no_flap),
        ON_A_PORT(bounces_between_samples_are_seen_through_either_counter),
        ON_A_PORT(bounces_are_seen_through_the_state_when_the_counter_is_stuck),
        ON_A_PORT(the_rate_is_held_against_the_expected_or_else_the_best_seen),
        ON_A_PORT(link_errors_takes_more_than_120_symbol_errors_an_hour),
        ON_A_PORT(damaged_packets_raise_link_errors_and_congestion_does_not),
        ON_A_PORT(the_burst_of_reseating_a_cable_is_not_held_against_it),
        ON_A_PORT(uncorrectable_blocks_raise_fec_errors_for_an_hour),
        ON_A_PORT(a_priority_paused_over_half_the_time_is_a_storm),
        ON_A_PORT(retries_exceeded_lasts_five_minutes),
        ON_A_PORT(errored_seconds_do_not_depend_on_the_interval_or_its_jitter),
        ON_A_PORT(a_clear_that_straddles_two_samples_counts_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
