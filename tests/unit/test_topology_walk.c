/* Discovery where devices are silent or lie, which ibsim cannot do, on a simulated clock. */
#include "topology/compare.h"
#include "topology/naming.h"
#include "topology/walk.h"
#include "unit/mad_fake.h"
#include "unit/unit.h"

#define MILLISECOND (PLUGIN_SECOND / 1000)
#define PORTS 36

/* The local host is on port 1 of the switch, and a host with LID 100 + N on each other port N. */
static struct mad_fake *fake;
static struct mad_fake_node *local, *leaf, *hosts[PORTS + 1];
static struct mad_transport *transport;
static struct mad_port *via;
static struct topology *fabric;
static const char *failure;

static int set_up(void **state) {
    (void)state;
    fake = mad_fake_new();
    leaf = mad_fake_add(fake, 1, PORTS);
    for (uint8_t number = 1; number <= PORTS; number++) {
        hosts[number] = mad_fake_add(fake, (uint16_t)(100 + number), 1);
        mad_fake_link(leaf, number, hosts[number], 1);
    }
    local = hosts[1];
    local->device = "mlx5_0";
    transport = mad_transport_new(&fake->wire, (struct mad_options){0});
    via = mad_port_open(transport, NULL, 0);
    fabric = NULL;
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    topology_free(fabric);
    mad_transport_free(transport);
    return 0;
}

/* Returns how long it took. */
static uint64_t walk(void) {
    uint64_t start = fake->now;
    topology_free(fabric);
    fabric = walk_fabric(transport, via, &failure);
    return fake->now - start;
}

static const struct topology_port *leaf_port(unsigned number) {
    return &fabric->origin->ports[1].peer->node->ports[number];
}

static unsigned mute_ports(void) {
    unsigned count = 0;
    for (size_t i = 0; i < fabric->node_count; i++)
        for (unsigned number = 1; number <= fabric->nodes[i]->port_count; number++)
            count += fabric->nodes[i]->ports[number].mute;
    return count;
}

TEST(silent_hosts_are_waited_for_together_and_an_empty_port_not_at_all) {
    for (unsigned number = 2; number < 12; number++)
        hosts[number]->mute = true;
    leaf->ports[12].down = true;
    assert_in_range(walk(), 400 * MILLISECOND, 450 * MILLISECOND);
    assert_int_equal(fabric->node_count, 1 + PORTS - 11);
    assert_int_equal(mute_ports(), 10);
    assert_int_equal(hosts[12]->asked[MAD_NODE_INFO], 0);
    assert_int_equal(leaf_port(PORTS)->peer->lid, 100 + PORTS);
}

TEST(a_switch_that_falls_silent_costs_two_timeouts_and_its_other_ports_are_mute) {
    for (unsigned number = 11; number <= PORTS; number++)
        leaf->ports[number].mute = true;
    assert_in_range(walk(), 800 * MILLISECOND, 850 * MILLISECOND);
    assert_int_equal(mute_ports(), PORTS - 10);
}

TEST(a_second_node_with_the_same_guid_takes_no_cable_from_the_first) {
    hosts[9]->info.node_guid = hosts[5]->info.node_guid;
    walk();
    assert_int_equal(leaf_port(5)->peer->lid, 105);
    assert_true(leaf_port(9)->mute);
}

TEST(a_node_that_names_a_port_it_lacks_is_not_joined) {
    leaf->ports[5].peer_port = 200;
    leaf->ports[6].peer_port = 0;
    walk();
    assert_true(leaf_port(5)->mute && leaf_port(6)->mute);
}

TEST(a_chain_ends_where_a_directed_route_does) {
    struct mad_fake_node *last = leaf;
    for (uint16_t lid = 200; lid < 300; lid++) {
        struct mad_fake_node *next = mad_fake_add(fake, lid, 3);
        next->ports[3].down = true;
        mad_fake_link(last, 2, next, 1);
        last = next;
    }
    walk();
    assert_int_equal(fabric->node_count, (PORTS - 1) + MAD_MAX_HOPS);
    assert_int_equal(mute_ports(), 1);
}

TEST(a_local_port_that_cannot_see_is_a_failure_and_not_an_empty_fabric) {
    local->ports[1].down = true;
    walk();
    assert_null(fabric);
    assert_memory_equal(failure, "is down", 7);
    local->mute = true;
    walk();
    assert_memory_equal(failure, "does not answer", 15);
    local->removed = true;
    walk();
    assert_null(fabric);
}

static void (*receive_truly)(struct mad_wire *wire, uint64_t deadline, struct mad_event *event);
static uint64_t seed = 3;

static void receive_garbled(struct mad_wire *wire, uint64_t deadline, struct mad_event *event) {
    receive_truly(wire, deadline, event);
    while (event->kind == MAD_EVENT_REPLY && unit_random(&seed) % 2)
        event->packet[MAD_DATA_OFFSET + unit_random(&seed) % 40] = (uint8_t)unit_random(&seed);
}

TEST(garbled_replies_still_give_a_fabric_whose_cables_have_two_ends) {
    receive_truly = fake->wire.receive;
    fake->wire.receive = receive_garbled;
    size_t cables = 0;
    for (int round = 0; round < 300; round++) {
        walk();
        for (size_t i = 0; fabric && i < fabric->node_count; i++)
            for (unsigned number = 1; number <= fabric->nodes[i]->port_count; number++) {
                const struct topology_port *port = &fabric->nodes[i]->ports[number];
                assert_true(!port->peer || (port->peer->peer == port && !port->mute));
                cables += port->peer != NULL;
            }
        char *error = NULL;
        if (fabric && naming_apply(fabric, &(struct topology_options){0}, &error))
            findings_free(topology_compare(NULL, fabric));
        assert_null(error);
    }
    assert_true(cables > 10000);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(silent_hosts_are_waited_for_together_and_an_empty_port_not_at_all),
        CASE(a_switch_that_falls_silent_costs_two_timeouts_and_its_other_ports_are_mute),
        CASE(a_second_node_with_the_same_guid_takes_no_cable_from_the_first),
        CASE(a_node_that_names_a_port_it_lacks_is_not_joined),
        CASE(a_chain_ends_where_a_directed_route_does),
        CASE(a_local_port_that_cannot_see_is_a_failure_and_not_an_empty_fabric),
        CASE(garbled_replies_still_give_a_fabric_whose_cables_have_two_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
