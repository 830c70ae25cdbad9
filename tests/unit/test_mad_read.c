/* Which queries a read makes of each kind of agent, and the values that it gets. */
#include <string.h>

#include "mad/read.h"
#include "unit/mad_fake.h"
#include "unit/unit.h"

#define EVERYTHING (MAD_READ_ERRORS | MAD_READ_TRAFFIC | MAD_READ_FEC)
#define PORT 3
#define BIG (UINT64_C(1) << 40)

static struct mad_fake *fake;
static struct mad_fake_node *local, *node;
static uint64_t *counters;
static struct mad_transport *transport;
static struct mad_counter_read port;
static unsigned calls;

static void count_call(struct mad_counter_read *read) {
    (void)read;
    calls++;
}

static int set_up(void **state) {
    (void)state;
    fake = mad_fake_new();
    local = mad_fake_add(fake, 1, 1);
    local->device = "mlx5_0";
    node = mad_fake_add(fake, 2, 36);
    counters = node->ports[PORT].counters;
    transport = mad_transport_new(&fake->wire, (struct mad_options){0});
    port = (struct mad_counter_read){
        .via = mad_port_open(transport, NULL, 0), .lid = 2, .port = PORT, .done = count_call};
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    mad_transport_free(transport);
    return 0;
}

/* Returns the number of packets that it took. */
static size_t read_port(unsigned groups) {
    size_t before = fake->sent;
    calls = 0;
    port.groups = groups;
    mad_read_counters(&port);
    assert_int_equal(calls, 0);
    mad_run(transport, UINT64_MAX);
    assert_int_equal(calls, 1);
    return fake->sent - before;
}

static void expect(int counter, uint64_t raw, unsigned bits) {
    assert_int_equal(port.values[counter].kind, PLUGIN_VALUE_READING);
    assert_int_equal(port.values[counter].count, raw);
    assert_int_equal(port.values[counter].format.bits, bits);
    assert_int_equal(port.values[counter].format.multiplier,
                     counter == MAD_TRANSMIT_BYTES || counter == MAD_RECEIVE_BYTES ? 4 : 1);
}

static bool absent(int counter) {
    return port.values[counter].kind == PLUGIN_VALUE_ABSENT;
}

static const unsigned basic_bits[] = {16, 8, 8, 16, 16, 16, 16, 8, 8, 4, 4, 16, 32, 32, 32, 32, 32};

TEST(an_old_agent_gives_each_counter_at_its_own_width_in_one_query) {
    node->abilities = (struct mad_abilities){.transmit_wait = true};
    for (int counter = 0; counter <= MAD_RECEIVE_PACKETS; counter++)
        counters[counter] = (uint64_t)counter + 1;
    assert_int_equal(read_port(EVERYTHING), 2);
    for (int counter = 0; counter <= MAD_RECEIVE_PACKETS; counter++) {
        expect(counter, (uint64_t)counter + 1, basic_bits[counter]);
        counters[counter] = BIG;
    }
    assert_int_equal(read_port(EVERYTHING), 1);
    for (int counter = 0; counter <= MAD_RECEIVE_PACKETS; counter++)
        expect(counter, (UINT64_C(1) << basic_bits[counter]) - 1, basic_bits[counter]);
    assert_true(absent(MAD_UNICAST_TRANSMIT_PACKETS) && absent(MAD_FEC_CORRECTED));
}

TEST(an_agent_with_wide_errors_gives_all_in_64_bits_in_one_query) {
    node->abilities.wide_errors = true;
    for (int counter = 0; counter < MAD_FEC_CORRECTED; counter++)
        counters[counter] = BIG + (uint64_t)counter;
    read_port(EVERYTHING);
    assert_int_equal(read_port(EVERYTHING), 1);
    for (int counter = 0; counter < MAD_FEC_CORRECTED; counter++)
        expect(counter, BIG + (uint64_t)counter, 64);
}

TEST(traffic_alone_takes_one_query_and_casts_are_absent_unless_offered) {
    node->abilities.casts = false;
    counters[MAD_RECEIVE_BYTES] = BIG;
    assert_int_equal(read_port(EVERYTHING), 3);
    assert_int_equal(read_port(MAD_READ_TRAFFIC), 1);
    expect(MAD_RECEIVE_BYTES, BIG, 64);
    assert_true(absent(MAD_ERROR_SYMBOL) && absent(MAD_MULTICAST_RECEIVE_PACKETS));
}

TEST(wide_traffic_that_fails_is_absent_rather_than_narrow) {
    node->ignored = MAD_FAKE_BIT(MAD_PORT_COUNTERS_EXTENDED);
    counters[MAD_ERROR_RECEIVE] = counters[MAD_RECEIVE_BYTES] = 7;
    read_port(EVERYTHING);
    assert_int_equal(port.status, MAD_TIMED_OUT);
    expect(MAD_ERROR_RECEIVE, 7, 16);
    assert_true(absent(MAD_RECEIVE_BYTES));
}

TEST(refused_errors_do_not_hide_traffic) {
    node->refused = MAD_FAKE_BIT(MAD_PORT_COUNTERS);
    read_port(EVERYTHING);
    assert_int_equal(port.status, MAD_REFUSED);
    assert_true(absent(MAD_ERROR_SYMBOL) && !absent(MAD_RECEIVE_BYTES));
}

TEST(an_agent_without_class_port_info_is_read_as_an_old_one) {
    node->refused = MAD_FAKE_BIT(MAD_CLASS_PORT_INFO);
    read_port(EVERYTHING);
    assert_int_equal(port.status, MAD_OK);
    expect(MAD_RECEIVE_BYTES, 0, 32);
}

TEST(a_mute_agent_costs_one_query_and_leaves_no_old_values) {
    read_port(EVERYTHING);
    node->mute = true;
    assert_int_equal(read_port(EVERYTHING), 2); /* tries */
    for (int counter = 0; counter < MAD_COUNTER_COUNT; counter++)
        assert_true(absent(counter));
}

TEST(a_transmit_wait_that_is_not_advertised_is_given_once_it_moves) {
    node->abilities.transmit_wait = false;
    read_port(EVERYTHING);
    assert_true(absent(MAD_TRANSMIT_WAIT));
    counters[MAD_TRANSMIT_WAIT] = 5;
    read_port(EVERYTHING);
    expect(MAD_TRANSMIT_WAIT, 5, 32);
}

TEST(fec_blocks_are_read_in_the_layout_of_the_active_code) {
    node->abilities.fec = true;
    counters[MAD_FEC_CORRECTED] = 1000003;
    counters[MAD_FEC_UNCORRECTABLE] = 17;
    for (unsigned mode = 1; mode <= 4; mode++) {
        node->ports[PORT].fec_mode = mode;
        port.fec = MAD_FEC_UNKNOWN;
        read_port(EVERYTHING);
        expect(MAD_FEC_CORRECTED, 1000003, 32);
        expect(MAD_FEC_UNCORRECTABLE, 17, 32);
        assert_int_equal(port.values[MAD_FEC_CORRECTED].format.source,
                         mode == 1 ? MAD_SOURCE_FIRE_CODE : MAD_SOURCE_REED_SOLOMON);
        assert_int_equal(read_port(MAD_READ_FEC), 1);
    }
}

TEST(lanes_at_their_ceiling_sum_to_a_stuck_counter) {
    node->abilities.fec = true;
    node->ports[PORT].fec_mode = 1;
    counters[MAD_FEC_CORRECTED] = BIG;
    read_port(EVERYTHING);
    expect(MAD_FEC_CORRECTED, UINT32_MAX, 32);
}

TEST(fec_is_not_asked_of_an_agent_or_a_link_without_it) {
    node->ports[PORT].fec_mode = 2;
    read_port(EVERYTHING);
    read_port(MAD_READ_FEC);
    assert_int_equal(node->asked[MAD_PORT_INFO_EXTENDED], 0);
    node->abilities.fec = true;
    node->ports[PORT].fec_mode = 0;
    port.abilities.known = false;
    read_port(EVERYTHING);
    assert_int_equal(node->asked[MAD_EXTENDED_SPEEDS_COUNTERS], 0);
    assert_true(absent(MAD_FEC_CORRECTED));
}

TEST(fec_that_times_out_neither_fails_nor_stretches_the_read) {
    node->abilities.fec = true;
    node->ports[PORT].fec_mode = 2;
    node->ignored = MAD_FAKE_BIT(MAD_EXTENDED_SPEEDS_COUNTERS);
    read_port(EVERYTHING);
    assert_int_equal(port.status, MAD_OK);
    assert_int_equal(port.ended - port.began, 2 * node->delay);
    assert_true(absent(MAD_FEC_CORRECTED));
}

static void count_node_call(struct mad_node_read *read) {
    (void)read;
    calls++;
}

TEST(the_peer_is_found_by_one_hop_even_with_a_description_that_fills_its_field) {
    char full[MAD_DESCRIPTION_SIZE] = {0};
    node->description = memset(full, 'x', sizeof full - 1);
    struct mad_node_read peer = {
        .via = port.via, .to = {.hops = 1, .path = {1}}, .done = count_node_call};
    mad_read_node(&peer);
    mad_run(transport, UINT64_MAX);
    assert_int_equal(peer.status, MAD_TIMED_OUT);
    mad_fake_link(local, 1, node, 17);
    mad_read_node(&peer);
    mad_run(transport, UINT64_MAX);
    assert_int_equal(peer.status, MAD_OK);
    assert_int_equal(peer.info.node_guid, node->info.node_guid);
    assert_int_equal(peer.info.type, MAD_NODE_SWITCH);
    assert_int_equal(peer.info.local_port, 17);
    assert_string_equal(peer.description, full);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(an_old_agent_gives_each_counter_at_its_own_width_in_one_query),
        CASE(an_agent_with_wide_errors_gives_all_in_64_bits_in_one_query),
        CASE(traffic_alone_takes_one_query_and_casts_are_absent_unless_offered),
        CASE(wide_traffic_that_fails_is_absent_rather_than_narrow),
        CASE(refused_errors_do_not_hide_traffic),
        CASE(an_agent_without_class_port_info_is_read_as_an_old_one),
        CASE(a_mute_agent_costs_one_query_and_leaves_no_old_values),
        CASE(a_transmit_wait_that_is_not_advertised_is_given_once_it_moves),
        CASE(fec_blocks_are_read_in_the_layout_of_the_active_code),
        CASE(lanes_at_their_ceiling_sum_to_a_stuck_counter),
        CASE(fec_is_not_asked_of_an_agent_or_a_link_without_it),
        CASE(fec_that_times_out_neither_fails_nor_stretches_the_read),
        CASE(the_peer_is_found_by_one_hop_even_with_a_description_that_fills_its_field),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
