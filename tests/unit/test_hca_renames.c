/* What is remembered follows the hardware when names and addresses change hands. */
#include <stdio.h>

#include "unit/hca_node.h"
#include "unit/unit.h"

#define START(...) node_start((char *[]){__VA_ARGS__})

enum { MINUTE = 60, HOUR = 3600 };

static struct adapter first, second;

static int two_adapters(void **state) {
    node_setup(state);
    first = adapter_new(0);
    second = adapter_new(1);
    adapter_write(&first);
    adapter_write(&second);
    return 0;
}

static void change(const struct adapter *adapter, unsigned seconds) {
    adapter_write(adapter);
    rig_tick(seconds);
}

/* The first is gone, and the kernel gives its name to the second. */
static void shift_names(void) {
    adapter_remove(&first);
    adapter_remove(&second);
    memcpy(second.name, first.name, sizeof second.name);
    adapter_write(&second);
}

static int64_t adapter_lost(void) {
    return server_value(TABLE_NODE, "", NODE_ADAPTER_LOST);
}

TEST(an_adapter_that_takes_anothers_name_does_not_take_its_old_errors) {
    first.link_downed = 4;
    first.symbol_errors = 900;
    adapter_write(&first);
    START(NULL);
    shift_names();
    rig_tick(10);
    assert_int_equal(server_count_events("raised"), 1);
    assert_int_equal(server_count_events("raised down/mlx5_0@"), 1);
    assert_int_equal(server_count_events("changed link_downed"), 0);
}

TEST(an_adapter_is_lost_though_a_known_one_has_its_name_and_address_and_the_flags_are_exact) {
    START("--collector.hca.device-include=^mlx5_[0-9]+$", NULL);
    second.slot = first.slot;
    shift_names();
    rig_reboot(1000);
    rig_tick(4);
    assert_int_equal(adapter_lost(), 1);
}

TEST(an_acknowledgement_stays_with_the_hardware_and_so_does_the_title) {
    START(NULL);
    first.active = false;
    change(&first, 4);
    server_command("ack", "*/mlx5_0", HOUR);
    shift_names();
    rig_reboot(1000);
    rig_restart(SERVER_KILLED, 1);
    rig_tick(4);
    assert_int_equal(adapter_lost(), 1);
    assert_int_equal(server_verdict(NULL), VERDICT_OK);
    second.active = false;
    change(&second, 4);
    assert_int_equal(server_verdict(NULL), VERDICT_CRITICAL);
    assert_string_equal(adapter_condition(&second, PORT_DOWN)->title,
                        "0xb83fd20300a01002/1: mlx5_0 port 1");
}

TEST(a_spare_that_was_never_cabled_does_not_cover_the_loss_of_another_port) {
    second.active = false;
    adapter_write(&second);
    START("--collector.hca.expect=count=1", NULL);
    first.active = false;
    adapter_write(&first);
    rig_reboot(1000);
    assert_int_equal(server_verdict("*/mlx5_1"), VERDICT_CRITICAL);
}

TEST(neither_a_new_host_name_nor_one_new_adapter_makes_a_loss_another_machines) {
    START(NULL);
    adapter_remove(&first);
    adapter_remove(&second);
    rig_tick(4);
    server.host_name = "renamed";
    rig_restart(SERVER_STOPPED, 1);
    assert_int_equal(server_count_events("cleared"), 0);
    server.host_name = "node01";
    first.serial = 77;
    adapter_write(&first);
    rig_reboot(1000);
    assert_int_equal(server_count_events("cleared"), 1);
}

TEST(an_adapter_that_returns_renamed_and_without_its_guid_is_known_by_its_slot) {
    START(NULL);
    first.gigabits = 100;
    change(&first, 4);
    adapter_remove(&first);
    rig_tick(1);
    snprintf(first.name, sizeof first.name, "ibp59s0");
    adapter_write(&first);
    adapter_set(&first, "node_guid", "0000:0000:0000:0000");
    rig_tick(4);
    change(&first, 2 * MINUTE);
    assert_int_equal(adapter_value(&first, PORT_RATE_DEGRADED), 1);
    assert_int_equal(server_count_events("cleared"), 0);
}

TEST(errors_that_are_acknowledged_as_they_begin_may_go_on_at_that_pace) {
    START(NULL);
    server_command("ack", "link_errors", HOUR);
    for (unsigned seconds = 0; seconds < 5 * MINUTE; seconds++) {
        first.symbol_errors += 100;
        change(&first, 1);
    }
    assert_true(adapter_condition(&first, PORT_LINK_ERRORS)->acknowledged);
}

#define CASE(test) cmocka_unit_test_setup_teardown(test, two_adapters, rig_teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(an_adapter_that_takes_anothers_name_does_not_take_its_old_errors),
        CASE(
            an_adapter_is_lost_though_a_known_one_has_its_name_and_address_and_the_flags_are_exact),
        CASE(an_acknowledgement_stays_with_the_hardware_and_so_does_the_title),
        CASE(a_spare_that_was_never_cabled_does_not_cover_the_loss_of_another_port),
        CASE(neither_a_new_host_name_nor_one_new_adapter_makes_a_loss_another_machines),
        CASE(an_adapter_that_returns_renamed_and_without_its_guid_is_known_by_its_slot),
        CASE(errors_that_are_acknowledged_as_they_begin_may_go_on_at_that_pace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
