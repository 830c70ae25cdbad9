/* The daemon's small rules: back-off, durations, and printable text. */
#include <math.h>
#include <string.h>

#include "common/flags.h"
#include "common/text.h"
#include "daemon/child.h"
#include "unit/unit.h"

TEST(the_wait_doubles_to_a_limit_and_starts_over_after_a_steady_minute) {
    struct child child = {"a ", "child", .due = 0};
    uint64_t now = PLUGIN_SECOND;
    static const uint64_t QUARTERS[] = {1, 2, 4, 8, 16, 32, 64, 128, 128, 128};
    for (size_t i = 0; i < PLUGIN_COUNT(QUARTERS); i++) {
        assert_true(child_is_due(&child, now));
        child_started(&child, 1, now);
        child_ended(&child, 1 << 8, now);
        now += QUARTERS[i] * PLUGIN_SECOND / 4;
        assert_false(child_is_due(&child, now - 1));
    }
    child_started(&child, 1, now);
    now += 60 * PLUGIN_SECOND;
    assert_false(child_is_due(&child, now));
    child_ended(&child, 0, now);
    assert_int_equal(child.due - now, PLUGIN_SECOND / 4);
}

TEST(durations_need_a_unit_and_nothing_else) {
    assert_true(flags_parse_duration("250ms") == 0.25 && flags_parse_duration("1h30m") == 5400);
    assert_true(flags_parse_duration("1.5m") == 90 && flags_parse_duration("0") == 0);
    const char *bad[] = {"",     "5",    "s",    "-1s",  "5 s", "5sec",
                         "1e3s", "0x1s", "infs", "1..s", "400d"};
    for (size_t i = 0; i < PLUGIN_COUNT(bad); i++)
        assert_true(isnan(flags_parse_duration(bad[i])));
}

TEST(text_is_cut_between_characters_and_escapes) {
    char out[6];
    assert_int_equal(text_printable(out, sizeof out, "abcd\xc3\xa9"), 4);
    assert_int_equal(text_printable(out, sizeof out, "ab\n"), 2);
    text_printable(out, sizeof out, "a\xc3");
    assert_string_equal(out, "a\\xc3");
}

TEST(surrogates_overlong_forms_and_c1_controls_are_escaped) {
    char out[64];
    text_printable(out, sizeof out, "\xed\xa0\x80\xc0\xaf\xc2\x9b\xf0\x9f\x94\x8c");
    assert_string_equal(out, "\\xed\\xa0\\x80\\xc0\\xaf\\xc2\\x9b\xf0\x9f\x94\x8c");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_wait_doubles_to_a_limit_and_starts_over_after_a_steady_minute),
        cmocka_unit_test(durations_need_a_unit_and_nothing_else),
        cmocka_unit_test(text_is_cut_between_characters_and_escapes),
        cmocka_unit_test(surrogates_overlong_forms_and_c1_controls_are_escaped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
