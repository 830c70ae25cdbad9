/* What the hca plugin reads of a quiet port, and what it still finds with nobody looking. */
#include <stdio.h>

#include "unit/hca_node.h"
#include "unit/unit.h"

#define PORT "mlx5_0 1"
#define START(...) start(node_start, (char *[]){__VA_ARGS__})
#define START_BY_MAD(...) start(rig_start, (char *[]){__VA_ARGS__})

enum { IDLE = 15, SETTLED = 60, HOLD = 3 };

static struct adapter adapter;

static int by_sysfs(void **state) {
    node_setup(state);
    adapter = adapter_new(0);
    adapter_write(&adapter);
    return 0;
}

static void start(void (*start_rig)(char *const *flags), char *const *flags) {
    rig.unwatched = true;
    start_rig(flags);
    rig_tick(SETTLED);
}

static int64_t port_value(unsigned column) {
    return server_value(TABLE_PORT, PORT, column);
}

static void set_counter(const char *name, uint64_t count) {
    char path[128], text[24];
    snprintf(path, sizeof path, "PORT/%s", name);
    snprintf(text, sizeof text, "%ju", (uintmax_t)count);
    rig_write(path, text);
}

static size_t requests(void) {
    return rig.fabric->sent + rig.netlink_requests + rig.file_reads;
}

/* Whether a tick makes more requests than a quick read does. */
static bool tick_reads_all(void) {
    size_t before = requests();
    rig_tick(1);
    return requests() - before > 5;
}

static unsigned reads_of_all(unsigned seconds) {
    unsigned count = 0;
    for (; seconds; seconds--)
        count += tick_reads_all();
    return count;
}

static void tick_until_all_is_read(void) {
    for (int i = 0; i < IDLE; i++)
        if (tick_reads_all())
            return;
    fail();
}

static unsigned seconds_until_raised(enum port_column condition) {
    unsigned seconds = 0;
    for (; port_value(condition) != 1 && seconds < 600; seconds++)
        rig_tick(1);
    return seconds;
}

static double derived(unsigned table, unsigned column, enum aspect aspect) {
    struct snapshot snapshot;
    struct view view;
    store_snapshot(server.store, &snapshot);
    view_open(&view, &snapshot.tables[table]->entries[0], server.now);
    struct cell cell = view_cell(&view, column, aspect);
    store_release(&snapshot);
    return cell.kind == CELL_NUMBER ? cell.number : -1;
}

TEST(a_quiet_port_is_read_once_an_idle_interval_on_the_wall_clock_and_is_never_stale) {
    START(NULL);
    for (int second = 0; second < 1000; second++) {
        bool read_all = tick_reads_all();
        assert_int_equal(read_all, server.now / PLUGIN_SECOND % IDLE == 0);
        assert_int_equal(server_verdict(NULL), VERDICT_OK);
        assert_int_equal(port_value(PORT_STALE), 0);
    }
}

TEST(an_idle_interval_of_one_second_reads_all_at_every_tick) {
    START("--collector.hca.idle-interval=1s", NULL);
    assert_int_equal(reads_of_all(30), 30);
}

TEST(a_reader_at_any_moment_gets_values_at_most_an_interval_old) {
    START(NULL);
    uint64_t seed = 1;
    for (int64_t count = 1; count < 200; count++) {
        rig_write("PORT/phys_state", count % 2 ? "5: LinkUp" : "6: LinkErrorRecovery");
        if (count == 1)
            rig_tick(SETTLED); /* a new file makes a new device */
        rig_tick(2 + (unsigned)(unit_random(&seed) % 20));
        rig_read((unsigned)(unit_random(&seed) % 1000));
        assert_int_equal(port_value(PORT_PHYSICAL_STATE), count % 2 ? 5 : 6);
    }
}

TEST(readers_cause_one_read_an_interval_however_many_they_are) {
    START(NULL);
    unsigned reads = 0;
    for (int second = 0; second < 100; second++) {
        reads += tick_reads_all();
        for (unsigned moment = 5; moment < 1000; moment += 10) {
            size_t before = requests();
            server.fresh_until = 0; /* as if the server passed every request on */
            rig_read(moment);
            reads += requests() > before;
        }
    }
    assert_in_range(reads, 99, 101);
}

TEST(a_scraper_with_the_idle_interval_adds_no_reads_and_one_that_leaves_moves_none_for_good) {
    START(NULL);
    rig_tick(7);
    unsigned reads = 0;
    for (int scrape = 0; scrape < 100; scrape++) {
        size_t before = requests();
        rig_read(400);
        reads += requests() > before;
        reads += reads_of_all(IDLE);
    }
    assert_in_range(reads, 100, 104);
    rig_tick(900);
    tick_until_all_is_read();
    assert_int_equal(server.now / PLUGIN_SECOND % IDLE, 0);
}

TEST(by_mad_and_netlink_a_quick_read_is_two_requests) {
    rig.adapter->abilities.wide_errors = true;
    START_BY_MAD(NULL);
    unsigned quick_reads = 0;
    for (int second = 0; second < 60; second++) {
        size_t before = requests();
        rig_tick(1);
        quick_reads += requests() - before == 2;
    }
    assert_in_range(quick_reads, 60 - 4 - 6, 60 - 4); /* less the idle and the slow samples */
}

TEST(and_with_a_scraper_and_the_slow_sources_a_port_takes_under_two_and_a_half_a_second) {
    enum { SCRAPES = 40 };
    rig.adapter->abilities.wide_errors = true;
    START_BY_MAD(NULL);
    size_t before = requests();
    for (int scrape = 0; scrape < SCRAPES; scrape++) {
        rig_read(400);
        rig_tick(IDLE);
    }
    assert_in_range(requests() - before, 2 * SCRAPES * IDLE, 5 * SCRAPES * IDLE / 2);
}

TEST(a_peak_of_one_second_is_caught_and_readers_do_not_split_it) {
    set_counter("counters/port_rcv_data", 0);
    START(NULL);
    for (int phase = 0; phase < IDLE; phase++) {
        uint64_t words = 1000 * (uint64_t)(phase + 1);
        set_counter("counters/port_rcv_data", words);
        rig_read(100);
        rig_tick(SETTLED - 2);
        assert_float_equal(derived(TABLE_TRAFFIC, 1, ASPECT_PEAK), 4000, 0.01);
        rig_tick(3);
    }
}

TEST(packets_are_read_at_each_tick_while_bytes_move_or_cannot) {
    static const char *const files[] = {"port_rcv_data", "port_rcv_packets", "port_xmit_data",
                                        "port_xmit_packets", "unicast_rcv_packets"};
    for (int wide = 0; wide < 2; wide++) {
        for (size_t i = 0; i < PLUGIN_COUNT(files) - !wide; i++) {
            char path[64];
            snprintf(path, sizeof path, "counters/%s", files[i]);
            set_counter(path, 0);
        }
        if (!wide)
            START(NULL);
        rig_tick(SETTLED);
        int64_t before = server_value(TABLE_TRAFFIC, PORT, 3);
        for (uint64_t count = 1; count < 40; count++) {
            set_counter("counters/port_rcv_data", wide ? count : UINT32_MAX);
            set_counter("counters/port_rcv_packets", count);
            rig_tick(1);
            assert_int_equal(server_value(TABLE_TRAFFIC, PORT, 3) - before, count);
        }
    }
}

TEST(drops_of_two_seconds_are_caught_whenever_they_come) {
    START(NULL);
    for (size_t drop = 1; drop <= IDLE; drop++) {
        adapter.active = false;
        adapter_write(&adapter);
        rig_tick(2);
        adapter.active = true;
        adapter_write(&adapter);
        rig_tick(SETTLED - 1);
        assert_int_equal(server_count_events("changed state/"), 2 * drop);
        assert_int_equal(port_value(PORT_FLAPPING), drop >= 3);
    }
    assert_int_equal(server_count_events("raised down"), 0);
}

TEST(down_keeps_its_hold) {
    START(NULL);
    adapter.active = false;
    adapter_write(&adapter);
    assert_int_equal(seconds_until_raised(PORT_DOWN), 1 + HOLD);
    rig_tick(SETTLED);
    assert_int_equal(reads_of_all(SETTLED), SETTLED / IDLE);
}

TEST(so_does_not_active) {
    START(NULL);
    rig_write("PORT/state", "2: INIT");
    assert_int_equal(seconds_until_raised(PORT_NOT_ACTIVE), 1 + 60);
}

TEST(and_a_lost_adapter) {
    START(NULL);
    adapter_remove(&adapter);
    rig_tick(1);
    assert_int_equal(server_rows(TABLE_TRAFFIC), 0);
    assert_int_equal(seconds_until_raised(PORT_DOWN), HOLD);
}

TEST(faults_that_only_counters_show_are_raised_within_an_idle_interval) {
    set_counter("counters/port_rcv_data", 0);
    set_counter("counters/unicast_rcv_packets", 0);
    START(NULL);
    tick_until_all_is_read();
    adapter.link_downed = 3;
    adapter.receive_errors = 500;
    adapter.retries = 1;
    adapter.gigabits = 100;
    adapter_write(&adapter);
    assert_int_equal(seconds_until_raised(PORT_FLAPPING), IDLE);
    assert_int_equal(port_value(PORT_LINK_ERRORS), 1);
    assert_int_equal(port_value(PORT_RETRIES_EXCEEDED), 1);
    assert_int_equal(seconds_until_raised(PORT_RATE_DEGRADED), HOLD);
}

TEST(so_are_those_that_a_slow_source_shows) {
    rig.has_health = true;
    START(NULL);
    for (int phase = 0; phase < 30; phase++) {
        rig.health_state = 1;
        assert_in_range(seconds_until_raised(PORT_FIRMWARE_FAULT), 1, 11);
        rig.health_state = 0;
        rig_tick(SETTLED + (unsigned)phase);
        assert_int_equal(port_value(PORT_FIRMWARE_FAULT), 0);
    }
}

TEST(and_those_of_an_interface) {
    rig_write("PORT/link_layer", "Ethernet");
    rig_write("PORT/gid_attrs/ndevs/0", "eth0");
    rig.interfaces[0] = (struct rig_interface){.name = "eth0"};
    START_BY_MAD("--collector.hca.idle-interval=1h", NULL);
    rig.interfaces[0].crc_errors = 50;
    assert_in_range(seconds_until_raised(PORT_LINK_ERRORS), 1, 11);
}

TEST(a_port_is_read_at_each_tick_while_its_errors_move_and_their_rate_spans_the_window) {
    START(NULL);
    tick_until_all_is_read();
    for (int second = 0; second < 100; second++) {
        adapter.symbol_errors += second < 70 ? 1 : 3;
        adapter_write(&adapter);
        rig_tick(1);
    }
    assert_int_equal(port_value(PORT_ERRORED_SECONDS), 99);
    assert_float_equal(derived(TABLE_PORT, MAD_ERROR_SYMBOL, ASPECT_RATE), 2, 0.001);
    rig_tick(2 * IDLE);
    assert_in_range(reads_of_all(SETTLED), SETTLED / IDLE, SETTLED / IDLE + 1);
}

TEST(errors_that_come_with_the_traffics_mad_are_seen_at_once) {
    rig.adapter->abilities.wide_errors = true;
    START_BY_MAD("--collector.hca.idle-interval=1h", NULL);
    rig.adapter->ports[1].counters[MAD_ERROR_SYMBOL] = 500;
    assert_int_equal(seconds_until_raised(PORT_LINK_ERRORS), 1);
}

static void set_active(bool active) {
    adapter.active = active;
    adapter_write(&adapter);
}

/* `spoil` adds a second's errors, which is enough for link_errors. The spell starts at each moment
 * of the idle interval in turn. */
static void expect_spells_before_a_loss_to_count(void (*spoil)(void), void (*set_link)(bool up)) {
    for (unsigned phase = 0; phase < IDLE; phase++) {
        rig_tick(SETTLED + IDLE - (unsigned)(server.now / PLUGIN_SECOND % IDLE) + phase);
        assert_int_equal(port_value(PORT_LINK_ERRORS), 0);
        for (int second = 0; second < 2; second++) {
            spoil();
            rig_tick(1);
        }
        set_link(false);
        rig_tick(2);
        set_link(true);
        rig_tick(2);
        assert_int_equal(port_value(PORT_LINK_ERRORS), 1);
    }
}

#define SHORT_WINDOW "--collector.hca.error-window=30s"

static void add_symbol_errors(void) {
    adapter.symbol_errors += 200;
    adapter_write(&adapter);
}

static void add_receive_errors(void) {
    adapter.receive_errors += 20;
    set_counter("counters/port_rcv_data", 1000 * adapter.receive_errors);
    adapter_write(&adapter);
}

TEST(a_cable_that_has_errors_for_two_seconds_and_then_drops_is_not_ok) {
    set_counter("counters/port_rcv_data", 0);
    set_counter("counters/unicast_rcv_packets", 0);
    START(SHORT_WINDOW, NULL);
    expect_spells_before_a_loss_to_count(add_symbol_errors, set_active);
    expect_spells_before_a_loss_to_count(add_receive_errors, set_active);
}

static void add_errors_to_mads(void) {
    rig.adapter->ports[1].counters[MAD_ERROR_SYMBOL] += 200;
}

static void set_active_by_netlink(bool active) {
    rig.state = active ? 4 : 1;
}

TEST(nor_by_mad) {
    rig.adapter->refused = MAD_FAKE_BIT(MAD_PORT_INFO);
    START_BY_MAD(SHORT_WINDOW, NULL);
    expect_spells_before_a_loss_to_count(add_errors_to_mads, set_active_by_netlink);
}

TEST(but_one_that_is_pulled_and_put_back_is) {
    START(NULL);
    for (unsigned phase = 0; phase < IDLE; phase++) {
        rig_tick(SETTLED + phase);
        for (int up = 0; up < 2; up++) {
            adapter.symbol_errors += 200;
            adapter.receive_errors += 20;
            set_active(up);
            rig_tick(2);
        }
        assert_int_equal(port_value(PORT_LINK_ERRORS), 0);
    }
}

TEST(no_count_is_lost_when_a_link_takes_its_mads_down) {
    rig.adapter->refused = MAD_FAKE_BIT(MAD_PORT_INFO);
    set_counter("counters/unicast_rcv_packets", 0);
    START_BY_MAD(NULL);
    rig.adapter->ports[1].counters[MAD_UNICAST_RECEIVE_PACKETS] = 70;
    rig.adapter->ports[1].counters[MAD_ERROR_SYMBOL] = 9;
    set_counter("counters/symbol_error", 9);
    rig_tick(1);
    assert_int_equal(port_value(MAD_ERROR_SYMBOL), 0);
    rig.state = 1;
    rig_tick(1);
    assert_string_equal(server_text(TABLE_PORT, PORT, PORT_SOURCE), "sysfs");
    assert_int_equal(port_value(MAD_ERROR_SYMBOL), 9);
    assert_int_equal(port_value(PORT_FIRST_CAST + 1), 70);
}

TEST(nor_when_a_narrow_counter_wraps_within_an_idle_interval) {
    static const uint64_t A_SECOND = 500000000;
    set_counter("counters/port_rcv_data", 0);
    set_counter("counters/port_rcv_packets", 0);
    set_counter("counters/unicast_rcv_packets", 0);
    set_counter("hw_counters/rx_write_requests", 0);
    START(NULL);
    for (uint64_t count = A_SECOND; count <= 100 * A_SECOND; count += A_SECOND) {
        set_counter("counters/port_rcv_data", 16 * count);
        set_counter("counters/port_rcv_packets", count);
        set_counter("hw_counters/rx_write_requests", count & UINT32_MAX);
        rig_tick(1);
    }
    rig_tick(IDLE);
    assert_int_equal(server_value(TABLE_PORT_EVENTS, PORT " rx_write_requests", 0), 100 * A_SECOND);
}

TEST(values_are_withheld_three_seconds_after_the_collector_falls_silent) {
    START(NULL);
    tick_until_all_is_read();
    rig_tick(5);
    rig_end_collector();
    server.now += 2 * PLUGIN_SECOND;
    assert_int_equal(port_value(PORT_STATE), 4);
    server.now += PLUGIN_SECOND;
    assert_int_equal(port_value(PORT_STATE), -1);
    rig_start_collector();
    assert_int_equal(port_value(PORT_STATE), 4);
}

#define BY_SYSFS(test) cmocka_unit_test_setup_teardown(test, by_sysfs, rig_teardown)
#define BY_MAD(test) cmocka_unit_test_setup_teardown(test, rig_setup, rig_teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        BY_SYSFS(a_quiet_port_is_read_once_an_idle_interval_on_the_wall_clock_and_is_never_stale),
        BY_SYSFS(an_idle_interval_of_one_second_reads_all_at_every_tick),
        BY_SYSFS(a_reader_at_any_moment_gets_values_at_most_an_interval_old),
        BY_SYSFS(readers_cause_one_read_an_interval_however_many_they_are),
        BY_SYSFS(
            a_scraper_with_the_idle_interval_adds_no_reads_and_one_that_leaves_moves_none_for_good),
        BY_MAD(by_mad_and_netlink_a_quick_read_is_two_requests),
        BY_MAD(and_with_a_scraper_and_the_slow_sources_a_port_takes_under_two_and_a_half_a_second),
        BY_SYSFS(a_peak_of_one_second_is_caught_and_readers_do_not_split_it),
        BY_SYSFS(packets_are_read_at_each_tick_while_bytes_move_or_cannot),
        BY_SYSFS(drops_of_two_seconds_are_caught_whenever_they_come),
        BY_SYSFS(down_keeps_its_hold),
        BY_SYSFS(so_does_not_active),
        BY_SYSFS(and_a_lost_adapter),
        BY_SYSFS(faults_that_only_counters_show_are_raised_within_an_idle_interval),
        BY_SYSFS(so_are_those_that_a_slow_source_shows),
        BY_MAD(and_those_of_an_interface),
        BY_SYSFS(a_port_is_read_at_each_tick_while_its_errors_move_and_their_rate_spans_the_window),
        BY_MAD(errors_that_come_with_the_traffics_mad_are_seen_at_once),
        BY_SYSFS(a_cable_that_has_errors_for_two_seconds_and_then_drops_is_not_ok),
        BY_MAD(nor_by_mad),
        BY_SYSFS(but_one_that_is_pulled_and_put_back_is),
        BY_MAD(no_count_is_lost_when_a_link_takes_its_mads_down),
        BY_SYSFS(nor_when_a_narrow_counter_wraps_within_an_idle_interval),
        BY_SYSFS(values_are_withheld_three_seconds_after_the_collector_falls_silent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
