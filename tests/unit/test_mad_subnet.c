/* Subnet managers, forwarding tables, keys and speeds. */
#include <string.h>

#include "common/link_speed.h"
#include "unit/mad_fake.h"
#include "unit/unit.h"

#define KEY UINT64_C(0x0123456789abcdef)

static const struct mad_address by_lid = {.lid = 2}, by_route = {.hops = 1, .path = {1}};
static struct mad_fake_node *node;
static struct mad_transport *transport;
static struct mad_port *via;
static enum mad_status outcome;
static uint8_t reply[MAD_SUBNET_DATA_SIZE];

static int set_up(void **state) {
    (void)state;
    struct mad_fake *fake = mad_fake_new();
    struct mad_fake_node *local = mad_fake_add(fake, 1, 1);
    local->device = "mlx5_0";
    node = mad_fake_add(fake, 2, 36);
    mad_fake_link(local, 1, node, 5);
    transport = mad_transport_new(&fake->wire, (struct mad_options){.m_key = KEY});
    via = mad_port_open(transport, NULL, 0);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    mad_transport_free(transport);
    return 0;
}

static void keep_reply(struct mad_query *query, enum mad_status status, const uint8_t *data) {
    (void)query;
    outcome = status;
    if (data)
        memcpy(reply, data, sizeof reply);
}

static enum mad_status ask(struct mad_address to, enum mad_attribute attribute, uint16_t block) {
    struct mad_query query = {.via = via,
                              .to = to,
                              .attribute = attribute,
                              .port = 5,
                              .block = block,
                              .done = keep_reply};
    mad_get(&query);
    mad_run(transport, UINT64_MAX);
    return outcome;
}

static struct mad_port_info port_info(void) {
    assert_int_equal(ask(by_lid, MAD_PORT_INFO, 0), MAD_OK);
    return mad_decode_port_info(reply, reply);
}

TEST(a_manager_shows_in_port_info_and_answers_by_lid_and_by_route) {
    assert_false(port_info().is_sm);
    assert_int_equal(ask(by_lid, MAD_SM_INFO, 0), MAD_TIMED_OUT);
    node->is_sm = true;
    node->master_sm_lid = 0x1234;
    node->sm = (struct mad_sm_info){KEY, .activity = 70000, .priority = 13, .state = 2};
    assert_true(port_info().is_sm);
    assert_int_equal(port_info().master_sm_lid, 0x1234);
    for (int routed = 0; routed < 2; routed++) {
        assert_int_equal(ask(routed ? by_route : by_lid, MAD_SM_INFO, 0), MAD_OK);
        struct mad_sm_info sm = mad_decode_sm_info(reply);
        assert_true(sm.guid == KEY && sm.activity == 70000 && sm.priority == 13);
        assert_string_equal(mad_sm_state_name(sm.state), "standby");
    }
    assert_null(mad_sm_state_name(4));
}

static uint8_t route_one_lid(uint16_t lid) {
    return lid == 0xbffe ? 17 : 255;
}

TEST(a_forwarding_table_is_read_past_block_255) {
    node->route = route_one_lid;
    assert_int_equal(ask(by_route, MAD_LINEAR_FORWARDING_TABLE, 0xbffe / MAD_LIDS_IN_BLOCK),
                     MAD_OK);
    assert_int_equal(reply[0xbffe % MAD_LIDS_IN_BLOCK], 17);
}

TEST(only_the_right_key_is_answered) {
    node->m_key = KEY;
    assert_int_equal(ask(by_lid, MAD_NODE_INFO, 0), MAD_OK);
    assert_int_equal(ask(by_route, MAD_NODE_INFO, 0), MAD_OK);
    assert_int_equal(node->m_key_violations, 0);
    node->m_key = KEY + 1;
    assert_int_equal(ask(by_route, MAD_NODE_INFO, 0), MAD_TIMED_OUT);
    assert_int_equal(ask(by_lid, MAD_PORT_COUNTERS, 0), MAD_OK);
}

TEST(xdr_counts_only_where_both_capability_masks_allow_it) {
    assert_string_equal(port_info().speed, "EDR");
    node->ports[5].xdr = true;
    assert_string_equal(port_info().speed, "XDR");
    assert_true(port_info().lane_gigabits == 200);
    uint8_t management[sizeof reply];
    for (size_t byte = 22; byte <= 60; byte += 60 - 22) {
        memcpy(management, reply, sizeof reply);
        management[byte] &= byte == 22 ? 0x7f : 0xf7;
        assert_string_equal(mad_decode_port_info(reply, management).speed, "EDR");
    }
    reply[56] = 2 << 5;
    assert_null(mad_decode_port_info(reply, reply).speed);
}

TEST(a_links_rate_is_its_data_rate) {
    assert_int_equal(link_bytes_per_second(link_lanes_named("4x"), link_speed_named("qdr")), 4e9);
    assert_int_equal(link_bytes_per_second(4, link_speed_named("FDR10")), 5e9);
    assert_int_equal(link_bytes_per_second(link_lanes_of_mask(16), LINK_SPEED_XDR), 50e9);
    assert_int_equal(link_bytes_per_second(4, link_speed_named("GDR")), 0);
    assert_int_equal(link_lanes_of_mask(3), 0);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_manager_shows_in_port_info_and_answers_by_lid_and_by_route),
        CASE(a_forwarding_table_is_read_past_block_255),
        CASE(only_the_right_key_is_answered),
        CASE(xdr_counts_only_where_both_capability_masks_allow_it),
        CASE(a_links_rate_is_its_data_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
