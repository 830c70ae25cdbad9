/* For how long /metrics keeps one wording of a condition's evidence. */
#include "http/held_evidence.h"
#include "unit/unit.h"

static struct held_evidence held;

static const char *ask(uint64_t row, uint64_t since, char *evidence) {
    return held_evidence_of(&held, &(struct row){.id = row},
                            &(struct condition){.since = since, .evidence = evidence});
}

static int tear_down(void **state) {
    (void)state;
    held_evidence_free(&held);
    return 0;
}

TEST(each_wording_is_kept_until_its_time_is_up) {
    held_evidence_begin(&held, 0);
    assert_string_equal(ask(9, 1, "130 errors"), "130 errors");
    held_evidence_begin(&held, HELD_EVIDENCE_TIME - 1);
    assert_string_equal(ask(9, 1, "900 errors"), "130 errors");
    assert_string_equal(ask(2, 1, "3 losses"), "3 losses");
    held_evidence_begin(&held, HELD_EVIDENCE_TIME);
    assert_string_equal(ask(9, 1, "901 errors"), "901 errors");
    assert_string_equal(ask(2, 1, "4 losses"), "3 losses");
}

TEST(a_condition_that_is_raised_anew_has_its_own_evidence) {
    held_evidence_begin(&held, 0);
    assert_string_equal(ask(9, 1, "130 errors"), "130 errors");
    held_evidence_begin(&held, 1);
    assert_string_equal(ask(9, 2, "500 errors"), "500 errors");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(each_wording_is_kept_until_its_time_is_up, tear_down),
        cmocka_unit_test_teardown(a_condition_that_is_raised_anew_has_its_own_evidence, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
