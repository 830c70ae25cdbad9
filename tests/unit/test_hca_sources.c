/* The hca plugin's choice of sources, and those that no rig has. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugins/hca/owners.h"
#include "unit/hca_rig.h"
#include "unit/unit.h"

#define PORT "mlx5_0 1"
#define START(...) rig_start((char *[]){__VA_ARGS__})

static int64_t port_value(unsigned column) {
    return server_value(TABLE_PORT, PORT, column);
}

static int64_t out_of_sequence(void) {
    return server_value(TABLE_PORT_TRANSPORT, PORT, TRANSPORT_rq_num_oos);
}

static uint64_t *agent(enum mad_counter counter) {
    return &rig.adapter->ports[1].counters[counter];
}

static size_t requests_of_a_tick(void) {
    rig.fabric->sent = 0;
    rig.netlink_requests = 0;
    rig.file_reads = 0;
    rig_tick(1);
    return rig.fabric->sent + rig.netlink_requests + rig.file_reads;
}

static void make_roce(const char *netdev) {
    rig_write("PORT/link_layer", "Ethernet");
    rig_write("PORT/gid_attrs/ndevs/0", netdev);
    rig.interfaces[0] = (struct rig_interface){"eth0", 1000, 3, 250000, .queues = 40};
    rig.interfaces[1] = (struct rig_interface){"eth1", 500, 1, 50000, .queues = 7};
}

TEST(a_sample_is_at_most_five_requests) {
    START(NULL);
    assert_int_equal(requests_of_a_tick(), 4);
    rig.adapter->refused = MAD_FAKE_BIT(MAD_PORT_INFO); /* as a virtual function does */
    rig_tick(2);
    assert_int_equal(requests_of_a_tick(), 5);
    assert_string_equal(server_text(TABLE_PORT, PORT, PORT_SOURCE), "mad");
    assert_string_equal(server_text(TABLE_PORT, PORT, PORT_DRIVER_SOURCE), "netlink");
    assert_int_equal(rig.log_lines + port_value(PORT_READ_FAILURES), 0);
}

TEST(wide_errors_pass_the_narrow_ceiling) {
    rig.adapter->abilities.wide_errors = true;
    *agent(MAD_ERROR_SYMBOL) = UINT16_MAX;
    *agent(MAD_RECEIVE_BYTES) = 1000;
    START(NULL);
    assert_int_equal(port_value(PORT_COUNTER_OVERFLOW), 0);
    *agent(MAD_ERROR_SYMBOL) = UINT64_C(1) << 40;
    assert_int_equal(requests_of_a_tick(), 3);
    assert_int_equal(port_value(MAD_ERROR_SYMBOL), UINT64_C(1) << 40);
    assert_int_equal(server_value(TABLE_TRAFFIC, PORT, 1), 4000);
}

TEST(the_errors_that_took_a_link_down_survive_the_change_to_sysfs) {
    rig.adapter->abilities.wide_errors = true;
    rig.adapter->refused = MAD_FAKE_BIT(MAD_PORT_INFO);
    *agent(MAD_ERROR_SYMBOL) = 100000;
    rig_write("PORT/counters/symbol_error", "40");
    START(NULL);
    *agent(MAD_ERROR_SYMBOL) += 5;
    rig_tick(1);

    rig.state = 1;
    rig_write("PORT/counters/symbol_error", "52");
    rig_write("PORT/counters/link_downed", "1");
    rig_tick(1);
    assert_string_equal(server_text(TABLE_PORT, PORT, PORT_SOURCE), "sysfs");
    assert_int_equal(port_value(MAD_ERROR_SYMBOL), 100012);
    assert_int_equal(port_value(MAD_ERROR_LINK_DOWNED), 1);

    rig.state = 4;
    *agent(MAD_ERROR_SYMBOL) += 7;
    *agent(MAD_ERROR_LINK_DOWNED) = 1;
    rig_tick(1);
    assert_string_equal(server_text(TABLE_PORT, PORT, PORT_SOURCE), "mad");
    assert_int_equal(port_value(MAD_ERROR_SYMBOL), 100012);
    assert_int_equal(port_value(MAD_ERROR_LINK_DOWNED), 1);
    assert_int_equal(rig.log_lines + port_value(PORT_CLEARS), 0);
}

TEST(an_agent_that_is_mute_is_asked_ever_less_often_and_logged_once) {
    START(NULL);
    rig.adapter->mute = true;
    rig_tick(3600);
    assert_in_range(port_value(PORT_READ_FAILURES), 12, 20);
    assert_int_equal(rig.log_lines, 1);
    assert_int_equal(port_value(PORT_STATE), 4);
    rig.adapter->mute = false;
    rig_tick(300);
    assert_string_equal(server_text(TABLE_PORT, PORT, PORT_SOURCE), "mad");
    assert_int_equal(rig.log_lines, 2);
}

TEST(files_that_fail_are_no_complaint_while_mads_serve) {
    rig_write("PORT/counters/port_rcv_errors/is_a_folder", "");
    START(NULL);
    rig_tick(200);
    assert_int_equal(rig.log_lines + port_value(PORT_READ_FAILURES), 0);
}

TEST(a_umad_device_that_cannot_be_opened_is_explained_once) {
    rig.adapter->open_error = EACCES;
    rig_write("PORT/counters/symbol_error", "6");
    START(NULL);
    rig_tick(100);
    assert_int_equal(port_value(MAD_ERROR_SYMBOL), 6);
    assert_int_equal(rig.log_lines, 1);
    assert_non_null(strstr(rig.last_log, "Permission denied; reading sysfs instead"));
}

TEST(an_ethernet_port_gets_no_mads_and_no_complaint) {
    make_roce("eth0");
    START(NULL);
    rig_tick(100);
    assert_int_equal(port_value(PORT_STATE), 4);
    assert_int_equal(rig.fabric->sent + rig.fabric->open_ports + rig.log_lines, 0);
}

TEST(falling_back_from_netlink_to_a_sysfs_that_lags_is_no_reset) {
    rig.out_of_sequence = 500;
    rig_write("PORT/hw_counters/out_of_sequence", "498");
    START(NULL);
    rig.netlink_broken = true;
    rig_tick(1);
    assert_string_equal(server_text(TABLE_PORT, PORT, PORT_DRIVER_SOURCE), "sysfs");
    assert_int_equal(out_of_sequence(), 500);
    rig_write("PORT/hw_counters/out_of_sequence", "501");
    rig_tick(100);
    assert_int_equal(out_of_sequence(), 503);
    assert_int_equal(rig.log_lines, 1);
    rig.netlink_broken = false;
    rig.out_of_sequence = 9000;
    rig_tick(300);
    assert_string_equal(server_text(TABLE_PORT, PORT, PORT_DRIVER_SOURCE), "netlink");
    assert_int_equal(out_of_sequence(), 503);
}

TEST(a_counter_that_only_netlink_has_is_served) {
    START(NULL);
    rig.optional_counter = true;
    rig_tick(1);
    assert_int_equal(server_value(TABLE_PORT_EVENTS, PORT " cc_rx_ce_pkts", 0), 12);
}

TEST(a_mute_peer_is_left_out_and_harms_nothing) {
    rig.peer->mute = true;
    START(NULL);
    rig_tick(100);
    assert_null(server_text(TABLE_PORT, PORT, PORT_PEER_SYSTEM));
    assert_string_equal(server_text(TABLE_PORT, PORT, PORT_SOURCE), "mad");
    rig.peer->mute = false;
    rig_tick(300);
    assert_string_equal(server_text(TABLE_PORT, PORT, PORT_SUBJECT),
                        "mlx5_0 port 1 (cabled to leaf7/U1 port 5)");
}

TEST(a_port_behind_an_m_key_is_soon_left_alone_and_its_counters_are_still_read) {
    rig.adapter->m_key = rig.peer->m_key = 0x1234;
    rig.adapter->abilities.fec = true;
    START(NULL);
    rig_tick(3600);
    assert_int_equal(rig.adapter->m_key_violations + rig.peer->m_key_violations, 4);
    assert_string_equal(server_text(TABLE_PORT, PORT, PORT_SOURCE), "mad");
    assert_int_equal(rig.log_lines, 1);
    assert_non_null(strstr(rig.last_log, "--collector.hca.m-key-file"));
}

TEST(with_the_key_it_has_its_peer_and_its_cable) {
    char flag[] = "--collector.hca.m-key-file=/tmp/hca-key-XXXXXX";
    int file = mkstemp(strchr(flag, '/'));
    assert_int_equal(write(file, "0x1234\n", 7), 7);
    close(file);
    rig.adapter->m_key = rig.peer->m_key = 0x1234;
    rig.peer->info.node_guid = 0xb83fd20300000008;
    START(flag, NULL);
    unlink(strchr(flag, '/'));
    assert_string_equal(server_text(TABLE_PORT, PORT, PORT_CABLE), "0xb83fd20300000008/5");
    assert_int_equal(rig.adapter->m_key_violations + rig.peer->m_key_violations, 0);
}

TEST(a_multi_plane_port_has_the_rate_of_all_its_planes_and_one_cable) {
    rig_write("class/infiniband/mlx5_0/device/infiniband/mlx5_0/node_type", "");
    rig_write("class/infiniband/mlx5_0/device/infiniband/smi0/node_type", "");
    rig_write("PORT/rate", "800 Gb/sec (4X XDR)");
    rig.peer->description = "MF0;leaf7:Q3400_RA/U2";
    rig.peer->info.system_guid = 0xb83fd20300000100;
    START(NULL);
    assert_int_equal(port_value(PORT_LINK_RATE), 100000000000);
    assert_string_equal(server_text(TABLE_PORT, PORT, PORT_CABLE), "0xb83fd20300000100/5");
}

TEST(a_limited_member_sends_no_performance_query) {
    rig_write("PORT/pkeys/0", "0x7fff");
    START(NULL);
    rig_tick(100);
    assert_int_equal(rig.adapter->asked[MAD_CLASS_PORT_INFO] + rig.log_lines, 0);
    rig_write("PORT/pkeys/0", "0xffff");
    rig_tick(60);
    assert_string_equal(server_text(TABLE_PORT, PORT, PORT_SOURCE), "mad");
}

TEST(hfi1_gets_no_mads) {
    rig_write("class/infiniband/mlx5_0/device/vendor", "0x8086");
    rig_link("class/infiniband/mlx5_0/device/driver", "../hfi1");
    START(NULL);
    assert_int_equal(port_value(PORT_STATE), 4);
    assert_int_equal(rig.fabric->sent + rig.fabric->open_ports, 0);
}

TEST(fec_is_never_asked_of_an_agent_that_does_not_offer_it) {
    START(NULL);
    rig_tick(100);
    assert_int_equal(rig.adapter->asked[MAD_EXTENDED_SPEEDS_COUNTERS] + server_rows(TABLE_FEC), 0);
    assert_int_equal(port_value(PORT_FEC_ERRORS), -1);
}

TEST(fec_blocks_on_infiniband_are_sampled_slowly_and_judged) {
    rig.adapter->abilities.fec = true;
    rig.adapter->ports[1].fec_mode = 2;
    *agent(MAD_FEC_CORRECTED) = 90000;
    *agent(MAD_FEC_UNCORRECTABLE) = 70;
    START(NULL);
    assert_int_equal(server_value(TABLE_FEC, PORT, FEC_CORRECTED), 90000);
    assert_int_equal(port_value(PORT_FEC_ERRORS), 0);
    *agent(MAD_FEC_UNCORRECTABLE) += 11;
    rig_tick(100);
    assert_int_equal(rig.adapter->asked[MAD_EXTENDED_SPEEDS_COUNTERS], 11);
    assert_int_equal(server_value(TABLE_FEC, PORT, FEC_UNCORRECTABLE), 81);
    assert_int_equal(port_value(PORT_FEC_ERRORS), 1);
}

TEST(roce_has_fec_and_pauses_even_as_queues_are_added) {
    make_roce("eth0");
    START(NULL);
    assert_int_equal(server_value(TABLE_FEC, PORT, FEC_CORRECTED), 1000);
    assert_int_equal(server_value(TABLE_FEC, PORT, FEC_UNCORRECTABLE), 3);
    assert_int_equal(port_value(PORT_PAUSE_STORM), -1);
    rig.interfaces[0].queues *= 2;
    rig.interfaces[0].paused += 6000000;
    rig_tick(10);
    assert_int_equal(server_rows(TABLE_PAUSE), 1);
    assert_int_equal(server_value(TABLE_PAUSE, PORT " receive 3", 0), 6250000);
    assert_int_equal(port_value(PORT_PAUSE_STORM), 1);
    rig.interfaces[0].paused += 5000000;
    rig_tick(10);
    assert_int_equal(port_value(PORT_PAUSE_STORM), 0);
}

TEST(a_bond_sums_its_members_and_losing_one_is_no_reset) {
    make_roce("bond0");
    rig_write("class/net/bond0/bonding/slaves", "eth0 eth1\n");
    START(NULL);
    assert_int_equal(server_value(TABLE_PAUSE, PORT " receive 3", 0), 300000);
    rig.interfaces[1].broken = true;
    rig_tick(10);
    assert_int_equal(server_value(TABLE_FEC, PORT, FEC_CORRECTED), -1);
    rig_write("class/net/bond0/bonding/slaves", "eth0\n");
    rig_tick(10);
    assert_int_equal(server_value(TABLE_FEC, PORT, FEC_CORRECTED), 1500);
}

TEST(owners_are_capped_and_the_rest_still_counted) {
    rig.queue_pairs = 50;
    for (unsigned pid = 100; pid < 149; pid++) {
        char path[32], command[32];
        snprintf(path, sizeof path, "%u/comm", pid);
        snprintf(command, sizeof command, "solver%u\n", pid < 105 ? 0 : pid);
        rig_write(path, command);
        snprintf(path, sizeof path, "%u/cgroup", pid);
        rig_write(path, "4:cpuset:/slurm/uid_1000/job_77/step_0\n");
    }
    START(NULL);
    assert_int_equal(server_value(TABLE_QUEUE_PAIRS, "mlx5_0 77 solver0", 0), 5);
    assert_int_equal(server_rows(TABLE_QUEUE_PAIRS), OWNERS_MAX + 1);
    assert_int_equal(server_value(TABLE_QUEUE_PAIRS, "mlx5_0  (other)", 0),
                     50 - 5 - (OWNERS_MAX - 1));
    rig.queue_pairs = 0;
    rig_tick(10);
    assert_int_equal(server_rows(TABLE_QUEUE_PAIRS), 0);
}

TEST(pcie_degraded_must_be_seen_twice) {
    rig_write("class/infiniband/mlx5_0/device/max_link_width", "16");
    rig_write("class/infiniband/mlx5_0/device/current_link_width", "16");
    START(NULL);
    rig_write("class/infiniband/mlx5_0/device/current_link_width", "4");
    rig_tick(19);
    assert_int_equal(port_value(PORT_PCIE_DEGRADED), 0);
    rig_tick(1);
    assert_int_equal(port_value(PORT_PCIE_DEGRADED), 1);
    rig_write("class/infiniband/mlx5_0/device/current_link_width", "16");
    rig_tick(10);
    assert_int_equal(port_value(PORT_PCIE_DEGRADED), 0);
}

TEST(ports_missing_is_held_for_three_seconds_and_clears) {
    rig.adapter->refused = MAD_FAKE_BIT(MAD_PORT_INFO);
    START("--collector.hca.expect=count=1", NULL);
    rig.state = 2;
    rig_tick(3);
    assert_int_equal(server_value(TABLE_NODE, "", NODE_PORTS_MISSING), 0);
    rig_tick(1);
    assert_int_equal(server_value(TABLE_NODE, "", NODE_PORTS_MISSING), 1);
    rig.state = 4;
    rig_tick(20); /* its rings have grown */
    assert_int_equal(server_value(TABLE_NODE, "", NODE_PORTS_MISSING), 0);
}

static void assert_steady(void) {
    rig.queue_pairs = 3;
    START("--compat.node-exporter", "--collector.hca.expect=count=1", NULL);
    rig_tick(20); /* the server's rings grow once, as a reader comes at every tick */
    assert_int_not_equal(rig.allocations, 0);
    rig.allocations = 0;
    rig_tick(200);
    assert_int_equal(rig.allocations, 0);
}

TEST(steady_samples_of_infiniband_allocate_nothing) {
    assert_steady();
}

TEST(steady_samples_of_roce_allocate_nothing) {
    make_roce("eth0");
    assert_steady();
}

#define ON_A_PORT(test) cmocka_unit_test_setup_teardown(test, rig_setup, rig_teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_A_PORT(a_sample_is_at_most_five_requests),
        ON_A_PORT(wide_errors_pass_the_narrow_ceiling),
        ON_A_PORT(the_errors_that_took_a_link_down_survive_the_change_to_sysfs),
        ON_A_PORT(an_agent_that_is_mute_is_asked_ever_less_often_and_logged_once),
        ON_A_PORT(files_that_fail_are_no_complaint_while_mads_serve),
        ON_A_PORT(a_umad_device_that_cannot_be_opened_is_explained_once),
        ON_A_PORT(an_ethernet_port_gets_no_mads_and_no_complaint),
        ON_A_PORT(falling_back_from_netlink_to_a_sysfs_that_lags_is_no_reset),
        ON_A_PORT(a_counter_that_only_netlink_has_is_served),
        ON_A_PORT(a_mute_peer_is_left_out_and_harms_nothing),
        ON_A_PORT(a_port_behind_an_m_key_is_soon_left_alone_and_its_counters_are_still_read),
        ON_A_PORT(with_the_key_it_has_its_peer_and_its_cable),
        ON_A_PORT(a_multi_plane_port_has_the_rate_of_all_its_planes_and_one_cable),
        ON_A_PORT(a_limited_member_sends_no_performance_query),
        ON_A_PORT(hfi1_gets_no_mads),
        ON_A_PORT(fec_is_never_asked_of_an_agent_that_does_not_offer_it),
        ON_A_PORT(fec_blocks_on_infiniband_are_sampled_slowly_and_judged),
        ON_A_PORT(roce_has_fec_and_pauses_even_as_queues_are_added),
        ON_A_PORT(a_bond_sums_its_members_and_losing_one_is_no_reset),
        ON_A_PORT(owners_are_capped_and_the_rest_still_counted),
        ON_A_PORT(pcie_degraded_must_be_seen_twice),
        ON_A_PORT(ports_missing_is_held_for_three_seconds_and_clears),
        ON_A_PORT(steady_samples_of_infiniband_allocate_nothing),
        ON_A_PORT(steady_samples_of_roce_allocate_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
