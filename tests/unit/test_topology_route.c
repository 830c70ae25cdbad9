/* Routes through tables that no subnet manager would write, and the names of cables. */
#include "topology/cable.h"
#include "topology/route.h"
#include "unit/unit.h"

/* The hosts a and b are on port 1 of the switches left and right, whose ports 2 are joined. */
static struct topology *fabric;
static struct topology_node *a, *b, *left, *right;

static struct topology_node *add(enum topology_node_type type, const char *name, uint64_t guid) {
    struct topology_node *node = model_add_node(fabric, type);
    node->system = name;
    node->guid = guid;
    model_grow_ports(fabric, node, type == TOPOLOGY_SWITCH ? 4 : 1);
    node->ports[1].lid = (uint16_t)guid;
    return node;
}

static int set_up(void **state) {
    (void)state;
    fabric = model_new(TOPOLOGY_LIVE);
    a = add(TOPOLOGY_ADAPTER, "a", 1);
    b = add(TOPOLOGY_ADAPTER, "b", 2);
    left = add(TOPOLOGY_SWITCH, "left", 9);
    right = add(TOPOLOGY_SWITCH, "right", 8);
    model_connect(&a->ports[1], &left->ports[1]);
    model_connect(&b->ports[1], &right->ports[1]);
    model_connect(&left->ports[2], &right->ports[2]);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    topology_free(fabric);
    return 0;
}

static int lookup(void *right_port, const struct topology_node *node, uint16_t lid) {
    assert_int_equal(lid, 2);
    return node == left ? 2 : *(int *)right_port;
}

static const char *problem_if_right_says(int port) {
    struct route route;
    route_trace(&route, &a->ports[1], &b->ports[1], lookup, &port, fabric->arena);
    return route.problem;
}

TEST(a_wrong_table_ends_the_route_with_its_cause) {
    assert_null(problem_if_right_says(1));
    assert_string_equal(problem_if_right_says(2), "the route runs in a loop, back to left");
    assert_string_equal(problem_if_right_says(3), "the route leads to right port 3, which is down");
    assert_string_equal(problem_if_right_says(0), "right has no route to LID 2");
    assert_string_equal(problem_if_right_says(5), "right has no route to LID 2");
    assert_string_equal(problem_if_right_says(ROUTE_NO_PORT), "right has no route to LID 2");
    model_connect(&right->ports[4], &add(TOPOLOGY_ADAPTER, "c", 3)->ports[1]);
    assert_string_equal(problem_if_right_says(4), "the route ends at c port 1 instead");
}

static void assert_named(const struct topology_port *port, const char *expected) {
    for (int end = 0; end < 2 && port; end++, port = port->peer) {
        char name[CABLE_NAME_SIZE];
        assert_true(cable_name(port, name));
        assert_string_equal(name, expected);
    }
}

TEST(both_ends_give_a_cable_one_name) {
    assert_named(&a->ports[1], "0x0000000000000009/1");
    assert_named(&left->ports[2], "0x0000000000000008/2");
    assert_named(&left->ports[4], "0x0000000000000009/4");
    model_connect(&left->ports[4], &left->ports[3]);
    assert_named(&left->ports[4], "0x0000000000000009/3");
    left->plane = 3;
    left->system_guid = 7;
    assert_named(&left->ports[2], "0x0000000000000007/2");
}

TEST(a_cable_whose_switch_end_is_unknown_has_no_name) {
    char name[CABLE_NAME_SIZE];
    assert_false(cable_name(&add(TOPOLOGY_ADAPTER, "c", 3)->ports[1], name));
    left->guid = 0;
    assert_false(cable_name(&a->ports[1], name));
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_wrong_table_ends_the_route_with_its_cause),
        CASE(both_ends_give_a_cable_one_name),
        CASE(a_cable_whose_switch_end_is_unknown_has_no_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
