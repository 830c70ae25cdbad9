/* A port's conditions, through the real plugin and the real rules, on a simulated clock. */
#include <stdio.h>

#include "unit/hca_node.h"
#include "unit/unit.h"

#define START(...) node_start((char *[]){__VA_ARGS__})

enum { MINUTE = 60, HOUR = 3600, ABSENT = -1 };

static struct adapter port;

static int healthy_port(void **state) {
    node_setup(state);
    port = adapter_new(0);
    adapter_write(&port);
    return 0;
}

/* With the port's fields as they are now. */
static int64_t after(unsigned seconds, enum port_column column) {
    adapter_write(&port);
    rig_tick(seconds);
    return adapter_value(&port, column);
}

/* A quiet time, with few samples in it. */
static int64_t much_later(unsigned seconds, enum port_column column) {
    for (; seconds > 2; seconds -= 2) {
        server.now += PLUGIN_SECOND;
        rig_tick(1);
    }
    return after(seconds, column);
}

static void bounce(void) {
    port.active = false;
    after(1, PORT_DOWN);
    port.link_downed++; /* it may show a sample later */
    port.active = true;
    after(1, PORT_DOWN);
}

static void assert_evidence(enum port_column column, const char *evidence) {
    const struct condition *condition = adapter_condition(&port, column);
    assert_string_equal(condition ? condition->evidence : "it is not raised", evidence);
}

TEST(old_errors_raise_nothing_but_an_overflow) {
    port.symbol_errors = port.receive_errors = port.retries = 5000;
    port.link_downed = 255;
    adapter_write(&port);
    START(NULL);
    rig_tick(MINUTE);
    assert_int_equal(server_count_events("raised"), 1);
    assert_evidence(PORT_COUNTER_OVERFLOW, "at the ceiling: link_downed_errors");
    assert_int_equal(adapter_value(&port, PORT_FLAPPING), 0);
    assert_int_equal(adapter_value(&port, PORT_ERRORED_SECONDS), 0);
    port.link_downed = 0;
    assert_int_equal(after(1, PORT_COUNTER_OVERFLOW), 0);
}

TEST(down_is_raised_after_three_seconds_and_cleared_at_once) {
    START(NULL);
    port.active = false;
    assert_int_equal(after(3, PORT_DOWN), 0);
    assert_int_equal(after(1, PORT_DOWN), 1);
    assert_evidence(PORT_DOWN, "its state is down");
    port.active = true;
    assert_int_equal(after(1, PORT_DOWN), 0);
    assert_string_equal(buffer_text(&server.events), "changed state/mlx5_0/1\n"
                                                     "raised down/mlx5_0/1\n"
                                                     "changed state/mlx5_0/1\n"
                                                     "cleared down/mlx5_0/1\n");
}

TEST(a_port_that_was_never_cabled_raises_nothing_even_when_it_goes) {
    port.active = false;
    adapter_write(&port);
    START(NULL);
    assert_int_equal(after(10, PORT_DOWN), 0);
    adapter_remove(&port);
    rig_tick(10);
    assert_int_equal(server_count_events("") + server_rows(TABLE_PORT), 0);
}

TEST(three_bounces_flap_until_a_quiet_spell) {
    START(NULL);
    bounce();
    bounce();
    assert_int_equal(after(MINUTE, PORT_FLAPPING), 0);
    bounce();
    assert_evidence(PORT_FLAPPING, "3 losses of the link in 1 min 4 s; the limit is 3 in 10 min");
    assert_int_equal(much_later(9 * MINUTE, PORT_FLAPPING), 1);
    bounce();
    assert_int_equal(much_later(10 * MINUTE - 1, PORT_FLAPPING), 1);
    assert_int_equal(after(1, PORT_FLAPPING), 0);
}

TEST(bounces_far_apart_are_no_flap) {
    START(NULL);
    for (unsigned i = 0; i < 5; i++) {
        much_later(6 * MINUTE, PORT_FLAPPING);
        bounce();
    }
    assert_int_equal(server_count_events("raised"), 0);
}

TEST(bounces_between_samples_are_seen_through_a_drivers_own_counter) {
    rig_remove("class/infiniband/mlx5_0/ports/1/counters");
    adapter_set(&port, "ports/1/hw_counters/link_downed", "9");
    START(NULL);
    assert_int_equal(adapter_value(&port, PORT_FLAPPING), 0);
    adapter_set(&port, "ports/1/hw_counters/link_downed", "12");
    rig_tick(1);
    assert_int_equal(adapter_value(&port, PORT_FLAPPING), 1);
}

TEST(flapping_that_a_driver_counted_ends_though_the_standard_counter_has_come_since) {
    rig_remove("class/infiniband/mlx5_0/ports/1/counters");
    adapter_set(&port, "ports/1/hw_counters/link_downed", "9");
    START(NULL);
    adapter_set(&port, "ports/1/hw_counters/link_downed", "12");
    rig_tick(1);
    assert_int_equal(adapter_value(&port, PORT_FLAPPING), 1);
    adapter_write(&port);
    much_later(30 * MINUTE, PORT_FLAPPING);
    much_later(30 * MINUTE, PORT_FLAPPING);
    assert_int_equal(adapter_value(&port, PORT_FLAPPING), 0);
}

TEST(bounces_are_seen_through_the_state_when_the_counter_is_stuck) {
    port.link_downed = 255;
    adapter_write(&port);
    START(NULL);
    for (unsigned i = 0; i < 5; i++) {
        port.active = i % 2;
        assert_int_equal(after(1, PORT_FLAPPING), i == 4);
    }
}

TEST(a_slow_link_stays_degraded_while_it_is_down) {
    START(NULL);
    port.gigabits = 200;
    assert_int_equal(after(3, PORT_RATE_DEGRADED), 0);
    assert_int_equal(after(1, PORT_RATE_DEGRADED), 1);
    assert_evidence(PORT_RATE_DEGRADED, "it runs at 200 Gb/s; the best seen is 400 Gb/s");
    port.active = false;
    assert_int_equal(after(10, PORT_RATE_DEGRADED), 1);
    assert_true(adapter_condition(&port, PORT_RATE_DEGRADED)->unconfirmed);
    port = adapter_new(0);
    assert_int_equal(after(1, PORT_RATE_DEGRADED), 0);
}

TEST(an_expected_rate_counts_for_more_than_the_best_seen) {
    START("--collector.hca.expect=count=1,rate=200", NULL);
    port.gigabits = 200;
    assert_int_equal(after(10, PORT_RATE_DEGRADED), 0);
    port.gigabits = 100;
    after(4, PORT_RATE_DEGRADED);
    assert_evidence(PORT_RATE_DEGRADED, "it runs at 100 Gb/s; it should run at 200 Gb/s");
}

TEST(a_restart_does_not_move_a_slow_port_to_a_slower_group) {
    START("--collector.hca.expect=count=1,rate=400", "--collector.hca.expect=count=1,rate=100",
          NULL);
    port.gigabits = 100;
    assert_int_equal(after(4, PORT_RATE_DEGRADED), 1);
    rig_restart(SERVER_KILLED, 1);
    assert_int_equal(after(4, PORT_RATE_DEGRADED), 1);
}

TEST(link_errors_takes_more_than_120_symbol_errors_an_hour) {
    START(NULL);
    for (unsigned minute = 0; minute < 70; minute++) {
        port.symbol_errors += 2;
        assert_int_equal(much_later(MINUTE, PORT_LINK_ERRORS), 0);
    }
    much_later(HOUR, PORT_LINK_ERRORS);
    port.symbol_errors += 5000;
    after(1, PORT_LINK_ERRORS);
    assert_evidence(PORT_LINK_ERRORS, "5,000 symbol errors in 1 s; the limit is 120 in 1 h");
    assert_int_equal(much_later(HOUR - 2, PORT_LINK_ERRORS), 1);
    assert_int_equal(after(2, PORT_LINK_ERRORS), 0);
}

TEST(damaged_packets_raise_link_errors_and_congestion_does_not) {
    adapter_set(&port, "ports/1/counters/port_xmit_discards", "0");
    START(NULL);
    adapter_set(&port, "ports/1/counters/port_xmit_discards", "5000");
    port.receive_errors = 10;
    assert_int_equal(after(1, PORT_LINK_ERRORS), 0);
    port.receive_errors++;
    assert_int_equal(after(1, PORT_LINK_ERRORS), 1);
}

TEST(the_burst_of_reseating_a_cable_is_not_held_against_it) {
    START(NULL);
    port.active = false;
    port.symbol_errors += 5000;
    after(1, PORT_LINK_ERRORS);
    port.active = true;
    port.symbol_errors += 5000;
    assert_int_equal(after(2, PORT_LINK_ERRORS), 0);
    rig_restart(SERVER_KILLED, 1);
    assert_int_equal(server_count_events("raised"), 0);
}

TEST(a_counter_at_its_ceiling_clears_nothing_until_a_window_after_it_counts_again) {
    START("--collector.hca.error-window=1m", NULL);
    port.symbol_errors = UINT16_MAX;
    assert_int_equal(after(3 * MINUTE, PORT_LINK_ERRORS), 1);
    assert_true(adapter_condition(&port, PORT_LINK_ERRORS)->unconfirmed);
    port.symbol_errors = 0;
    assert_int_equal(after(MINUTE, PORT_LINK_ERRORS), 1);
    assert_int_equal(after(1, PORT_LINK_ERRORS), 0);
}

TEST(a_counter_that_cannot_be_read_clears_nothing) {
    START("--collector.hca.error-window=1m", NULL);
    port.symbol_errors = 500;
    after(1, PORT_LINK_ERRORS);
    adapter_set(&port, "ports/1/counters/symbol_error", "N/A");
    rig_tick(2 * MINUTE);
    assert_int_equal(adapter_value(&port, PORT_LINK_ERRORS), 1);
}

TEST(errors_during_a_stop_raise_if_some_window_must_have_had_too_many) {
    START(NULL);
    port.symbol_errors = 2400;
    port.link_downed = 30;
    adapter_write(&port);
    rig_restart(SERVER_STOPPED, 20 * HOUR);
    assert_int_equal(server_count_events("raised"), 0);
    much_later(HOUR, PORT_LINK_ERRORS);
    port.symbol_errors += 121;
    port.link_downed += 3;
    adapter_write(&port);
    rig_restart(SERVER_KILLED, MINUTE);
    assert_int_equal(server_count_events("raised link_errors"), 1);
    assert_int_equal(server_count_events("raised flapping"), 1);
}

TEST(retries_exceeded_lasts_five_minutes) {
    START(NULL);
    port.retries++;
    assert_int_equal(after(5 * MINUTE, PORT_RETRIES_EXCEEDED), 1);
    assert_int_equal(after(1, PORT_RETRIES_EXCEEDED), 0);
}

static void leave_the_bus(unsigned seconds) {
    adapter_remove(&port);
    rig_tick(seconds);
}

TEST(an_adapter_that_returns_slower_from_a_reset_is_degraded) {
    START(NULL);
    leave_the_bus(5);
    assert_evidence(PORT_DOWN, "its adapter at 0000:00:00.0 has vanished");
    assert_int_equal(adapter_value(&port, PORT_STATE), ABSENT);
    port.gigabits = 100;
    assert_int_equal(after(4, PORT_RATE_DEGRADED), 1);
    assert_int_equal(adapter_value(&port, PORT_DOWN), 0);
}

TEST(an_adapter_that_keeps_leaving_the_bus_is_flapping) {
    START(NULL);
    for (unsigned i = 1; i <= 3; i++) {
        leave_the_bus(1);
        assert_int_equal(after(2, PORT_FLAPPING), i == 3);
    }
}

TEST(a_down_port_stays_down_as_it_vanishes_and_returns_under_another_name) {
    START(NULL);
    port.active = false;
    uint64_t since = after(4, PORT_DOWN) ? adapter_condition(&port, PORT_DOWN)->since : 0;
    leave_the_bus(2 * HOUR / 10);
    snprintf(port.name, sizeof port.name, "ibp59s0");
    assert_int_equal(after(1, PORT_DOWN), 1);
    assert_int_equal(adapter_condition(&port, PORT_DOWN)->since, since);
    assert_int_equal(server_rows(TABLE_PORT), 1);
    assert_int_equal(server_count_events("raised") + server_count_events("cleared"), 1);
}

TEST(another_adapter_in_the_same_slot_inherits_nothing) {
    START(NULL);
    port.symbol_errors = 5000;
    port.gigabits = 100;
    after(4, PORT_DOWN);
    leave_the_bus(4);
    port = adapter_new(0);
    port.serial = 77;
    port.gigabits = 200;
    after(10, PORT_DOWN);
    assert_int_equal(server_count_events("cleared"), 3);
    assert_int_equal(server_verdict(NULL), VERDICT_OK);
    assert_int_equal(server_rows(TABLE_PORT), 1);
}

TEST(hardware_that_is_taken_out_of_use_is_not_missed) {
    START(NULL);
    leave_the_bus(4);
    server.host.end(TABLE_PORT, "adapter at 0000:00:00.1");
    rig_tick(1);
    assert_int_equal(server_verdict(NULL), VERDICT_CRITICAL);
    server.host.end(TABLE_PORT, "adapter at 0000:00:00.0");
    rig_tick(1);
    assert_int_equal(server_verdict(NULL), VERDICT_OK);
}

static int64_t adapter_lost(void) {
    return server_value(TABLE_NODE, "", NODE_ADAPTER_LOST);
}

/* The kernel then gives each later adapter the name of the one before. */
TEST(an_adapter_that_a_reboot_does_not_bring_back_is_lost_though_another_has_its_name) {
    struct adapter second = adapter_new(1);
    adapter_write(&second);
    START(NULL);
    adapter_remove(&port);
    adapter_remove(&second);
    memcpy(second.name, port.name, sizeof second.name);
    adapter_write(&second);
    rig_reboot(10);
    assert_int_equal(server_verdict(NULL), VERDICT_UNKNOWN);
    rig_tick(MINUTE);
    assert_int_equal(server_verdict(NULL), VERDICT_WARNING);
    assert_non_null(strstr(server_condition(TABLE_NODE, "", NODE_ADAPTER_LOST)->evidence,
                           "its adapter at 0000:00:00.0"));
    rig_reboot(100);
    assert_int_equal(adapter_lost(), 1);
    assert_int_equal(server_count_events("raised"), 1);
    assert_int_equal(server_command("forget", "adapter_lost", 0), 1);
    rig_tick(10);
    assert_int_equal(adapter_lost(), 0);
}

TEST(a_driver_that_loads_late_and_a_link_that_comes_up_slowly_raise_nothing) {
    START(NULL);
    adapter_remove(&port);
    rig_reboot(10);
    rig_tick(30);
    port.active = false;
    after(90, PORT_DOWN);
    port.active = true;
    after(5 * MINUTE, PORT_DOWN);
    assert_int_equal(server_count_events("raised"), 0);
    assert_int_equal(adapter_lost(), 0);
}

TEST(a_link_that_never_comes_up_after_a_reboot_warns) {
    START(NULL);
    port.active = false;
    adapter_write(&port);
    rig_reboot(10);
    assert_int_equal(server_verdict(NULL), VERDICT_UNKNOWN);
    rig_tick(3 * MINUTE);
    assert_int_equal(server_verdict(NULL), VERDICT_WARNING);
}

TEST(a_state_directory_from_another_nodes_image_brings_no_fault) {
    struct adapter second = adapter_new(1);
    adapter_write(&second);
    START(NULL);
    port.symbol_errors = 5000;
    after(1, PORT_DOWN);
    adapter_remove(&port);
    adapter_remove(&second);
    port = adapter_new(7);
    adapter_write(&port);
    server.host_name = "node02";
    rig_reboot(1000);
    assert_int_equal(server_verdict(NULL), VERDICT_OK);
}

TEST(forgetting_drops_the_window_the_best_rate_and_the_lost_adapter) {
    START(NULL);
    port.symbol_errors = 5000;
    port.gigabits = 100;
    after(4, PORT_DOWN);
    assert_int_equal(server_command("forget", "*/mlx5_1", 0), 0);
    assert_int_equal(server_command("forget", "link_errors/mlx5_0", 0), 1);
    assert_int_equal(after(4, PORT_LINK_ERRORS), 0);
    assert_int_equal(adapter_value(&port, PORT_RATE_DEGRADED), 1);
    server_command("forget", "*/mlx5_0", 0);
    rig_restart(SERVER_KILLED, 1);
    assert_int_equal(after(4, PORT_RATE_DEGRADED), 0);
    leave_the_bus(4);
    assert_int_equal(adapter_value(&port, PORT_DOWN), 1);
    server_command("forget", "*/mlx5_0", 0);
    rig_restart(SERVER_KILLED, 1);
    rig_tick(4);
    assert_int_equal(server_verdict(NULL) + server_rows(TABLE_PORT), VERDICT_OK);
}

TEST(an_acknowledgement_lasts_until_its_time_or_until_the_fault_gets_worse) {
    START(NULL);
    port.gigabits = 200;
    after(4, PORT_DOWN);
    assert_int_equal(server_command("ack", "*/mlx5_0", 100), 1);
    rig_restart(SERVER_KILLED, 1);
    assert_int_equal(server_verdict(NULL), VERDICT_OK);
    port.gigabits = 100;
    after(1, PORT_DOWN);
    assert_int_equal(server_verdict(NULL), VERDICT_WARNING);

    server_command("ack", "*/mlx5_0", 100);
    port.active = false;
    after(4, PORT_DOWN);
    assert_int_equal(server_verdict(NULL), VERDICT_CRITICAL);
    port.active = true;
    after(95, PORT_DOWN);
    assert_int_equal(server_verdict(NULL), VERDICT_OK);
    after(1, PORT_DOWN);
    assert_int_equal(server_verdict(NULL), VERDICT_WARNING);
}

TEST(acknowledged_errors_stay_so_at_their_pace_but_not_at_twenty_times_it) {
    START("--collector.hca.error-window=5m", NULL);
    for (unsigned second = 0; second < 10 * MINUTE; second++) {
        port.symbol_errors += 10;
        after(1, PORT_DOWN);
        if (second == 20)
            assert_int_equal(server_command("ack", "link_errors", HOUR), 1);
    }
    assert_int_equal(server_verdict(NULL), VERDICT_OK);
    port.symbol_errors += 20 * 10 * 10 + 1; /* at the very limit, rounding would decide */
    after(1, PORT_DOWN);
    assert_int_equal(server_verdict(NULL), VERDICT_WARNING);
}

TEST(a_port_that_is_acknowledged_or_ignored_covers_its_share_of_ports_missing_and_no_more) {
    struct adapter second = adapter_new(1), third = adapter_new(2);
    adapter_write(&second);
    adapter_write(&third);
    START("--collector.hca.expect=count=3", NULL);
    leave_the_bus(4);
    assert_int_equal(server_verdict("down/mlx5_0"), VERDICT_OK);
    assert_int_equal(server_verdict("down/mlx5_0,down/mlx5_1"), VERDICT_OK);
    assert_int_equal(server_verdict("down/mlx5_1"), VERDICT_CRITICAL);
    server_command("ack", "down/mlx5_0", HOUR);
    rig_restart(SERVER_KILLED, 1);
    assert_int_equal(server_verdict(NULL), VERDICT_OK);
    second.active = false;
    adapter_write(&second);
    rig_tick(1);
    assert_false(server_condition(TABLE_NODE, "", NODE_PORTS_MISSING)->acknowledged);
}

#define ON_A_PORT(test) cmocka_unit_test_setup_teardown(test, healthy_port, rig_teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_A_PORT(old_errors_raise_nothing_but_an_overflow),
        ON_A_PORT(down_is_raised_after_three_seconds_and_cleared_at_once),
        ON_A_PORT(a_port_that_was_never_cabled_raises_nothing_even_when_it_goes),
        ON_A_PORT(three_bounces_flap_until_a_quiet_spell),
        ON_A_PORT(bounces_far_apart_are_no_flap),
        ON_A_PORT(bounces_between_samples_are_seen_through_a_drivers_own_counter),
        ON_A_PORT(flapping_that_a_driver_counted_ends_though_the_standard_counter_has_come_since),
        ON_A_PORT(bounces_are_seen_through_the_state_when_the_counter_is_stuck),
        ON_A_PORT(a_slow_link_stays_degraded_while_it_is_down),
        ON_A_PORT(an_expected_rate_counts_for_more_than_the_best_seen),
        ON_A_PORT(a_restart_does_not_move_a_slow_port_to_a_slower_group),
        ON_A_PORT(link_errors_takes_more_than_120_symbol_errors_an_hour),
        ON_A_PORT(damaged_packets_raise_link_errors_and_congestion_does_not),
        ON_A_PORT(the_burst_of_reseating_a_cable_is_not_held_against_it),
        ON_A_PORT(a_counter_at_its_ceiling_clears_nothing_until_a_window_after_it_counts_again),
        ON_A_PORT(a_counter_that_cannot_be_read_clears_nothing),
        ON_A_PORT(errors_during_a_stop_raise_if_some_window_must_have_had_too_many),
        ON_A_PORT(retries_exceeded_lasts_five_minutes),
        ON_A_PORT(an_adapter_that_returns_slower_from_a_reset_is_degraded),
        ON_A_PORT(an_adapter_that_keeps_leaving_the_bus_is_flapping),
        ON_A_PORT(a_down_port_stays_down_as_it_vanishes_and_returns_under_another_name),
        ON_A_PORT(another_adapter_in_the_same_slot_inherits_nothing),
        ON_A_PORT(hardware_that_is_taken_out_of_use_is_not_missed),
        ON_A_PORT(an_adapter_that_a_reboot_does_not_bring_back_is_lost_though_another_has_its_name),
        ON_A_PORT(a_driver_that_loads_late_and_a_link_that_comes_up_slowly_raise_nothing),
        ON_A_PORT(a_link_that_never_comes_up_after_a_reboot_warns),
        ON_A_PORT(a_state_directory_from_another_nodes_image_brings_no_fault),
        ON_A_PORT(forgetting_drops_the_window_the_best_rate_and_the_lost_adapter),
        ON_A_PORT(an_acknowledgement_lasts_until_its_time_or_until_the_fault_gets_worse),
        ON_A_PORT(acknowledged_errors_stay_so_at_their_pace_but_not_at_twenty_times_it),
        ON_A_PORT(
            a_port_that_is_acknowledged_or_ignored_covers_its_share_of_ports_missing_and_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
