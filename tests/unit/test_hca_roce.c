/* An Ethernet port: its rate, bond, errors, settings and addresses, through the real rules. */
#include <stdio.h>

#include "unit/hca_rig.h"
#include "unit/unit.h"

#define PORT "mlx5_0 1"
#define START(...) rig_start((char *[]){__VA_ARGS__})
#define LINK_LOCAL "fe80:0000:0000:0000:ba3f:d2ff:fea0:0001"
#define IPV4 "0000:0000:0000:0000:0000:ffff:c000:0201"
#define EMPTY "0000:0000:0000:0000:0000:0000:0000:0000"

enum { MINUTE = 60, ABSENT = -1 };

static int roce_port(void **state) {
    rig_setup(state);
    rig_write("PORT/link_layer", "Ethernet");
    rig_write("PORT/gid_attrs/ndevs/0", "eth0");
    rig.interfaces[0] = (struct rig_interface){"eth0", .crc_errors = 5000, .link_downs = 40};
    rig.interfaces[1] = (struct rig_interface){.name = "eth1"};
    return 0;
}

static int64_t after(unsigned seconds, enum port_column column) {
    rig_tick(seconds);
    return server_value(TABLE_PORT, PORT, column);
}

static void assert_outlasts_a_restart(enum port_column column, const char *evidence) {
    const struct condition *condition = server_condition(TABLE_PORT, PORT, column);
    assert_string_equal(condition ? condition->evidence : "it is not raised", evidence);
    rig_restart(SERVER_KILLED, 1);
    assert_int_equal(after(20, column), 1);
    assert_int_equal(server_count_events("cleared"), 0);
}

static void set_driver(const char *driver) {
    rig_link("class/infiniband/mlx5_0/device", "../../../function");
    rig_write("function/vendor", "");
    rig_link("function/driver", driver);
}

static void make_bond(void) {
    set_driver("mlx5_core");
    rig_write("PORT/gid_attrs/ndevs/0", "bond0");
    rig_write("class/net/bond0/bonding/slaves", "eth0 eth1\n");
    rig_write("class/net/bond0/speed", "200000");
    rig_write("class/net/bond0/carrier_down_count", "1");
    rig_write("class/net/eth0/bonding_slave/mii_status", "up");
    rig_write("class/net/eth1/bonding_slave/mii_status", "up");
}

TEST(a_bond_is_as_fast_as_its_members_and_names_the_one_that_is_down) {
    make_bond();
    START(NULL);
    assert_int_equal(after(10, PORT_LINK_RATE), 25000000000);
    assert_int_equal(after(0, PORT_BOND_DEGRADED), 0);
    rig_write("class/net/eth1/bonding_slave/mii_status", "down");
    rig_write("class/net/bond0/speed", "100000");
    rig_tick(10);
    assert_outlasts_a_restart(PORT_BOND_DEGRADED, "eth1 is down, of 2 members");
    assert_int_equal(server_count_events("raised"), 1);
    rig_write("class/net/eth1/bonding_slave/mii_status", "");
    assert_int_equal(after(10, PORT_BOND_DEGRADED), 1);
    make_bond();
    assert_int_equal(after(1, PORT_BOND_DEGRADED), 0);
}

TEST(a_bond_that_holds_while_its_members_bounce_does_not_flap) {
    make_bond();
    START(NULL);
    rig.interfaces[0].link_downs += 2;
    rig.interfaces[1].link_downs += 2;
    assert_int_equal(after(10, PORT_FLAPPING), 0);
    rig_write("class/net/bond0/carrier_down_count", "4");
    assert_int_equal(after(10, PORT_FLAPPING), 1);
}

TEST(a_capped_rate_gives_way_to_the_interfaces_and_alone_is_not_judged) {
    set_driver("bnxt_en");
    START("--collector.hca.expect=count=1,rate=400", "--compat.node-exporter", NULL);
    assert_int_equal(after(10, PORT_RATE_DEGRADED), ABSENT);
    assert_int_equal(server_verdict(NULL), VERDICT_OK);
    rig_write("class/net/eth0/speed", "400000");
    assert_int_equal(after(1, PORT_LINK_RATE), 50000000000);
    assert_null(server_text(TABLE_PORT, PORT, PORT_SPEED));
    assert_int_equal(server_value(TABLE_COMPAT, PORT, COMPAT_RATE), 12500000000);
    rig_write("class/net/eth0/speed", "100000");
    assert_int_equal(after(10, PORT_RATE_DEGRADED), 1);
    rig_write("class/net/eth0/speed", "");
    assert_int_equal(after(10, PORT_RATE_DEGRADED), 1);
}

TEST(a_constant_rate_is_not_judged) {
    set_driver("efa");
    rig_write("PORT/link_layer", "Unknown");
    START("--collector.hca.expect=count=1,rate=400", NULL);
    assert_int_equal(after(10, PORT_LINK_RATE), 12500000000);
    assert_int_equal(server_verdict(NULL), VERDICT_OK);
}

/* The rig's driver says that the port is active, whatever its interface says. */
TEST(a_driver_is_not_asked_about_a_link_that_has_no_speed) {
    set_driver("ice");
    rig_write("class/net/eth0/carrier", "0");
    START(NULL);
    assert_int_equal(after(1, PORT_STATE), 1);
    rig.state = 2;
    rig_write("class/net/eth0/carrier", "1");
    rig_write("class/net/eth0/speed", "-1");
    assert_int_equal(after(1, PORT_STATE), 4);
    assert_int_equal(after(0, PORT_LINK_RATE), ABSENT);
    rig_write("class/net/eth0/speed", "25000");
    assert_int_equal(after(1, PORT_STATE), 2);
}

TEST(crc_errors_raise_link_errors) {
    START(NULL);
    rig.interfaces[0].crc_errors += 10;
    assert_int_equal(after(10, PORT_LINK_ERRORS), 0);
    rig.interfaces[0].crc_errors++;
    rig_tick(10);
    assert_int_equal(server_value(TABLE_ETHERNET, PORT, ETHERNET_CRC), 5011);
    assert_outlasts_a_restart(PORT_LINK_ERRORS, "11 CRC errors in 11 s; the limit is 10 in 1 h");
}

TEST(but_not_those_of_reseating_a_cable) {
    START(NULL);
    rig.interfaces[0].crc_errors += 500;
    rig.interfaces[0].link_downs++;
    assert_int_equal(after(20, PORT_LINK_ERRORS), 0);
}

TEST(bounces_between_samples_are_seen_through_the_interface) {
    START(NULL);
    rig.interfaces[0].link_downs += 2;
    assert_int_equal(after(10, PORT_FLAPPING), 0);
    rig.interfaces[0].link_downs++;
    assert_int_equal(after(10, PORT_FLAPPING), 1);
}

TEST(settings_are_served_and_pauses_follow_pfc_to_another_priority) {
    rig_write("class/net/eth0/mtu", "4200");
    rig.interfaces[0].pfc = 1 << 3;
    rig.interfaces[0].dscp = true;
    START(NULL);
    assert_int_equal(server_value(TABLE_ETHERNET, PORT, ETHERNET_MTU), 4200);
    assert_string_equal(server_text(TABLE_ETHERNET, PORT, ETHERNET_PFC), "3");
    assert_string_equal(server_text(TABLE_ETHERNET, PORT, ETHERNET_TRUST), "dscp");
    rig.interfaces[0] = (struct rig_interface){"eth0", .paused = 7, .pfc = 1 << 4 | 1 << 6};
    rig_tick(10);
    assert_string_equal(server_text(TABLE_ETHERNET, PORT, ETHERNET_PFC), "4,6");
    assert_string_equal(server_text(TABLE_ETHERNET, PORT, ETHERNET_TRUST), "pcp");
    assert_int_equal(server_value(TABLE_PAUSE, PORT " receive 4", 0), 7);
}

TEST(members_that_differ_are_mixed_and_one_that_refuses_is_unknown) {
    make_bond();
    rig.interfaces[1].pfc = 1 << 3;
    START(NULL);
    assert_null(server_text(TABLE_ETHERNET, PORT, ETHERNET_PFC));
    rig.interfaces[0].pfc = 1 << 4;
    rig_tick(10);
    assert_string_equal(server_text(TABLE_ETHERNET, PORT, ETHERNET_PFC), "mixed");
}

static void set_gid(unsigned index, const char *gid, const char *type) {
    char path[64];
    snprintf(path, sizeof path, "PORT/gids/%u", index);
    rig_write(path, gid);
    snprintf(path, sizeof path, "PORT/gid_attrs/types/%u", index);
    rig_write(path, type);
}

TEST(an_active_port_with_link_local_addresses_alone_has_no_roce_address) {
    set_gid(0, LINK_LOCAL, "IB/RoCE v1");
    set_gid(1, LINK_LOCAL, "RoCE v2");
    set_gid(2, EMPTY, "");
    START(NULL);
    assert_int_equal(after(MINUTE - 1, PORT_NO_ROCE_ADDRESS), 0);
    rig_tick(1);
    assert_outlasts_a_restart(PORT_NO_ROCE_ADDRESS,
                              "it has no RoCE v2 GID from an IP address of eth0");
    set_gid(3, IPV4, "RoCE v2");
    assert_int_equal(after(10, PORT_NO_ROCE_ADDRESS), 0);
    assert_string_equal(server_text(TABLE_ETHERNET, PORT, ETHERNET_ROCE_VERSION), "2");
    assert_string_equal(server_text(TABLE_ETHERNET, PORT, ETHERNET_GID_INDEX), "3");
}

TEST(a_port_that_is_down_speaks_only_v1_or_is_of_an_unknown_kind_needs_none) {
    set_gid(0, LINK_LOCAL, "IB/RoCE v1");
    START(NULL);
    assert_int_equal(after(2 * MINUTE, PORT_NO_ROCE_ADDRESS), 0);
    assert_string_equal(server_text(TABLE_ETHERNET, PORT, ETHERNET_ROCE_VERSION), "1");
    set_gid(0, LINK_LOCAL, "UET");
    assert_int_equal(after(2 * MINUTE, PORT_NO_ROCE_ADDRESS), ABSENT);
    set_gid(0, LINK_LOCAL, "RoCE v2");
    rig.state = 1;
    assert_int_equal(after(2 * MINUTE, PORT_NO_ROCE_ADDRESS), ABSENT);
}

TEST(nor_does_the_standby_member_of_a_bond) {
    set_gid(0, LINK_LOCAL, "RoCE v2");
    rig_write("class/net/eth0/bonding_slave/mii_status", "up");
    START(NULL);
    assert_int_equal(after(2 * MINUTE, PORT_NO_ROCE_ADDRESS), ABSENT);
}

static void give_members_a_device_each(void) {
    make_bond();
    rig_write("class/net/eth0/device/infiniband/mlx5_0/node_guid", "");
    rig_write("class/net/eth1/device/infiniband/mlx5_1/node_guid", "");
}

TEST(a_port_in_a_bond_across_cards_has_its_own_members_rate_and_errors) {
    give_members_a_device_each();
    START(NULL);
    assert_int_equal(after(10, PORT_LINK_RATE), 12500000000);
    rig.interfaces[1].crc_errors += 500;
    rig_write("class/net/eth1/bonding_slave/mii_status", "down");
    rig_tick(20);
    assert_int_equal(server_verdict(NULL), VERDICT_OK);
    rig.interfaces[0].crc_errors += 500;
    assert_int_equal(after(10, PORT_LINK_ERRORS), 1);
    rig_write("class/net/eth0/bonding_slave/mii_status", "down");
    assert_int_equal(after(10, PORT_BOND_DEGRADED), 1);
}

TEST(but_the_only_device_of_a_bond_has_them_all) {
    give_members_a_device_each();
    rig_remove("class/net/eth1/device/infiniband");
    START(NULL);
    assert_int_equal(after(10, PORT_LINK_RATE), 25000000000);
}

TEST(a_member_outside_the_active_aggregator_degrades_its_bond) {
    make_bond();
    rig_write("class/net/bond0/bonding/ad_aggregator", "1");
    rig_write("class/net/eth0/bonding_slave/ad_aggregator_id", "1");
    rig_write("class/net/eth1/bonding_slave/ad_aggregator_id", "1");
    START(NULL);
    assert_int_equal(after(10, PORT_BOND_DEGRADED), 0);
    rig_write("class/net/eth1/bonding_slave/ad_aggregator_id", "2");
    rig_write("class/net/bond0/speed", "100000");
    rig_tick(10);
    assert_outlasts_a_restart(PORT_BOND_DEGRADED,
                              "eth1 is outside the active aggregator, of 2 members");
    assert_int_equal(server_count_events("raised"), 1);
    rig_write("class/net/bond0/bonding/ad_aggregator", ""); /* as in any other mode */
    rig_write("class/net/eth1/bonding_slave/ad_aggregator_id", "N/A");
    assert_int_equal(after(1, PORT_BOND_DEGRADED), 0);
}

TEST(so_does_one_that_keeps_losing_its_link) {
    make_bond();
    rig_write("class/net/eth0/bonding_slave/link_failure_count", "40");
    rig_write("class/net/eth1/bonding_slave/link_failure_count", "0");
    START(NULL);
    rig_write("class/net/eth1/bonding_slave/link_failure_count", "2");
    assert_int_equal(after(20, PORT_BOND_DEGRADED), 0);
    rig_write("class/net/eth1/bonding_slave/link_failure_count", "3");
    assert_int_equal(after(20, PORT_BOND_DEGRADED), 1);
    assert_int_equal(after(0, PORT_FLAPPING), 0);
    assert_int_equal(after(12 * MINUTE, PORT_BOND_DEGRADED), 0);
}

#define ON_A_NODE(test) cmocka_unit_test_setup_teardown(test, roce_port, rig_teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_A_NODE(a_bond_is_as_fast_as_its_members_and_names_the_one_that_is_down),
        ON_A_NODE(a_bond_that_holds_while_its_members_bounce_does_not_flap),
        ON_A_NODE(a_capped_rate_gives_way_to_the_interfaces_and_alone_is_not_judged),
        ON_A_NODE(a_constant_rate_is_not_judged),
        ON_A_NODE(a_driver_is_not_asked_about_a_link_that_has_no_speed),
        ON_A_NODE(crc_errors_raise_link_errors),
        ON_A_NODE(but_not_those_of_reseating_a_cable),
        ON_A_NODE(bounces_between_samples_are_seen_through_the_interface),
        ON_A_NODE(settings_are_served_and_pauses_follow_pfc_to_another_priority),
        ON_A_NODE(members_that_differ_are_mixed_and_one_that_refuses_is_unknown),
        ON_A_NODE(an_active_port_with_link_local_addresses_alone_has_no_roce_address),
        ON_A_NODE(a_port_that_is_down_speaks_only_v1_or_is_of_an_unknown_kind_needs_none),
        ON_A_NODE(nor_does_the_standby_member_of_a_bond),
        ON_A_NODE(a_port_in_a_bond_across_cards_has_its_own_members_rate_and_errors),
        ON_A_NODE(but_the_only_device_of_a_bond_has_them_all),
        ON_A_NODE(a_member_outside_the_active_aggregator_degrades_its_bond),
        ON_A_NODE(so_does_one_that_keeps_losing_its_link),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
