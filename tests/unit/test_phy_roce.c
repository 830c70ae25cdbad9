/* A RoCE port's bit errors, from ethtool's statistics, through the real rules. */
#include "unit/hca_rig.h"
#include "unit/unit.h"

#define PORT "mlx5_0 1"
#define START(...) rig_start((char *[]){__VA_ARGS__})

enum { MINUTE = 60, HOUR = 3600, ABSENT = -1 };
enum { ALLOWED = 360, BURST = 1000000 }; /* 1e-12 of an hour at 100 Gb/s */

static struct rig_interface *const first = &rig.interfaces[0], *const second = &rig.interfaces[1];

static int roce_port(void **state) {
    rig_setup(state);
    rig_write("PORT/link_layer", "Ethernet");
    rig_write("PORT/gid_attrs/ndevs/0", "eth0");
    *first = (struct rig_interface){"eth0", .has_phy = true, .symbol_errors = BURST};
    *second = (struct rig_interface){"eth1", .has_phy = true};
    return 0;
}

/* When the next read has been judged. */
static int64_t verdict(void) {
    rig_tick(MINUTE + 2);
    return server_value(TABLE_PORT, PORT, PORT_BIT_ERRORS);
}

TEST(errors_past_the_limit_are_raised_and_outlast_a_restart) {
    START(NULL);
    assert_int_equal(verdict(), 0);
    first->symbol_errors += ALLOWED + 1;
    assert_int_equal(verdict(), 1);
    const char *evidence = server_condition(TABLE_PORT, PORT, PORT_BIT_ERRORS)->evidence;
    assert_non_null(strstr(evidence, "361 unrepaired bit errors in "));
    assert_non_null(strstr(evidence, "; the limit is 360 in 1 h, or 1e-12"));
    rig_restart(SERVER_KILLED, 1);
    assert_int_equal(verdict(), 1);
    assert_int_equal(server_count_events("cleared"), 0);
    rig_tick(HOUR);
    assert_int_equal(verdict(), 0);
}

TEST(errors_at_the_limit_and_corrected_bits_raise_nothing) {
    START(NULL);
    verdict();
    first->symbol_errors += ALLOWED;
    first->corrected_bits += 1000000000;
    assert_int_equal(verdict(), 0);
    assert_int_equal(server_value(TABLE_PHY, PORT, PHY_COLUMN_ERRORS + PHY_RAW), 1000000000);
    assert_int_equal(server_value(TABLE_PHY, PORT, PHY_COLUMN_ERRORS + PHY_SYMBOL),
                     BURST + ALLOWED);
    assert_int_equal(server_value(TABLE_PHY, PORT, PHY_COLUMN_ERRORS + PHY_EFFECTIVE), ABSENT);
}

TEST(statistics_that_cannot_be_read_clear_nothing) {
    START(NULL);
    verdict();
    first->symbol_errors += BURST;
    assert_int_equal(verdict(), 1);
    first->has_phy = false;
    rig_tick(HOUR);
    assert_int_equal(verdict(), 1);
}

TEST(a_driver_without_the_statistics_has_no_verdict) {
    first->has_phy = false;
    START(NULL);
    assert_int_equal(verdict(), ABSENT);
}

static void assert_excused_once(struct rig_interface *interface) {
    interface->symbol_errors += BURST;
    assert_int_equal(verdict(), 0);
    interface->symbol_errors += BURST;
    assert_int_equal(verdict(), 1);
}

TEST(the_burst_of_a_link_that_trains_between_two_reads_is_excused) {
    START(NULL);
    verdict();
    first->link_downs++;
    assert_excused_once(first);
}

TEST(so_is_one_while_the_collector_is_stopped) {
    START(NULL);
    verdict();
    rig_end_collector();
    first->link_downs++;
    first->symbol_errors += BURST;
    rig_start_collector();
    assert_int_equal(verdict(), 0);
    first->symbol_errors += BURST;
    assert_int_equal(verdict(), 1);
}

TEST(and_that_of_a_bonds_member_that_comes_back) {
    rig_write("PORT/gid_attrs/ndevs/0", "bond0");
    rig_write("class/net/bond0/bonding/slaves", "eth0 eth1\n");
    rig_write("class/net/bond0/speed", "100000");
    rig_write("class/net/eth0/bonding_slave/mii_status", "up");
    rig_write("class/net/eth1/bonding_slave/mii_status", "down");
    START(NULL);
    verdict();
    rig_write("class/net/eth1/bonding_slave/mii_status", "up");
    assert_excused_once(second);
}

#define ON_A_NODE(test) cmocka_unit_test_setup_teardown(test, roce_port, rig_teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_A_NODE(errors_past_the_limit_are_raised_and_outlast_a_restart),
        ON_A_NODE(errors_at_the_limit_and_corrected_bits_raise_nothing),
        ON_A_NODE(statistics_that_cannot_be_read_clear_nothing),
        ON_A_NODE(a_driver_without_the_statistics_has_no_verdict),
        ON_A_NODE(the_burst_of_a_link_that_trains_between_two_reads_is_excused),
        ON_A_NODE(so_is_one_while_the_collector_is_stopped),
        ON_A_NODE(and_that_of_a_bonds_member_that_comes_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
