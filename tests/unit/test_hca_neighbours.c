/* The groups and the rate that a port gets from the node's other ports, through the real rules. */
#include <stdio.h>

#include "unit/hca_node.h"
#include "unit/unit.h"

#define START(...) node_start((char *[]){__VA_ARGS__})
#define RAIL_BOARD "MT_0000000838"

enum { RAILS = 4 };

static struct adapter rails[RAILS];

static struct adapter add(unsigned slot, const char *board, const char *rate) {
    struct adapter adapter = adapter_new(slot);
    adapter_write(&adapter);
    adapter_set(&adapter, "board_id", board);
    adapter_set(&adapter, "ports/1/rate", rate);
    return adapter;
}

static int four_rails(void **state) {
    node_setup(state);
    for (unsigned i = 0; i < RAILS; i++)
        rails[i] = add(i, RAIL_BOARD, "400 Gb/sec (4X NDR)");
    return 0;
}

static void assert_only_raised(const char *events) {
    rig_tick(10);
    assert_string_equal(buffer_text(&server.events), events);
}

TEST(a_wide_port_with_slower_lanes_is_healthy_and_hides_no_narrow_rail) {
    add(8, RAIL_BOARD, "200 Gb/sec (4X HDR)");
    adapter_set(&rails[0], "ports/1/rate", "200 Gb/sec (2X NDR)");
    START(NULL);
    assert_only_raised("raised rate_degraded/mlx5_0/1\n");
    assert_string_equal(adapter_condition(&rails[0], PORT_RATE_DEGRADED)->evidence,
                        "it runs at 200 Gb/s; it should run at 400 Gb/s");
}

static void make_roce(const struct adapter *adapter, const char *function) {
    char path[64];
    snprintf(path, sizeof path, "%s/vendor", function);
    rig_write(path, "0x15b3");
    snprintf(path, sizeof path, "%s/driver", function);
    rig_link(path, "mlx5_core");
    snprintf(path, sizeof path, "class/infiniband/%s/device", adapter->name);
    rig_remove(path);
    char target[64];
    snprintf(target, sizeof target, "../../../%s", function);
    rig_link(path, target);
    adapter_set(adapter, "ports/1/link_layer", "Ethernet");
}

static void make_roce_rails(const char *first_rate) {
    static const char *const functions[RAILS] = {"0000:00:00.0", "0000:01:00.0", "0000:02:00.0",
                                                 "0000:03:00.0"};
    for (unsigned i = 0; i < RAILS; i++)
        make_roce(&rails[i], functions[i]);
    adapter_set(&rails[0], "ports/1/rate", first_rate);
}

TEST(a_lone_narrow_roce_rail_is_degraded) {
    make_roce_rails("100 Gb/sec (1X NDR)");
    START(NULL);
    assert_only_raised("raised rate_degraded/mlx5_0/1\n");
}

TEST(but_not_an_ethernet_port_with_other_lanes) {
    make_roce_rails("25 Gb/sec (1X EDR)");
    START(NULL);
    assert_only_raised("");
}

TEST(nor_two_on_a_breakout_cable) {
    make_roce_rails("100 Gb/sec (1X NDR)");
    struct adapter second = add(8, RAIL_BOARD, "100 Gb/sec (1X NDR)");
    make_roce(&second, "0000:08:00.0");
    START(NULL);
    assert_only_raised("");
}

TEST(nor_the_second_port_of_a_rails_card) {
    make_roce_rails("100 Gb/sec (1X NDR)");
    make_roce(&rails[0], "0000:01:00.1");
    START(NULL);
    assert_only_raised("");
}

TEST(nor_one_among_infiniband_rails) {
    make_roce(&rails[0], "0000:00:00.0");
    adapter_set(&rails[0], "ports/1/rate", "100 Gb/sec (1X NDR)");
    START(NULL);
    assert_only_raised("");
}

#define EXPECT "--collector.hca.expect=name=rails,count=4,rate=400"

static struct adapter add_uncabled(unsigned slot, const char *board, const char *firmware) {
    struct adapter adapter = add(slot, board, "10 Gb/sec (4X SDR)");
    adapter_set(&adapter, "ports/1/state", "1: DOWN");
    adapter_set(&adapter, "fw_ver", firmware);
    return adapter;
}

static int64_t active_rails(void) {
    return server_value(TABLE_GROUP, "rails", GROUP_ACTIVE);
}

TEST(an_uncabled_port_needs_the_rails_firmware_only_if_it_is_of_their_model) {
    add_uncabled(8, "MT_0000000225", "20.39.1002");
    add_uncabled(9, RAIL_BOARD, "28.39.1002");
    START(EXPECT ",firmware=28.41.1000", NULL);
    assert_only_raised("raised firmware_mismatch/mlx5_9/1\n");
}

TEST(nor_does_a_spare_rail_need_that_of_a_slower_group) {
    add(8, "MT_0000000225", "100 Gb/sec (4X EDR)");
    add_uncabled(9, RAIL_BOARD, "28.41.1000");
    START(EXPECT ",firmware=28.41.1000",
          "--collector.hca.expect=count=1,rate=100,firmware=20.39.1002", NULL);
    assert_only_raised("");
}

TEST(a_port_of_unknown_rate_counts_only_if_it_is_of_the_rails_model) {
    adapter_set(&rails[0], "ports/1/rate", "");
    add(8, "", "");
    START(EXPECT, NULL);
    assert_int_equal(active_rails(), RAILS);
}

TEST(without_board_ids_the_pci_ids_tell_the_model) {
    char path[32];
    for (unsigned i = 0; i < RAILS; i++) {
        adapter_set(&rails[i], "board_id", "");
        snprintf(path, sizeof path, "0000:%02x:00.0/device", i);
        rig_write(path, "0x1760");
    }
    add(8, "", "25 Gb/sec (1X EDR)");
    rig_write("0000:08:00.0/device", "0x159b");
    START(EXPECT, NULL);
    assert_int_equal(active_rails(), RAILS);
    assert_only_raised("");
}

static void start_with_management_ports(void) {
    for (unsigned i = 0; i < RAILS; i++)
        add(8 + i, "NVD0000000079", "100 Gb/sec (2X HDR)");
    START(EXPECT, NULL);
    assert_only_raised("");
}

static void assert_none_stands_in_after_restarts(void) {
    for (unsigned i = 0; i < 3; i++) {
        rig_tick(10);
        assert_int_equal(active_rails(), 0);
        assert_int_equal(server_count_events("raised rate_degraded"), 0);
        assert_int_equal(server_count_events("cleared"), 0);
        rig_restart(SERVER_STOPPED, 1);
    }
}

TEST(management_ports_do_not_stand_in_for_rails_that_are_all_down) {
    start_with_management_ports();
    for (unsigned i = 0; i < RAILS; i++)
        adapter_set(&rails[i], "ports/1/state", "1: DOWN");
    assert_none_stands_in_after_restarts();
    for (unsigned i = 0; i < RAILS; i++)
        adapter_write(&rails[i]);
    rig_tick(10);
    assert_int_equal(server_verdict(NULL), VERDICT_OK);
}

TEST(nor_for_rails_that_have_all_vanished) {
    start_with_management_ports();
    for (unsigned i = 0; i < RAILS; i++)
        adapter_remove(&rails[i]);
    assert_none_stands_in_after_restarts();
}

#define ON_A_NODE(test) cmocka_unit_test_setup_teardown(test, four_rails, rig_teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_A_NODE(a_wide_port_with_slower_lanes_is_healthy_and_hides_no_narrow_rail),
        ON_A_NODE(a_lone_narrow_roce_rail_is_degraded),
        ON_A_NODE(but_not_an_ethernet_port_with_other_lanes),
        ON_A_NODE(nor_two_on_a_breakout_cable),
        ON_A_NODE(nor_the_second_port_of_a_rails_card),
        ON_A_NODE(nor_one_among_infiniband_rails),
        ON_A_NODE(an_uncabled_port_needs_the_rails_firmware_only_if_it_is_of_their_model),
        ON_A_NODE(nor_does_a_spare_rail_need_that_of_a_slower_group),
        ON_A_NODE(a_port_of_unknown_rate_counts_only_if_it_is_of_the_rails_model),
        ON_A_NODE(without_board_ids_the_pci_ids_tell_the_model),
        ON_A_NODE(management_ports_do_not_stand_in_for_rails_that_are_all_down),
        ON_A_NODE(nor_for_rails_that_have_all_vanished),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
