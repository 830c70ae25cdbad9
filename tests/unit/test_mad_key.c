/* Files that hold an M_Key, as opensm and people write them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "mad/key.h"
#include "unit/unit.h"

#define KEY UINT64_C(0xfedcba9876543210)

static uint64_t key;
static char *error;

static bool load(const char *bytes, size_t length) {
    char path[32];
    int file = memfd_create("key", 0);
    assert_int_equal(write(file, bytes, length), length);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    bool loaded = mad_key_load(path, &key, &error);
    close(file);
    return loaded;
}

static void expect_error(const char *part) {
    assert_non_null(strstr(error, part));
    assert_null(strstr(error, "9876"));
    assert_int_equal(key, 0);
    free(error);
}

TEST(every_spelling_gives_the_same_key) {
    static const char *const files[] = {
        "0xfedcba9876543210",
        "18364758544493064720\n",
        ("\xef\xbb\xbf"
         "0XFEDCBA9876543210 \r\n\r\n"),
        "# the key\r0xfedcba9876543210\r",
        "sm_key 0x1\n#m_key 0x2\nm_key 0xfedcba9876543210\nm_key_lease_period 60\nlog (null)\n",
        "M_KEY = \"0xfedcba9876543210\" # ours\nm_key_per_port FALSE\n",
        "0x0002c90300000101 0xfedcba9876543210\n\n0x0002c90300000201 0xfedcba9876543210\n\n",
    };
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        assert_true(load(files[i], strlen(files[i])));
        assert_int_equal(key, KEY);
    }
    assert_true(load("m_key 0x0000000000000000\n", 25));
    assert_int_equal(key, 0);
}

TEST(what_is_unclear_is_refused_with_its_line_and_without_the_key) {
    static const char *const files[][2] = {
        {"", "has no key"},
        {"sm_key 0x9876\n", "has no key"},
        {"\n9876fedc\n", ":2: the key is not"},
        {"0000000000001234\n", ":1: the key is not"},
        {"m_key\n", ":1: the key is not"},
        {"m_key -9876\n", ":1: the key is not"},
        {"0x1fedcba9876543210\n", ":1: the key is not"},
        {"9876 5432\n", ":1: expected a key"},
        {"m_key 0x9876 5432\n", ":1: expected a key"},
        {"0x1 0x9876\n0x2 0x9877\n", ":2: this key differs"},
        {"m_key 0x9876\nm_key_per_port TRUE\n", ":2: each port has a key"},
    };
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        assert_false(load(files[i][0], strlen(files[i][0])));
        expect_error(files[i][1]);
    }
    assert_false(load("\xff\xfe\x31\0", 4));
    expect_error("UTF-8");
}

TEST(a_file_that_is_missing_or_endless_is_refused) {
    assert_false(mad_key_load("/nonexistent\033", &key, &error));
    expect_error("/nonexistent\\x1b: No such file");
    assert_false(mad_key_load("/dev/zero", &key, &error));
    expect_error("limit of 4 MiB");
    assert_true(mad_key_load(NULL, &key, &error));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_gives_the_same_key),
        cmocka_unit_test(what_is_unclear_is_refused_with_its_line_and_without_the_key),
        cmocka_unit_test(a_file_that_is_missing_or_endless_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
