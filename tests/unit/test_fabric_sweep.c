/* The counter sweep over a fake fabric, as the daemon would total it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "plugins/fabric/sweep.h"
#include "unit/fabric_plugin.h"
#include "unit/mad_fake.h"
#include "unit/unit.h"

#define MILLISECOND (PLUGIN_SECOND / 1000)
#define NODES 1200
#define PORTS 36
#define SWITCH 1 /* a node's LID is its index and its name */
#define HOST 2

/* What was submitted of a port. */
struct submitted {
    bool present[2], submitted[2]; /* in the port table, and in the error table */
    uint64_t at;
    struct plugin_value values[PORT_COLUMNS];
    struct counter failures;
};

static struct world {
    struct mad_fake *fake;
    struct mad_transport *transport;
    struct mad_port *via;
    struct mad_fake_node *agents[NODES];
    struct topology_node nodes[NODES], *found[NODES];
    struct topology_port ports[NODES][PORTS + 1];
    char names[NODES][8];
    struct topology fabric;
    struct chips chips;
    struct cables no_cables;
    struct shard shard;
    struct rows options;
    struct submitted rows[NODES][PORTS + 1];
} * world;

static void take_sample(const struct plugin_sample *sample) {
    struct submitted *row =
        &world->rows[strtol(sample->keys[0], NULL, 10)][strtol(sample->keys[3], NULL, 10)];
    bool errors = sample->table == TABLE_ERRORS;
    assert_false(row->submitted[errors]);
    row->submitted[errors] = true;
    struct plugin_sample undated = *sample; /* the fake has a clock of its own */
    undated.began = undated.ended = 0;
    server.host.submit(&undated);
    if (errors)
        return;
    row->at = world->fake->now;
    memcpy(row->values, sample->values, sizeof row->values);
    counter_add(&row->failures, row->values[PORT_READ_FAILURES].count);
}

static void sweep_table(unsigned table) {
    bool errors = table == TABLE_ERRORS;
    server.host.sweep(table);
    for (size_t lid = 0; lid < NODES; lid++)
        for (struct submitted *row = world->rows[lid]; row <= &world->rows[lid][PORTS]; row++) {
            row->present[errors] = row->submitted[errors];
            row->submitted[errors] = false;
        }
}

static const struct plugin_host host = {.submit = take_sample, .sweep = sweep_table};

static struct mad_fake_node *add(uint16_t lid, uint8_t port_count) {
    struct mad_fake_node *agent = world->agents[lid] = mad_fake_add(world->fake, lid, port_count);
    struct topology_node *node = &world->nodes[lid];
    snprintf(world->names[lid], sizeof world->names[lid], "%u", lid);
    *node = (struct topology_node){.system = world->names[lid],
                                   .board = "",
                                   .chip = "",
                                   .guid = agent->info.node_guid,
                                   .type = agent->info.type,
                                   .port_count = port_count,
                                   .ports = world->ports[lid]};
    for (uint8_t number = 1; number <= port_count; number++)
        node->ports[number] = (struct topology_port){.node = node,
                                                     .lid = lid,
                                                     .number = number,
                                                     .state = TOPOLOGY_ACTIVE,
                                                     .width = 4,
                                                     .speed = LINK_SPEED_EDR};
    world->found[world->fabric.node_count++] = node;
    return agent;
}

static int set_up(void **state) {
    (void)state;
    world = memory_new(1, sizeof *world);
    server_open(&FABRIC_PLUGIN, (char *[]){NULL}, PLUGIN_SECOND);
    world->fake = mad_fake_new();
    world->transport = mad_transport_new(&world->fake->wire, (struct mad_options){0});
    world->fabric.nodes = world->found;
    world->shard = (struct shard){1, 1};
    world->options.host = &host;
    world->options.cables = &world->no_cables;
    add(SWITCH, PORTS);
    add(HOST, 1)->device = "mlx5_0";
    world->via = mad_port_open(world->transport, NULL, 0);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    chips_free(&world->chips);
    mad_transport_free(world->transport);
    free(world);
    server_close();
    return 0;
}

static struct sweep_result sweep(void) {
    chips_update(&world->chips, &world->fabric, world->shard, world->fake->now);
    struct sweep_result result =
        sweep_run(&world->chips, world->transport, world->via, &world->options);
    server.now += PLUGIN_SECOND;
    server_end_round();
    return result;
}

static int64_t served(unsigned table, unsigned node, unsigned port, unsigned column) {
    char keys[32];
    snprintf(keys, sizeof keys, "%u   %u", node, port);
    return server_value(table, keys, column);
}

static int64_t all_errors(unsigned node, unsigned port) {
    return served(TABLE_PORTS, node, port, PORT_ALL_ERRORS);
}

static bool absent(struct plugin_value value) {
    return value.kind == PLUGIN_VALUE_ABSENT;
}

TEST(a_healthy_port_has_one_error_series_and_gains_only_the_kind_that_it_has) {
    assert_int_equal(sweep().ports, PORTS + 1);
    assert_int_equal(all_errors(SWITCH, 5) + (int64_t)server_rows(TABLE_ERRORS), 0);
    world->agents[SWITCH]->ports[5].counters[MAD_ERROR_RECEIVE] = 3;
    sweep();
    world->agents[SWITCH]->ports[5].counters[MAD_ERROR_RECEIVE] = 0;
    sweep();
    chips_free(&world->chips);
    server_end(SERVER_KILLED);
    server_reboot(PLUGIN_SECOND);
    server_start();
    sweep();
    assert_int_equal(all_errors(SWITCH, 5), 3);
    for (unsigned error = 0; error < MAD_ERROR_COUNT; error++)
        assert_int_equal(served(TABLE_ERRORS, SWITCH, 5, error),
                         error == MAD_ERROR_RECEIVE ? 3 : -1);
    assert_int_equal(server_rows(TABLE_ERRORS), 1);
}

TEST(errors_during_a_stop_are_added_to_a_total_that_has_seen_a_clear) {
    uint64_t *symbols = &world->agents[SWITCH]->ports[5].counters[MAD_ERROR_SYMBOL];
    static const uint64_t READINGS[] = {100, 0, 3};
    for (size_t i = 0; i < PLUGIN_COUNT(READINGS); i++) {
        *symbols = READINGS[i];
        sweep();
    }
    for (enum server_ending ending = SERVER_STOPPED; ending <= SERVER_KILLED; ending++) {
        chips_free(&world->chips);
        server_end(ending);
        *symbols += 50;
        server_start();
        sweep();
        assert_int_equal(all_errors(SWITCH, 5), 100 + *symbols);
    }
}

TEST(the_sum_follows_any_run_of_errors_clears_silences_and_restarts) {
    struct mad_fake_node *agent = world->agents[HOST];
    uint64_t *counters = agent->ports[1].counters, seed = 11, happened = 0;
    agent->abilities.wide_errors = true;
    for (int step = 0; step < 300; step++) {
        uint64_t error = unit_random(&seed) % MAD_ERROR_COUNT, gain = unit_random(&seed) % 100;
        counters[error] += gain;
        happened += gain;
        agent->mute = true;
        if (step % 5 == 0)
            sweep();
        agent->mute = false;
        sweep();
        if (step % 7 == 0)
            counters[unit_random(&seed) % MAD_ERROR_COUNT] = 0;
        if (step % 11 == 0)
            chips_free(&world->chips);
        sweep();
        assert_int_equal(all_errors(HOST, 1), happened);
    }
}

TEST(a_dead_switch_costs_two_ports_timeouts_and_hides_nothing_else) {
    sweep();
    world->agents[SWITCH]->mute = true;
    uint64_t start = world->fake->now;
    assert_int_equal(sweep().unanswered, PORTS);
    assert_int_equal(world->fake->now - start, 800 * MILLISECOND);
    assert_in_range(world->rows[HOST][1].at - start, 0, MILLISECOND);
    const struct submitted *row = &world->rows[SWITCH][PORTS];
    assert_int_equal(row->failures.total, 1);
    assert_true(absent(row->values[PORT_RECEIVE_BYTES]) && absent(row->values[PORT_ALL_ERRORS]));
}

TEST(one_lost_port_does_not_cost_a_switch_its_others) {
    world->agents[SWITCH]->lose = 2;
    assert_int_equal(sweep().unanswered, 1);
}

TEST(dead_ports_of_a_live_switch_hide_none_of_its_others) {
    for (unsigned number = 1; number <= 4; number++)
        world->agents[SWITCH]->ports[number].mute = true;
    assert_int_equal(sweep().unanswered, 4);
}

TEST(an_agent_that_ignores_one_attribute_costs_eight_timeouts) {
    struct mad_fake_node *agent = world->agents[SWITCH];
    agent->abilities.fec = true;
    agent->ignored = MAD_FAKE_BIT(MAD_PORT_INFO_EXTENDED);
    assert_int_equal(sweep().unanswered, 0);
    assert_int_equal(agent->asked[MAD_PORT_INFO_EXTENDED], 8 * 2);
    agent->ignored = MAD_FAKE_BIT(MAD_PORT_COUNTERS);
    agent->asked[MAD_PORT_COUNTERS] = 0;
    assert_int_equal(sweep().unanswered, PORTS);
    assert_int_equal(agent->asked[MAD_PORT_COUNTERS], 8 * 2);
}

TEST(a_thousand_dead_hosts_take_two_seconds_and_then_go_last) {
    for (uint16_t lid = 3; lid < NODES; lid++)
        add(lid, 1)->mute = lid < 1003;
    uint64_t start = world->fake->now;
    assert_int_equal(sweep().unanswered, 1000);
    assert_in_range(world->fake->now - start, 0, 2 * PLUGIN_SECOND);
    start = world->fake->now;
    sweep();
    for (uint16_t lid = 1003; lid < NODES; lid++)
        assert_in_range(world->rows[lid][1].at - start, 0, 5 * MILLISECOND);
}

TEST(a_modern_port_takes_two_queries_with_fec) {
    for (uint16_t lid = SWITCH; lid <= HOST; lid++) {
        world->agents[lid]->abilities.wide_errors = world->agents[lid]->abilities.fec = true;
        for (unsigned number = 1; number <= world->nodes[lid].port_count; number++)
            world->agents[lid]->ports[number].fec_mode = 4;
    }
    world->agents[SWITCH]->ports[9].counters[MAD_FEC_UNCORRECTABLE] = 12;
    sweep();
    world->fake->sent = 0;
    sweep();
    assert_int_equal(world->fake->sent, 2 * (PORTS + 1));
    assert_int_equal(world->rows[SWITCH][9].values[PORT_FEC_UNCORRECTABLE].count, 12);
}

TEST(a_link_that_comes_back_with_another_code_is_never_read_in_the_old_layout) {
    struct mad_fake_port *port = &world->agents[HOST]->ports[1];
    const struct plugin_value *corrected = &world->rows[HOST][1].values[PORT_FEC_CORRECTED];
    world->agents[HOST]->abilities.fec = true;
    port->counters[MAD_FEC_CORRECTED] = 40;
    port->fec_mode = 1;
    sweep();
    port->fec_mode = 2;
    port->counters[MAD_ERROR_LINK_DOWNED] = 1;
    sweep();
    assert_true(absent(*corrected));
    sweep();
    assert_int_equal(corrected->count, 40);
    port->fec_mode = 1;
    world->ports[HOST][1].speed = LINK_SPEED_FDR;
    sweep();
    assert_int_equal(corrected->count, 40);
}

TEST(a_port_has_a_row_from_its_first_link_on) {
    world->ports[SWITCH][7].state = TOPOLOGY_DOWN;
    sweep();
    assert_false(world->rows[SWITCH][7].present[0]);
    world->ports[SWITCH][8].state = TOPOLOGY_DOWN;
    world->agents[SWITCH]->ports[8].counters[MAD_ERROR_LINK_DOWNED] = 1;
    sweep();
    assert_int_equal(all_errors(SWITCH, 8), 1);
    assert_true(absent(world->rows[SWITCH][8].values[PORT_LINK_RATE]));
}

TEST(a_port_that_has_no_route_yet_is_not_asked_and_is_no_failure) {
    world->ports[HOST][1].state = TOPOLOGY_INITIALIZE;
    for (unsigned number = 1; number <= PORTS; number++)
        world->ports[SWITCH][number].lid = 0;
    assert_int_equal(sweep().ports, 0);
    assert_int_equal(world->fake->sent, 0);
    assert_false(absent(world->rows[HOST][1].values[PORT_STATE]));
}

TEST(a_chip_that_is_gone_keeps_its_rows_without_values_for_an_hour) {
    const struct submitted *row = &world->rows[HOST][1];
    sweep();
    world->fabric.node_count--;
    world->fake->now += CHIPS_MEMORY - PLUGIN_SECOND;
    sweep();
    assert_true(row->present[0]);
    for (int column = 0; column < PORT_COLUMNS; column++)
        assert_true(absent(row->values[column]));
    world->fake->now += PLUGIN_SECOND;
    sweep();
    assert_false(row->present[0]);
}

TEST(shards_cover_each_chip_once_and_evenly) {
    for (uint16_t lid = 3; lid < NODES; lid++)
        add(lid, 1);
    unsigned times[NODES] = {0};
    for (unsigned number = 1; number <= 4; number++) {
        chips_free(&world->chips);
        world->shard = (struct shard){number, 4};
        sweep();
        assert_in_range(world->chips.count, NODES / 5, NODES * 3 / 10);
        for (size_t lid = 1; lid < NODES; lid++)
            times[lid] += world->rows[lid][1].present[0];
    }
    for (size_t lid = 1; lid < NODES; lid++)
        assert_int_equal(times[lid], 1);
}

TEST(a_shard_is_a_number_from_one_up_to_a_count) {
    static const char *const bad[] = {"",   "1",  "0/2",  "3/2",  "1/0",         "-1/2",
                                      "1/", "/2", "1/+2", "1/2x", "1/4294967298"};
    struct shard shard;
    for (size_t i = 0; i < PLUGIN_COUNT(bad); i++)
        assert_false(shard_parse(bad[i], &shard));
    assert_true(shard_parse("2/3", &shard) && shard.number == 2 && shard.count == 3);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_healthy_port_has_one_error_series_and_gains_only_the_kind_that_it_has),
        CASE(errors_during_a_stop_are_added_to_a_total_that_has_seen_a_clear),
        CASE(the_sum_follows_any_run_of_errors_clears_silences_and_restarts),
        CASE(a_dead_switch_costs_two_ports_timeouts_and_hides_nothing_else),
        CASE(one_lost_port_does_not_cost_a_switch_its_others),
        CASE(dead_ports_of_a_live_switch_hide_none_of_its_others),
        CASE(an_agent_that_ignores_one_attribute_costs_eight_timeouts),
        CASE(a_thousand_dead_hosts_take_two_seconds_and_then_go_last),
        CASE(a_modern_port_takes_two_queries_with_fec),
        CASE(a_link_that_comes_back_with_another_code_is_never_read_in_the_old_layout),
        CASE(a_port_has_a_row_from_its_first_link_on),
        CASE(a_port_that_has_no_route_yet_is_not_asked_and_is_no_failure),
        CASE(a_chip_that_is_gone_keeps_its_rows_without_values_for_an_hour),
        CASE(shards_cover_each_chip_once_and_evenly),
        CASE(a_shard_is_a_number_from_one_up_to_a_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
