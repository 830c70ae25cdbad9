/* Groups of expected ports: their definitions, and which ports count in them. */
#include <string.h>

#include "plugins/hca/expect.h"
#include "unit/unit.h"

TEST(case_order_and_spaces_do_not_matter) {
    struct groups groups = {0};
    assert_null(expect_add(&groups, "Rate=2.5, device=^mlx5_[0-9]{1,2}$ , link_layer=infiniband,"
                                    "COUNT = 8"));
    assert_int_equal(groups.items[0].count, 8);
    assert_true(groups.items[0].gigabits == 2.5);
    assert_string_equal(groups.items[0].link_layer, "InfiniBand");
    assert_int_equal(expect_for_device(&groups, "mlx5_11"), 1);
    assert_int_equal(expect_for_device(&groups, "mlx5_111"), 0);
    expect_free(&groups);
}

TEST(a_bad_definition_is_refused_with_its_cause) {
    static const char *const cases[][2] = {
        {"", "count=N"},
        {"8", "count=N"},
        {"count=0", "whole number"},
        {"count=-1", "whole number"},
        {"count=8;rate=400", "whole number"},
        {"count=8,rate=400G", "Gb/s"},
        {"count=8,rate=2,5", "Gb/s"},
        {"count=8,link_layer=IB", "InfiniBand"},
        {"count=8,device=", "regular expression"},
        {"count=8,device=mlx5,rates=400", "it takes"},
        {"count=8,device=a,count=2", "twice"},
        {"count=2,name=first", "same name"},
    };
    for (size_t i = 0; i < PLUGIN_COUNT(cases); i++) {
        struct groups groups = {0};
        assert_null(expect_add(&groups, "count=1,name=first"));
        const char *problem = expect_add(&groups, cases[i][0]);
        assert_true(problem && strstr(problem, cases[i][1]));
        expect_free(&groups);
    }
}

TEST(a_slow_port_stays_in_its_group_and_does_not_stand_in_for_a_fast_one) {
    static const struct {
        const char *link_layer;
        double best, expected;
        uint32_t groups;
    } ports[] = {
        {"InfiniBand", 400, 400, 1 | 4}, {"InfiniBand", 200, 400, 1 | 4},
        {"InfiniBand", 800, 400, 1 | 4}, {"InfiniBand", 100, 100, 2 | 4},
        {"InfiniBand", 25, 100, 2 | 4},  {"Ethernet", 400, 0, 4},
    };
    struct groups groups = {0};
    assert_null(expect_add(&groups, "count=8,link_layer=InfiniBand,rate=400"));
    assert_null(expect_add(&groups, "count=2,link_layer=InfiniBand,rate=100"));
    assert_null(expect_add(&groups, "count=11"));
    for (size_t i = 0; i < PLUGIN_COUNT(ports); i++) {
        struct expected_rate expected;
        assert_int_equal(expect_for_port(&groups, 7, ports[i].link_layer, ports[i].best, &expected),
                         ports[i].groups);
        assert_true(expected.least == ports[i].expected);
    }
    expect_free(&groups);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(case_order_and_spaces_do_not_matter),
        cmocka_unit_test(a_bad_definition_is_refused_with_its_cause),
        cmocka_unit_test(a_slow_port_stays_in_its_group_and_does_not_stand_in_for_a_fast_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
