/* The check of a file's last chunk, on byte orders and lengths that this machine does not write. */
#include "unit/unit.h"

#include "trace/files.h"

// clang-format off
static const uint8_t BIG_ENDIAN_EVENTS[] = {
    3, 0x23, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 1, 2, /* events 1 to 258 */
    5, 0, 0, 0, 0, 0, 0, 2, 1,                               /* a time */
    12, 2, 2, 1,                                             /* Enter */
    13, 0xff,                                                /* Leave, of no region */
    83, 0xff, 0, 0, 0, 0, 0, 0, 0, 2, 2, 1,                  /* a record with a long length */
    2, 1,
};

static const uint8_t ENDLESS_RECORD[] = {
    3, 0x42, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
    10, 0xff, 0xf6, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, /* which would wrap to itself */
    2, 1,
};
// clang-format on

TEST(a_big_endian_chunk_is_whole_only_at_its_full_length) {
    uint64_t events = 0;
    for (size_t size = 0; size < sizeof BIG_ENDIAN_EVENTS; size++)
        assert_false(files_chunk_end(BIG_ENDIAN_EVENTS, size, FILES_EVENTS, &events));
    assert_true(
        files_chunk_end(BIG_ENDIAN_EVENTS, sizeof BIG_ENDIAN_EVENTS, FILES_EVENTS, &events));
    assert_int_equal(events, 258);
}

TEST(a_length_cannot_wrap_around) {
    uint64_t events = 0;
    assert_false(
        files_chunk_end(ENDLESS_RECORD, sizeof ENDLESS_RECORD, FILES_DEFINITIONS, &events));
}

TEST(an_anchor_has_a_name_before_its_suffix) {
    assert_true(files_is_anchor("run/traces.otf2"));
    assert_false(files_is_anchor("run/.otf2"));
    assert_false(files_is_anchor("run.otf2/traces"));
    assert_false(files_is_anchor("traces.otf2.part"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_big_endian_chunk_is_whole_only_at_its_full_length),
        cmocka_unit_test(a_length_cannot_wrap_around),
        cmocka_unit_test(an_anchor_has_a_name_before_its_suffix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
