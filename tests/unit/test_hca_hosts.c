/* What a device is, and what its neighbours and its bus say of it, through the real rules. */
#include <stdio.h>

#include "unit/hca_node.h"
#include "unit/unit.h"

#define START(...) node_start((char *[]){__VA_ARGS__})
#define RAILS "--collector.hca.expect=name=rails,count=4,link_layer=InfiniBand,rate=400"

enum { MINUTE = 60, ABSENT = -1, ADAPTERS = 4 };

static struct adapter rails[ADAPTERS];

static int four_rails(void **state) {
    node_setup(state);
    for (unsigned i = 0; i < ADAPTERS; i++) {
        rails[i] = adapter_new(i);
        adapter_write(&rails[i]);
        adapter_set(&rails[i], "board_id", "MT_0000000838");
    }
    return 0;
}

static void assert_evidence(const struct adapter *adapter, enum port_column column,
                            const char *evidence) {
    const struct condition *condition = adapter_condition(adapter, column);
    assert_string_equal(condition ? condition->evidence : "it is not raised", evidence);
}

static void assert_outlasts_a_restart(const struct adapter *adapter, enum port_column column) {
    rig_restart(SERVER_KILLED, 1);
    assert_int_equal(adapter_value(adapter, column), 1);
    rig_tick(20);
    assert_int_equal(server_count_events("cleared"), 0);
}

static void bind_function(unsigned slot) {
    char path[64];
    snprintf(path, sizeof path, "bus/pci/devices/0000:%02x:00.0/driver", slot);
    rig_write(path, "");
}

static struct adapter add_smi_device(void) {
    struct adapter smi = adapter_new(0);
    snprintf(smi.name, sizeof smi.name, "smi0");
    smi.serial = 50;
    adapter_write(&smi);
    adapter_set(&smi, "ports/2/state", "4: ACTIVE");
    return smi;
}

TEST(an_smi_device_is_no_port_even_if_an_earlier_run_counted_it) {
    rig_write("0000:00:00.0/driver", "");
    add_smi_device();
    START(NULL);
    assert_int_equal(server_rows(TABLE_PORT), ADAPTERS + 2); /* without ib_uverbs, nothing tells */
    rig_write("0000:00:00.0/infiniband_verbs/uverbs0/ibdev", "mlx5_0");
    rig_restart(SERVER_STOPPED, 1);
    rig_tick(10);
    assert_int_equal(server_rows(TABLE_PORT), ADAPTERS);
    assert_int_equal(server_rows(TABLE_TRAFFIC), ADAPTERS);
    assert_int_equal(server_count_events("raised"), 0);
}

TEST(a_second_device_of_a_function_is_read_once_it_has_its_own_uverbs_device) {
    rig_write("0000:00:00.0/infiniband_verbs/uverbs0/ibdev", "mlx5_0");
    struct adapter second = add_smi_device();
    START(NULL);
    assert_int_equal(adapter_value(&second, PORT_STATE), ABSENT);
    rig_write("0000:00:00.0/infiniband_verbs/uverbs9/ibdev", "smi0");
    rig_tick(1);
    assert_int_equal(adapter_value(&second, PORT_STATE), 4);
}

static void add_ethernet_port(unsigned number, const char *port_name) {
    char path[64], netdev[16];
    snprintf(path, sizeof path, "ports/%u/link_layer", number);
    adapter_set(&rails[0], path, "Ethernet");
    snprintf(path, sizeof path, "ports/%u/state", number);
    adapter_set(&rails[0], path, "4: ACTIVE");
    if (!port_name)
        return;
    snprintf(netdev, sizeof netdev, "eth%u", number);
    snprintf(path, sizeof path, "ports/%u/gid_attrs/ndevs/0", number);
    adapter_set(&rails[0], path, netdev);
    snprintf(path, sizeof path, "class/net/%s/phys_port_name", netdev);
    rig_write(path, port_name);
}

TEST(of_a_switchdev_device_only_the_uplinks_are_ports) {
    static const char *const names[] = {"pf0vf0", "c1pf0sf7", "p0", NULL, "pf0", "p1"};
    for (unsigned i = 0; i < PLUGIN_COUNT(names); i++)
        add_ethernet_port(i + 1, names[i]);
    START(NULL);
    assert_int_equal(server_rows(TABLE_PORT), ADAPTERS - 1 + 2);
    assert_int_equal(server_rows(TABLE_ETHERNET), 2);
    adapter_set(&rails[0], "ports/1/state", "1: DOWN");
    rig_tick(10);
    assert_int_equal(server_verdict(NULL), VERDICT_OK);
    adapter_set(&rails[0], "ports/3/state", "1: DOWN");
    rig_tick(10);
    assert_int_equal(server_count_events("raised down/mlx5_0/3"), 1);
}

TEST(a_device_that_goes_while_its_function_stays_bound_has_not_failed) {
    bind_function(1);
    rig_write("bus/pci/devices/0000:02:00.0/class", "0x020700"); /* it has lost its driver */
    START(NULL);
    adapter_remove(&rails[1]);
    rig_tick(10);
    assert_int_equal(server_count_events(""), 0);
    adapter_remove(&rails[2]);
    rig_tick(10);
    assert_int_equal(adapter_value(&rails[2], PORT_DOWN), 1);
}

TEST(nor_has_one_that_went_during_a_stop_or_a_reboot) {
    bind_function(1);
    bind_function(2);
    START(NULL);
    adapter_remove(&rails[1]);
    rig_restart(SERVER_STOPPED, 10);
    adapter_remove(&rails[2]);
    rig_reboot(10);
    rig_tick(3 * MINUTE);
    assert_int_equal(server_count_events("raised"), 0);
    assert_int_equal(server_rows(TABLE_PORT), 2);
}

TEST(but_one_that_expect_asks_for_is_missing) {
    bind_function(1);
    START(RAILS, NULL);
    adapter_remove(&rails[1]);
    rig_tick(10);
    assert_int_equal(server_verdict(NULL), VERDICT_CRITICAL);
}

TEST(a_bound_function_whose_firmware_died_has_failed) {
    bind_function(1);
    START(NULL);
    rig.has_health = true;
    rig.health_state = 1;
    adapter_remove(&rails[1]);
    rig_tick(2 * MINUTE);
    assert_int_equal(adapter_value(&rails[1], PORT_DOWN), 1);
}

TEST(a_driver_that_loads_late_at_boot_costs_no_memory_of_a_fault) {
    bind_function(1);
    START(NULL);
    rails[1].gigabits = 100;
    adapter_write(&rails[1]);
    rig_tick(10);
    adapter_remove(&rails[1]);
    rig_reboot(10);
    rig_tick(20);
    adapter_write(&rails[1]);
    rig_tick(MINUTE);
    assert_int_equal(adapter_value(&rails[1], PORT_RATE_DEGRADED), 1);
}

TEST(a_guests_virtual_function_is_read_and_not_missed) {
    rig_write("0000:01:00.0/vendor", "0x15b3");
    rig_write("0000:01:00.0/device", "0x101a");
    rig_write("0000:02:00.0/vendor", "0x15b3");
    rig_write("0000:02:00.0/device", "0x1019");
    START(NULL);
    assert_int_equal(adapter_value(&rails[1], PORT_STATE), 4);
    adapter_remove(&rails[1]);
    rig_tick(10);
    assert_int_equal(server_verdict(NULL), VERDICT_OK);
    adapter_remove(&rails[2]);
    rig_tick(10);
    assert_int_equal(server_verdict(NULL), VERDICT_CRITICAL);
}

TEST(a_port_that_stays_in_init_is_not_active) {
    adapter_set(&rails[0], "ports/1/state", "2: INIT");
    adapter_set(&rails[1], "ports/1/state", "2: INIT");
    adapter_set(&rails[2], "ports/1/state", "1: DOWN");
    START(NULL);
    rig_tick(MINUTE - 1);
    adapter_write(&rails[1]);
    rig_tick(1);
    assert_evidence(&rails[0], PORT_NOT_ACTIVE, "its link is up, but its state is init");
    assert_outlasts_a_restart(&rails[0], PORT_NOT_ACTIVE);
    assert_int_equal(server_count_events("raised"), 1);
    adapter_write(&rails[0]);
    rig_tick(1);
    assert_int_equal(server_verdict(NULL), VERDICT_OK);
}

TEST(a_link_narrower_than_its_identical_neighbours_is_degraded_from_the_start) {
    adapter_set(&rails[0], "ports/1/rate", "200 Gb/sec (2X NDR)");
    START(NULL);
    assert_evidence(&rails[0], PORT_RATE_DEGRADED,
                    "it runs at 200 Gb/s; it should run at 400 Gb/s");
    assert_outlasts_a_restart(&rails[0], PORT_RATE_DEGRADED);
}

TEST(a_pair_on_split_cables_and_another_model_are_not_but_one_lane_is) {
    struct adapter other = adapter_new(7);
    adapter_write(&other);
    adapter_set(&other, "board_id", "MT_0000000223");
    adapter_set(&other, "ports/1/rate", "100 Gb/sec (2X HDR)");
    adapter_set(&rails[0], "ports/1/rate", "200 Gb/sec (2X NDR)");
    adapter_set(&rails[1], "ports/1/rate", "200 Gb/sec (2X NDR)");
    START(NULL);
    rig_tick(10);
    assert_int_equal(server_count_events("raised"), 0);
    for (unsigned i = 0; i < 2; i++)
        adapter_set(&rails[i], "ports/1/rate", "100 Gb/sec (1X NDR)");
    server.forgetful = true;
    rig_restart(SERVER_STOPPED, 1);
    assert_int_equal(server_count_events("raised rate_degraded"), 2);
}

TEST(a_management_port_is_no_slow_rail_and_stands_in_for_none) {
    struct adapter management = adapter_new(9);
    management.gigabits = 100;
    adapter_write(&management);
    adapter_set(&management, "board_id", "NVD0000000079");
    rails[3].gigabits = 100;
    adapter_write(&rails[3]);
    START(RAILS, NULL);
    assert_int_equal(server_value(TABLE_GROUP, "rails", GROUP_ACTIVE), 4);
    assert_string_equal(buffer_text(&server.events), "raised rate_degraded/mlx5_3/1\n");
    rails[3].active = false;
    adapter_write(&rails[3]);
    rig_tick(1);
    assert_int_equal(server_value(TABLE_GROUP, "rails", GROUP_ACTIVE), 3);
}

TEST(other_firmware_than_expected_warns_and_still_counts) {
    adapter_set(&rails[0], "fw_ver", "28.39.1002");
    adapter_set(&rails[1], "fw_ver", "28.41.1000");
    START(RAILS ",firmware=28.41.1000", NULL);
    assert_evidence(&rails[0], PORT_FIRMWARE_MISMATCH,
                    "it runs firmware 28.39.1002; it should run 28.41.1000");
    assert_int_equal(adapter_value(&rails[1], PORT_FIRMWARE_MISMATCH), 0);
    assert_int_equal(adapter_value(&rails[2], PORT_FIRMWARE_MISMATCH), ABSENT);
    assert_int_equal(server_verdict(NULL), VERDICT_WARNING);
    assert_outlasts_a_restart(&rails[0], PORT_FIRMWARE_MISMATCH);
}

#define ROOT "pci/0000:50:01.0"
#define UPSTREAM ROOT "/0000:51:00.0"
#define DOWNSTREAM UPSTREAM "/0000:52:00.0"
#define FUNCTION DOWNSTREAM "/0000:53:00.0"

static void set_in(const char *folder, const char *file, const char *text) {
    char path[256];
    snprintf(path, sizeof path, "%s/%s", folder, file);
    rig_write(path, text);
}

static void put_behind_a_switch(void) {
    static const char *const folders[] = {ROOT, UPSTREAM, DOWNSTREAM, FUNCTION};
    for (size_t i = 0; i < PLUGIN_COUNT(folders); i++) {
        set_in(folders[i], "max_link_speed", "32.0 GT/s PCIe");
        set_in(folders[i], "current_link_speed", "32.0 GT/s PCIe");
        set_in(folders[i], "aer_dev_correctable", "RxErr 900\nBadTLP 0\nTOTAL_ERR_COR 900\n");
        set_in(folders[i], "aer_dev_fatal", "DLP 0\nTOTAL_ERR_FATAL 0\n");
    }
    rig_remove("class/infiniband/mlx5_0/device");
    rig_link("class/infiniband/mlx5_0/device", "../../../" FUNCTION);
}

TEST(a_slow_uplink_of_a_pcie_switch_is_named_unless_the_root_allows_no_more) {
    put_behind_a_switch();
    set_in(UPSTREAM, "current_link_speed", "16.0 GT/s PCIe");
    START(NULL);
    assert_evidence(&rails[0], PORT_PCIE_DEGRADED,
                    "16 of 32 GT/s between 0000:50:01.0 and 0000:51:00.0");
    assert_outlasts_a_restart(&rails[0], PORT_PCIE_DEGRADED);
    set_in(ROOT, "max_link_speed", "16.0 GT/s PCIe");
    rig_tick(10);
    assert_int_equal(adapter_value(&rails[0], PORT_PCIE_DEGRADED), 0);
}

TEST(pcie_errors_takes_over_100_corrected_ones_anywhere_on_the_path) {
    put_behind_a_switch();
    START(NULL);
    set_in(ROOT, "aer_dev_correctable", "TOTAL_ERR_COR 1000");
    rig_tick(10);
    assert_int_equal(server_value(TABLE_PCIE_ERRORS, "mlx5_0 0000:50:01.0", 0), 1000);
    assert_int_equal(adapter_value(&rails[0], PORT_PCIE_ERRORS), 0);
    assert_int_equal(adapter_value(&rails[1], PORT_PCIE_ERRORS), ABSENT);
    set_in(FUNCTION, "aer_dev_correctable", "TOTAL_ERR_COR 901");
    rig_tick(10);
    assert_outlasts_a_restart(&rails[0], PORT_PCIE_ERRORS);
}

TEST(or_one_that_was_not_corrected_but_no_file_that_comes_back) {
    put_behind_a_switch();
    START(NULL);
    set_in(ROOT, "aer_dev_correctable", "");
    rig_tick(10);
    set_in(ROOT, "aer_dev_correctable", "TOTAL_ERR_COR 900");
    rig_tick(10);
    assert_int_equal(adapter_value(&rails[0], PORT_PCIE_ERRORS), 0);
    set_in(DOWNSTREAM, "aer_dev_fatal", "TOTAL_ERR_FATAL 1");
    rig_tick(10);
    assert_int_equal(adapter_value(&rails[0], PORT_PCIE_ERRORS), 1);
}

TEST(a_health_reporter_in_error_is_a_firmware_fault_and_silence_does_not_clear_it) {
    rig.has_health = true;
    rig.health_errors = 2;
    START(NULL);
    assert_int_equal(adapter_value(&rails[0], PORT_FIRMWARE_FAULT), 0);
    assert_int_equal(server_value(TABLE_HEALTH, "mlx5_0 fw_fatal", HEALTH_ERRORS), 2);
    rig.health_state = 1;
    rig_tick(10);
    assert_evidence(&rails[0], PORT_FIRMWARE_FAULT,
                    "its health reporter fw_fatal is in the error state");
    rig.has_health = false;
    assert_outlasts_a_restart(&rails[0], PORT_FIRMWARE_FAULT);
}

TEST(so_is_a_crash_that_was_recovered_between_two_samples) {
    rig.has_health = true;
    START(NULL);
    rig.health_errors++;
    rig_tick(10);
    assert_int_equal(adapter_value(&rails[0], PORT_FIRMWARE_FAULT), 1);
}

TEST(a_transmit_wait_at_its_ceiling_raises_nothing) {
    adapter_set(&rails[0], "ports/1/counters/port_xmit_wait", "4294967295");
    START(NULL);
    assert_int_equal(adapter_value(&rails[0], PORT_COUNTER_OVERFLOW), 0);
}

TEST(ports_and_counters_past_their_limits_are_counted_and_logged_once) {
    adapter_set(&rails[0], "ports/256/state", "4: ACTIVE");
    for (unsigned i = 0; i < 514; i++) {
        char path[64];
        snprintf(path, sizeof path, "ports/1/hw_counters/event%u", i);
        adapter_set(&rails[0], path, "0");
    }
    START(NULL);
    assert_int_equal(server_value(TABLE_DEVICE, "mlx5_0", DEVICE_FIRST_LEFT_OUT + LIMIT_PORTS), 1);
    assert_int_equal(server_value(TABLE_DEVICE, "mlx5_0", DEVICE_FIRST_LEFT_OUT + LIMIT_COUNTERS),
                     3);
    assert_int_equal(server_value(TABLE_DEVICE, "mlx5_1", DEVICE_FIRST_LEFT_OUT + LIMIT_PORTS),
                     ABSENT);
    rig_tick(30);
    assert_int_equal(rig.log_lines, 2);
}

static struct adapter add_subfunction(void) {
    struct adapter subfunction = adapter_new(9);
    put_behind_a_switch();
    set_in(FUNCTION, "max_link_speed", "16.0 GT/s PCIe");
    set_in(FUNCTION, "current_link_speed", "16.0 GT/s PCIe");
    set_in(DOWNSTREAM, "current_link_speed", "16.0 GT/s PCIe");
    set_in(FUNCTION, "mlx5_core.sf.2/sfnum", "88");
    adapter_write(&subfunction);
    rig_remove("class/infiniband/mlx5_9/device");
    rig_link("class/infiniband/mlx5_9/device", "../../../" FUNCTION "/mlx5_core.sf.2");
    return subfunction;
}

TEST(a_subfunction_is_no_adapter) {
    add_subfunction();
    START(NULL);
    assert_int_equal(server_rows(TABLE_PORT), ADAPTERS);
}

TEST(one_that_is_asked_for_has_its_functions_pcie_links) {
    struct adapter subfunction = add_subfunction();
    START("--collector.hca.virtual-functions", NULL);
    assert_int_equal(adapter_value(&subfunction, PORT_PCIE_DEGRADED), 0);
    set_in(FUNCTION, "current_link_speed", "8.0 GT/s PCIe");
    rig_tick(30);
    assert_evidence(&subfunction, PORT_PCIE_DEGRADED,
                    "8 of 16 GT/s between 0000:52:00.0 and 0000:53:00.0");
}

TEST(a_card_whose_slot_cannot_be_seen_is_judged_by_its_lanes_alone) {
    set_in("0000:00:00.0", "max_link_speed", "32.0 GT/s PCIe");
    set_in("0000:00:00.0", "current_link_speed", "16.0 GT/s PCIe");
    set_in("0000:00:00.0", "max_link_width", "16");
    set_in("0000:00:00.0", "current_link_width", "16");
    START(NULL);
    assert_int_equal(adapter_value(&rails[0], PORT_PCIE_DEGRADED), 0);
    set_in("0000:00:00.0", "current_link_width", "4");
    rig_tick(30);
    assert_evidence(&rails[0], PORT_PCIE_DEGRADED, "4 of 16 lanes");
}

static void add_interface(const char *name, const char *port_name) {
    char folder[64];
    snprintf(folder, sizeof folder, "0000:00:00.0/net/%s", name);
    set_in(folder, "dev_port", "0");
    snprintf(folder, sizeof folder, "class/net/%s", name);
    set_in(folder, "phys_port_name", port_name);
}

static void assert_port_1_is_the_only_one(const char *netdev) {
    START(NULL);
    assert_int_equal(server_rows(TABLE_PORT), ADAPTERS);
    assert_string_equal(server_text(TABLE_PORT, "mlx5_0 1", PORT_NETDEV), netdev);
}

TEST(an_uplink_without_gids_is_found_among_representors_with_shorter_names) {
    for (unsigned i = 1; i <= 3; i++)
        add_ethernet_port(i, NULL);
    add_interface("eth0", "pf0vf0");
    add_interface("enp1s0f0np0", "p0");
    add_interface("eth1", "pf0vf1");
    assert_port_1_is_the_only_one("enp1s0f0np0");
}

TEST(a_bond_of_uplinks_is_an_uplink) {
    for (unsigned i = 1; i <= 3; i++)
        add_ethernet_port(i, i == 2 ? "pf0vf0" : NULL);
    adapter_set(&rails[0], "ports/1/gid_attrs/ndevs/0", "bond0");
    rig_write("class/net/bond0/bonding/slaves", "p0 p1");
    add_interface("p0", "p0");
    assert_port_1_is_the_only_one("bond0");
}

TEST(a_function_that_leaves_the_bus_after_its_device_went_has_failed) {
    bind_function(1);
    bind_function(2);
    bind_function(3);
    adapter_set(&rails[3], "ports/1/state", "1: DOWN"); /* never cabled */
    START(NULL);
    for (unsigned i = 1; i < ADAPTERS; i++)
        adapter_remove(&rails[i]);
    rig_tick(3);
    rig_remove("bus/pci/devices/0000:01:00.0");
    rig_remove("bus/pci/devices/0000:03:00.0");
    rig_tick(10);
    assert_outlasts_a_restart(&rails[1], PORT_DOWN);
    assert_int_equal(server_count_events("raised"), 1);
    adapter_write(&rails[1]);
    rig_tick(10);
    assert_int_equal(server_verdict(NULL), VERDICT_OK);
}

TEST(so_has_one_that_loses_its_driver_much_later_when_another_has_its_name) {
    bind_function(1);
    START(NULL);
    adapter_remove(&rails[1]);
    adapter_remove(&rails[2]);
    memcpy(rails[2].name, rails[1].name, sizeof rails[2].name);
    rig_tick(1);
    adapter_write(&rails[2]);
    rig_tick(5 * MINUTE);
    assert_int_equal(server_verdict(NULL), VERDICT_OK);
    rig_remove("bus/pci/devices/0000:01:00.0/driver");
    rig_tick(10);
    assert_int_equal(server_count_events("raised down/mlx5_1@"), 1);
    assert_int_equal(adapter_value(&rails[2], PORT_DOWN), 0);
    assert_int_equal(server_command("forget", "down/mlx5_1@*", 0), 1);
    rig_tick(2 * MINUTE);
    assert_int_equal(server_verdict(NULL), VERDICT_OK);
}

#define ON_A_NODE(test) cmocka_unit_test_setup_teardown(test, four_rails, rig_teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_A_NODE(an_smi_device_is_no_port_even_if_an_earlier_run_counted_it),
        ON_A_NODE(a_second_device_of_a_function_is_read_once_it_has_its_own_uverbs_device),
        ON_A_NODE(of_a_switchdev_device_only_the_uplinks_are_ports),
        ON_A_NODE(a_device_that_goes_while_its_function_stays_bound_has_not_failed),
        ON_A_NODE(nor_has_one_that_went_during_a_stop_or_a_reboot),
        ON_A_NODE(but_one_that_expect_asks_for_is_missing),
        ON_A_NODE(a_bound_function_whose_firmware_died_has_failed),
        ON_A_NODE(a_driver_that_loads_late_at_boot_costs_no_memory_of_a_fault),
        ON_A_NODE(a_guests_virtual_function_is_read_and_not_missed),
        ON_A_NODE(a_port_that_stays_in_init_is_not_active),
        ON_A_NODE(a_link_narrower_than_its_identical_neighbours_is_degraded_from_the_start),
        ON_A_NODE(a_pair_on_split_cables_and_another_model_are_not_but_one_lane_is),
        ON_A_NODE(a_management_port_is_no_slow_rail_and_stands_in_for_none),
        ON_A_NODE(other_firmware_than_expected_warns_and_still_counts),
        ON_A_NODE(a_slow_uplink_of_a_pcie_switch_is_named_unless_the_root_allows_no_more),
        ON_A_NODE(pcie_errors_takes_over_100_corrected_ones_anywhere_on_the_path),
        ON_A_NODE(or_one_that_was_not_corrected_but_no_file_that_comes_back),
        ON_A_NODE(a_health_reporter_in_error_is_a_firmware_fault_and_silence_does_not_clear_it),
        ON_A_NODE(so_is_a_crash_that_was_recovered_between_two_samples),
        ON_A_NODE(a_transmit_wait_at_its_ceiling_raises_nothing),
        ON_A_NODE(ports_and_counters_past_their_limits_are_counted_and_logged_once),
        ON_A_NODE(a_subfunction_is_no_adapter),
        ON_A_NODE(one_that_is_asked_for_has_its_functions_pcie_links),
        ON_A_NODE(a_card_whose_slot_cannot_be_seen_is_judged_by_its_lanes_alone),
        ON_A_NODE(an_uplink_without_gids_is_found_among_representors_with_shorter_names),
        ON_A_NODE(a_bond_of_uplinks_is_an_uplink),
        ON_A_NODE(a_function_that_leaves_the_bus_after_its_device_went_has_failed),
        ON_A_NODE(so_has_one_that_loses_its_driver_much_later_when_another_has_its_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
