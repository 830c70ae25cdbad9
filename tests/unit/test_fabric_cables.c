/* Verdicts on cables, for what ibsim lacks: hours, reboots, FEC, planes and links that retrain. */
#include <stdlib.h>
#include <string.h>

#include "plugins/fabric/verdicts.h"
#include "topology/model.h"
#include "unit/fabric_plugin.h"
#include "unit/unit.h"

#define MINUTE (60 * PLUGIN_SECOND)
#define FIRST "leaf   1" /* the keys of the cable to the first host */

enum { HOSTS = 20, UPLINK };

static struct topology *fabric;
static struct topology_node *leaf, *hosts[HOSTS];
static struct cables cables;
static struct shard shard;
static uint64_t counters[2][MAD_COUNTER_COUNT]; /* of that cable's ends */
static struct topology_node *lanes;             /* an adapter whose ports are read too, or NULL */
static uint64_t lane_counters[2 * TOPOLOGY_PLANES + 1][MAD_COUNTER_COUNT];

static struct topology_node *add(enum topology_node_type type, const char *name, unsigned ports) {
    struct topology_node *node = model_add_node(fabric, type);
    model_grow_ports(fabric, node, ports);
    node->system = arena_text(fabric->arena, name);
    node->board = node->chip = "";
    node->guid = fabric->node_count;
    return node;
}

static void set_link(struct topology_port *port, uint8_t state, uint8_t width, uint8_t speed) {
    struct topology_port *ends[] = {port, port->peer};
    for (size_t side = 0; side < 2; side++) {
        ends[side]->state = state;
        ends[side]->width = width;
        ends[side]->speed = speed;
        if (state == TOPOLOGY_DOWN)
            ends[side]->peer = NULL;
    }
}

static void set_rate(unsigned first, unsigned last, uint8_t width, uint8_t speed) {
    for (unsigned number = first; number <= last; number++)
        set_link(&leaf->ports[number], TOPOLOGY_ACTIVE, width, speed);
}

static void plug(struct topology_port *one, struct topology_port *other) {
    model_connect(one, other);
    set_link(one, TOPOLOGY_ACTIVE, 4, LINK_SPEED_EDR);
}

static int set_up(void **state) {
    (void)state;
    server_open(&FABRIC_PLUGIN, (char *[]){NULL}, MINUTE);
    fabric = model_new(TOPOLOGY_LIVE);
    leaf = add(TOPOLOGY_SWITCH, "leaf", UPLINK + 1);
    for (unsigned i = 0; i < HOSTS; i++) {
        hosts[i] = add(TOPOLOGY_ADAPTER, arena_format(fabric->arena, "h%u", i), 1);
        plug(&leaf->ports[i + 1], &hosts[i]->ports[1]);
    }
    shard = (struct shard){1, 1};
    memset(counters, 0, sizeof counters);
    lanes = NULL;
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    cables_free(&cables);
    topology_free(fabric);
    server_close();
    return 0;
}

static void read_end(const struct topology_port *port, const uint64_t *raw) {
    struct plugin_value values[MAD_COUNTER_COUNT];
    for (size_t i = 0; i < MAD_COUNTER_COUNT; i++)
        values[i] = plugin_reading(raw[i], (struct plugin_format){.bits = 16});
    if (port && fabric->node_count && shard_has(shard, port->node->guid))
        cables_take_counters(cables_end(&cables, port), values, values[MAD_FEC_UNCORRECTABLE]);
}

static void pass(unsigned minutes) {
    while (minutes--) {
        server.now += MINUTE;
        cables_update(&cables, fabric);
        read_end(&leaf->ports[1], counters[0]);
        read_end(leaf->ports[1].peer, counters[1]);
        for (unsigned number = 1; lanes && number <= lanes->port_count; number++)
            read_end(&lanes->ports[number], lane_counters[number]);
        verdicts_submit(&(struct verdicts){&server.host, MINUTE, shard, true}, &cables);
        server_end_round();
    }
}

static void reboot(void) {
    server_end(SERVER_STOPPED);
    cables_free(&cables);
    server_reboot(MINUTE);
    server_start();
    cables_recall(&cables, &server.host);
}

static bool has(unsigned column) {
    return server_value(TABLE_CABLES, FIRST, column) == 1;
}

TEST(lost_blocks_at_the_far_end_outlast_a_reboot_and_clear_after_their_window) {
    pass(1);
    counters[0][MAD_FEC_UNCORRECTABLE] = counters[1][MAD_FEC_UNCORRECTABLE] = 10;
    pass(1);
    assert_int_equal(server_count_events("raised"), 0);
    counters[1][MAD_FEC_UNCORRECTABLE]++;
    pass(1);
    assert_true(has(CABLE_FEC_ERRORS));
    reboot();
    pass(50);
    assert_true(has(CABLE_FEC_ERRORS));
    pass(12);
    assert_false(has(CABLE_FEC_ERRORS));
}

TEST(the_errors_of_one_retraining_are_no_fault_even_across_a_reboot) {
    pass(2);
    reboot();
    counters[0][MAD_ERROR_LINK_DOWNED] = counters[1][MAD_ERROR_LINK_DOWNED] = 2;
    counters[0][MAD_ERROR_SYMBOL] = 5000;
    pass(2);
    assert_int_equal(server_count_events("raised"), 0);
    counters[0][MAD_ERROR_SYMBOL] += 121;
    counters[0][MAD_ERROR_LINK_DOWNED] += 3;
    pass(1);
    assert_true(has(CABLE_LINK_ERRORS) && has(CABLE_FLAPPING));
    pass(11);
    assert_false(has(CABLE_FLAPPING));
}

/* Its counters start again, so neither end has counted a loss of the link. */
TEST(the_errors_of_a_rack_that_lost_power_are_no_fault) {
    pass(2);
    size_t node_count = fabric->node_count;
    fabric->node_count = 0;
    pass(3);
    fabric->node_count = node_count;
    counters[0][MAD_ERROR_SYMBOL] = 5000;
    pass(2);
    assert_int_equal(server_count_events("raised"), 0);
}

TEST(a_counter_at_its_ceiling_is_a_notice_until_it_is_cleared) {
    counters[1][MAD_ERROR_SYMBOL] = 65534;
    pass(2);
    assert_false(has(CABLE_COUNTER_OVERFLOW));
    counters[1][MAD_ERROR_SYMBOL]++;
    pass(1);
    reboot();
    assert_true(has(CABLE_COUNTER_OVERFLOW));
    assert_int_equal(server_verdict(NULL), VERDICT_UNKNOWN);
    pass(1);
    assert_int_equal(server_verdict(NULL), VERDICT_OK);
    counters[1][MAD_ERROR_SYMBOL] = 0;
    pass(1);
    assert_false(has(CABLE_COUNTER_OVERFLOW));
}

TEST(a_link_that_dies_or_slows_during_a_reboot_is_missed) {
    pass(1);
    reboot();
    set_link(&leaf->ports[1], TOPOLOGY_DOWN, 0, 0);
    set_rate(2, HOSTS, 4, LINK_SPEED_FDR);
    pass(2);
    assert_true(has(CABLE_LINK_LOST));
    assert_int_equal(server_count_events("raised rate_degraded"), HOSTS - 1);
}

TEST(another_adapter_inherits_neither_the_errors_nor_the_rate_of_the_last) {
    set_rate(1, HOSTS / 2, 4, LINK_SPEED_FDR);
    set_rate(1, 1, 4, LINK_SPEED_EDR);
    pass(1);
    counters[1][MAD_ERROR_SYMBOL] = 500;
    pass(1);
    assert_true(has(CABLE_LINK_ERRORS));
    hosts[0]->guid = 1000;
    counters[1][MAD_ERROR_SYMBOL] = 9000;
    set_rate(1, 1, 4, LINK_SPEED_FDR);
    pass(3);
    assert_false(has(CABLE_LINK_ERRORS) || has(CABLE_RATE_DEGRADED));
    assert_int_equal(server_rows(TABLE_CABLES), HOSTS);
}

TEST(a_slower_link_is_odd_only_where_it_does_not_look_like_design) {
    static const struct {
        unsigned slow; /* so many of the first ports */
        uint8_t width, speed;
        uint16_t device_id; /* of their hosts */
        size_t odd;
    } CASES[] = {
        {1, 4, LINK_SPEED_FDR, 0, 1}, {2, 4, LINK_SPEED_FDR, 0, 2}, {3, 4, LINK_SPEED_FDR, 0, 0},
        {1, 4, LINK_SPEED_FDR, 7, 0}, {1, 4, LINK_SPEED_HDR, 0, 0}, {1, 2, LINK_SPEED_EDR, 0, 1},
        {2, 2, LINK_SPEED_EDR, 0, 0}, {5, 1, LINK_SPEED_EDR, 0, 5}, {6, 1, LINK_SPEED_EDR, 0, 0},
    };
    for (size_t i = 0; i < PLUGIN_COUNT(CASES); i++) {
        set_rate(1, CASES[i].slow, CASES[i].width, CASES[i].speed);
        hosts[0]->device_id = CASES[i].device_id;
        pass(2);
        assert_int_equal(server_count_events("raised"), CASES[i].odd);
        tear_down(NULL);
        set_up(NULL);
    }
}

TEST(the_four_lanes_of_an_xdr_cable_are_lost_once) {
    struct topology_node *adapter = add(TOPOLOGY_ADAPTER, "gpu", TOPOLOGY_PLANES);
    for (unsigned plane = 1; plane <= TOPOLOGY_PLANES; plane++) {
        struct topology_node *chip = add(TOPOLOGY_SWITCH, "xdr", 1);
        chip->chip = arena_format(fabric->arena, "U%u", plane);
        chip->plane = (uint8_t)plane;
        chip->system_guid = 999;
        plug(&chip->ports[1], &adapter->ports[plane]);
    }
    pass(1);
    for (unsigned plane = 1; plane <= TOPOLOGY_PLANES; plane++)
        set_link(&adapter->ports[plane], TOPOLOGY_DOWN, 0, 0);
    pass(2);
    assert_int_equal(server_count_events("raised link_lost"), 1);
}

TEST(hosts_that_share_a_sweep_judge_the_errors_that_they_read_and_a_loss_once) {
    size_t lost = 0, erred = 0;
    for (unsigned number = 1; number <= 2; number++) {
        shard = (struct shard){number, 2};
        while (shard_has(shard, hosts[0]->guid) == shard_has(shard, leaf->guid))
            hosts[0]->guid += 100;
        pass(1);
        counters[1][MAD_ERROR_SYMBOL] = 500;
        set_link(&leaf->ports[2], TOPOLOGY_DOWN, 0, 0);
        pass(2);
        lost += server_count_events("raised link_lost");
        erred += has(CABLE_LINK_ERRORS);
        tear_down(NULL);
        set_up(NULL);
    }
    assert_int_equal(lost, 1);
    assert_int_equal(erred, 1);
}

TEST(a_host_that_is_off_does_not_make_the_other_of_its_rate_odd) {
    static const struct rate RATES[] = {{4, LINK_SPEED_FDR}, {2, LINK_SPEED_EDR}};
    for (size_t i = 0; i < PLUGIN_COUNT(RATES); i++) {
        set_rate(1, RATES[i].width == 2 ? 2 : 3, RATES[i].width, RATES[i].speed);
        pass(2);
        set_link(&leaf->ports[2], TOPOLOGY_DOWN, 0, 0);
        hosts[1]->guid = 1000; /* out of sight */
        pass(3);
        reboot();
        pass(3);
        assert_int_equal(server_count_events("raised rate_degraded"), 0);
        tear_down(NULL);
        set_up(NULL);
    }
}

TEST(a_link_stays_odd_when_its_like_slow_down_and_claims_no_best_that_it_never_had) {
    set_rate(1, 1, 4, LINK_SPEED_FDR);
    pass(3);
    set_rate(2, HOSTS, 4, LINK_SPEED_FDR);
    pass(1);
    reboot();
    pass(3);
    assert_true(has(CABLE_RATE_DEGRADED));
    assert_string_equal(server_condition(TABLE_CABLES, FIRST, CABLE_RATE_DEGRADED)->evidence,
                        "it runs at 55 Gb/s; its like run at 100 Gb/s");
    set_rate(1, 1, 4, LINK_SPEED_EDR);
    pass(1);
    assert_false(has(CABLE_RATE_DEGRADED));
}

TEST(half_of_a_split_cable_is_no_longer_odd_once_the_other_half_is_seen) {
    set_rate(1, 1, 2, LINK_SPEED_EDR);
    set_link(&leaf->ports[2], TOPOLOGY_DOWN, 0, 0);
    pass(3);
    assert_true(has(CABLE_RATE_DEGRADED));
    plug(&leaf->ports[2], &hosts[1]->ports[1]);
    set_rate(2, 2, 2, LINK_SPEED_EDR);
    pass(1);
    assert_false(has(CABLE_RATE_DEGRADED));
}

static void pull(struct topology_port *port) {
    set_link(port, TOPOLOGY_DOWN, 0, 0);
}

static struct topology_node *add_spine(const char *name, unsigned uplink) {
    struct topology_node *spine = add(TOPOLOGY_SWITCH, name, 4);
    plug(&leaf->ports[uplink], &spine->ports[1]);
    return spine;
}

static size_t count_losses(void) {
    return server_count_events("raised link_lost") + server_count_events("raised host_lost") -
           server_count_events("cleared link_lost") - server_count_events("cleared host_lost");
}

TEST(uplinks_that_are_put_back_crossed_are_one_loss_until_both_are_seated) {
    for (unsigned crossed = 0; crossed < 2; crossed++) {
        struct topology_node *one = add_spine("one", UPLINK), *two = add_spine("two", UPLINK + 1);
        pass(1);
        pull(&one->ports[1]);
        pull(&two->ports[1]);
        plug(&leaf->ports[UPLINK], &two->ports[1]);
        pass(3);
        assert_int_equal(count_losses(), 1);
        reboot();
        pass(3);
        assert_int_equal(server_verdict(NULL), VERDICT_WARNING);
        if (!crossed) {
            pull(&two->ports[1]);
            plug(&leaf->ports[UPLINK], &one->ports[1]);
            pass(3);
            assert_int_equal(server_verdict(NULL), VERDICT_WARNING);
        }
        plug(&leaf->ports[UPLINK + 1], crossed ? &one->ports[1] : &two->ports[1]);
        pass(1);
        assert_int_equal(server_verdict(NULL), VERDICT_OK);
        assert_int_equal(server_rows(TABLE_CABLES), HOSTS + 2);
        tear_down(NULL);
        set_up(NULL);
    }
}

TEST(a_host_whose_port_another_has_taken_is_still_missed) {
    pass(1);
    pull(&leaf->ports[1]);
    pull(&leaf->ports[2]);
    hosts[0]->guid = 1000; /* out of sight */
    plug(&leaf->ports[1], &hosts[1]->ports[1]);
    pass(3);
    assert_int_equal(count_losses(), 1);
    reboot();
    pass(3);
    assert_int_equal(server_value(TABLE_CABLES, "h0   1", CABLE_HOST_LOST), 1);
    plug(&leaf->ports[2], &hosts[0]->ports[1]); /* with its new adapter */
    pass(1);
    assert_int_equal(server_rows(TABLE_CABLES), HOSTS);
}

/* Discovery now goes out by the host's other port, and asks nothing of this one. */
TEST(a_cable_between_two_hosts_that_is_out_of_sight_is_no_loss) {
    struct topology_node *far = add(TOPOLOGY_ADAPTER, "far", 1);
    struct topology_node *local = add(TOPOLOGY_ADAPTER, "local", 2);
    plug(&local->ports[1], &far->ports[1]);
    pass(1);
    pull(&local->ports[1]);
    local->ports[1].state = TOPOLOGY_STATE_UNKNOWN;
    far->guid = 1000;
    pass(3);
    assert_int_equal(count_losses(), 0);
    local->ports[1].state = TOPOLOGY_DOWN;
    pass(3);
    assert_int_equal(count_losses(), 1);
}

TEST(a_cable_that_is_moved_at_one_end_is_no_loss) {
    struct topology_node *spine = add_spine("spine", UPLINK);
    pass(1);
    pull(&spine->ports[1]);
    plug(&leaf->ports[UPLINK + 1], &spine->ports[1]);
    pull(&leaf->ports[2]);
    plug(&spine->ports[2], &hosts[1]->ports[1]);
    pass(3);
    assert_int_equal(server_count_events("raised"), 0);
    assert_int_equal(server_rows(TABLE_CABLES), HOSTS + 1);
}

TEST(a_loss_of_the_link_excuses_only_the_few_packets_that_it_can_damage) {
    static const struct {
        unsigned losses, damaged, delay; /* the errors show so many sweeps after the losses */
        bool restart, raised;
    } CASES[] = {
        {2, 200, 0, false, false}, {2, 200, 0, true, false}, {1, 100, 1, false, false},
        {2, 9000, 0, false, true}, {2, 9000, 0, true, true}, {1, 101, 1, false, true},
    };
    for (size_t i = 0; i < PLUGIN_COUNT(CASES); i++) {
        counters[1][MAD_ERROR_RECEIVE] = 5000;
        pass(2);
        if (CASES[i].restart)
            reboot();
        counters[0][MAD_ERROR_LINK_DOWNED] = CASES[i].losses;
        pass(CASES[i].delay);
        counters[1][MAD_ERROR_SYMBOL] = 52000;
        counters[1][MAD_ERROR_RECEIVE] += CASES[i].damaged;
        pass(3);
        assert_int_equal(has(CABLE_LINK_ERRORS), CASES[i].raised);
        tear_down(NULL);
        set_up(NULL);
    }
}

TEST(slow_uplinks_do_not_excuse_each_other_where_both_switches_have_faster_ones) {
    for (unsigned older = 0; older < 2; older++) {
        struct topology_node *spines[] = {add(TOPOLOGY_SWITCH, "one", 4),
                                          add(TOPOLOGY_SWITCH, "two", 4)};
        for (unsigned i = 0; i < 4; i++) {
            struct topology_node *edge =
                add(TOPOLOGY_SWITCH, arena_format(fabric->arena, "edge%u", i), 2);
            for (unsigned j = 0; j < 2; j++) {
                plug(&edge->ports[j + 1], &spines[j]->ports[i + 1]);
                if (older ? i == 0 : i == j)
                    set_link(&edge->ports[j + 1], TOPOLOGY_ACTIVE, 4, LINK_SPEED_SDR);
            }
        }
        pass(3);
        assert_int_equal(server_count_events("raised rate_degraded"), older ? 0 : 2);
        tear_down(NULL);
        set_up(NULL);
    }
}

TEST(errors_on_any_lanes_of_an_xdr_cable_are_one_condition) {
    struct topology_node *adapter = add(TOPOLOGY_ADAPTER, "gpu", 2 * TOPOLOGY_PLANES);
    for (unsigned plane = 1; plane <= TOPOLOGY_PLANES; plane++) {
        struct topology_node *chip = add(TOPOLOGY_SWITCH, "xdr", 2);
        chip->chip = arena_format(fabric->arena, "U%u", plane);
        chip->plane = (uint8_t)plane;
        chip->system_guid = 999;
        plug(&chip->ports[1], &adapter->ports[plane]);
        plug(&chip->ports[2], &adapter->ports[TOPOLOGY_PLANES + plane]);
    }
    lanes = adapter;
    pass(2);
    assert_int_equal(server_count_events("raised"), 0);
    for (unsigned plane = 1; plane <= TOPOLOGY_PLANES; plane++)
        lane_counters[plane][MAD_ERROR_SYMBOL] = 5000;
    pass(1);
    reboot();
    pass(30);
    assert_int_equal(server_count_events("raised link_errors"), 1);
    lane_counters[3][MAD_ERROR_SYMBOL] += 5000;
    lane_counters[TOPOLOGY_PLANES + 3][MAD_ERROR_SYMBOL] = 5000; /* of the other cable */
    pass(40);
    assert_int_equal(server_value(TABLE_CABLES, "xdr  U1 1", CABLE_LINK_ERRORS), 0);
    assert_int_equal(server_value(TABLE_CABLES, "xdr  U3 1", CABLE_LINK_ERRORS), 1);
    assert_int_equal(server_value(TABLE_CABLES, "xdr  U3 2", CABLE_LINK_ERRORS), 1);
    lane_counters[4][MAD_ERROR_SYMBOL] += 5000;
    pass(1);
    assert_int_equal(server_command("forget", "link_errors/xdr/U3/1", 0), 1);
    pass(2);
    assert_int_equal(server_value(TABLE_CABLES, "xdr  U4 1", CABLE_LINK_ERRORS), 0);
    assert_int_equal(server_value(TABLE_CABLES, "xdr  U3 2", CABLE_LINK_ERRORS), 1);
}

TEST(links_between_the_chips_of_an_xdr_switch_have_names_of_their_own) {
    struct topology_node *chips[TOPOLOGY_PLANES];
    for (unsigned i = 0; i < TOPOLOGY_PLANES; i++) {
        chips[i] = add(TOPOLOGY_SWITCH, "xdr", 1);
        chips[i]->chip = arena_format(fabric->arena, "U%u", i + 1);
        chips[i]->plane = (uint8_t)(i + 1);
        chips[i]->system_guid = 999;
        if (i % 2)
            plug(&chips[i - 1]->ports[1], &chips[i]->ports[1]);
    }
    pass(1);
    pull(&chips[0]->ports[1]);
    pull(&chips[2]->ports[1]);
    pass(2);
    assert_int_equal(server_count_events("raised link_lost"), 2);
}

#define CASE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(lost_blocks_at_the_far_end_outlast_a_reboot_and_clear_after_their_window),
        CASE(the_errors_of_one_retraining_are_no_fault_even_across_a_reboot),
        CASE(the_errors_of_a_rack_that_lost_power_are_no_fault),
        CASE(a_counter_at_its_ceiling_is_a_notice_until_it_is_cleared),
        CASE(a_link_that_dies_or_slows_during_a_reboot_is_missed),
        CASE(another_adapter_inherits_neither_the_errors_nor_the_rate_of_the_last),
        CASE(a_slower_link_is_odd_only_where_it_does_not_look_like_design),
        CASE(the_four_lanes_of_an_xdr_cable_are_lost_once),
        CASE(hosts_that_share_a_sweep_judge_the_errors_that_they_read_and_a_loss_once),
        CASE(a_host_that_is_off_does_not_make_the_other_of_its_rate_odd),
        CASE(a_link_stays_odd_when_its_like_slow_down_and_claims_no_best_that_it_never_had),
        CASE(half_of_a_split_cable_is_no_longer_odd_once_the_other_half_is_seen),
        CASE(uplinks_that_are_put_back_crossed_are_one_loss_until_both_are_seated),
        CASE(a_host_whose_port_another_has_taken_is_still_missed),
        CASE(a_cable_between_two_hosts_that_is_out_of_sight_is_no_loss),
        CASE(a_cable_that_is_moved_at_one_end_is_no_loss),
        CASE(a_loss_of_the_link_excuses_only_the_few_packets_that_it_can_damage),
        CASE(slow_uplinks_do_not_excuse_each_other_where_both_switches_have_faster_ones),
        CASE(errors_on_any_lanes_of_an_xdr_cable_are_one_condition),
        CASE(links_between_the_chips_of_an_xdr_switch_have_names_of_their_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
