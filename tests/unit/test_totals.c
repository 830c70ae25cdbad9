/* Saving totals, and what a restart makes of them. */
#include <zlib.h>

#include "daemon/totals.h"
#include "unit/toy.h"
#include "unit/unit.h"

static void read_raw(struct toy *toy, uint64_t raw) {
    toy_step(toy, "a", TOY_BYTES, plugin_reading(raw, (struct plugin_format){.multiplier = 4}));
}

static struct toy *restart(struct toy *toy, bool final) {
    struct buffer bytes = {0};
    totals_write(&bytes, toy->store, "boot", final);
    toy_free(toy);
    toy = toy_new(PLUGIN_SECOND, 0);
    assert_int_equal(totals_read(toy->store, bytes.data, bytes.length, "boot"), TOTALS_RESTORED);
    buffer_free(&bytes);
    return toy;
}

static uint64_t total(struct toy *toy, size_t column) {
    return toy_cell(toy, column, ASPECT_VALUE).count;
}

TEST(a_restored_row_is_unseen_until_sampled_and_outlasts_sweeps_and_restarts) {
    struct toy *toy = toy_new(PLUGIN_SECOND, 0);
    read_raw(toy, 100);
    read_raw(toy, 3);
    toy = restart(toy, false);
    store_sweep(toy->store, 0, 0);
    store_publish(toy->store);
    assert_int_equal(toy_rows(toy), 0);
    toy = restart(toy, false);
    read_raw(toy, 5);
    assert_int_equal(total(toy, TOY_BYTES), 4 * 105);
    toy_free(toy);
}

TEST(a_clear_after_a_crash_restarts_a_total_that_may_have_been_served_higher) {
    static const struct {
        bool moving, final;
        uint64_t expected;
    } CASES[] = {{true, false, 2}, {true, true, 102}, {false, false, 102}};
    for (size_t i = 0; i < PLUGIN_COUNT(CASES); i++) {
        struct toy *toy = toy_new(PLUGIN_SECOND, 0);
        read_raw(toy, CASES[i].moving ? 90 : 100);
        read_raw(toy, 100);
        toy = restart(toy, CASES[i].final);
        read_raw(toy, 2);
        assert_int_equal(total(toy, TOY_BYTES), 4 * CASES[i].expected);
        toy_free(toy);
    }
}

TEST(a_self_restoring_row_is_saved_only_at_a_clean_stop) {
    for (int final = 0; final < 2; final++) {
        struct toy *toy = toy_new(PLUGIN_SECOND, 0);
        toy_step(toy, "a", TOY_TIME, plugin_at_least(50));
        toy_step(toy, "a", TOY_TIME, plugin_increment(7));
        assert_false(store_table(toy->store, 0)->changes & TABLE_TOTALS_URGENT);
        toy = restart(toy, final);
        toy_step(toy, "a", TOY_TIME, plugin_at_least(20));
        assert_int_equal(total(toy, TOY_TIME), final ? 57 : 20);
        toy_free(toy);
    }
}

TEST(the_first_rise_of_a_total_asks_for_a_save_and_later_ones_do_not) {
    struct toy *toy = toy_new(PLUGIN_SECOND, 0);
    static const uint64_t READINGS[] = {100, 100, 101, 101, 102};
    for (size_t i = 0; i < PLUGIN_COUNT(READINGS); i++) {
        store_table(toy->store, 0)->changes = 0;
        read_raw(toy, READINGS[i]);
        assert_int_equal((store_table(toy->store, 0)->changes & TABLE_TOTALS_URGENT) != 0, i == 2);
    }
    read_raw(toy, 102); /* at rest when it is saved, it may still move unsaved */
    toy = restart(toy, false);
    toy_step(toy, "a", TOY_BYTES, plugin_reading(500, (struct plugin_format){.source = 1}));
    assert_int_equal(total(toy, TOY_BYTES), 500);
    toy_free(toy);
}

TEST(a_crash_loses_no_readings_and_nothing_of_a_slow_row) {
    for (int slow = 0; slow < 2; slow++) {
        struct toy *toy = toy_new((slow ? 60 : 1) * PLUGIN_SECOND, 0);
        toy_step(toy, "a", TOY_TIME, plugin_at_least(50));
        read_raw(toy, 100);
        read_raw(toy, 3);
        toy = restart(toy, false);
        read_raw(toy, 3);
        assert_int_equal(total(toy, TOY_BYTES), 4 * 103);
        toy_step(toy, "a", TOY_TIME, plugin_at_least(20));
        assert_int_equal(total(toy, TOY_TIME), slow ? 50 : 20);
        toy_free(toy);
    }
}

TEST(no_cut_or_flipped_file_restores_anything) {
    struct toy *toy = toy_new(PLUGIN_SECOND, 0);
    struct buffer bytes = {0};
    read_raw(toy, 100);
    totals_write(&bytes, toy->store, "boot", true);
    toy_free(toy);
    toy = toy_new(PLUGIN_SECOND, 0);
    assert_int_equal(totals_read(toy->store, bytes.data, bytes.length, "next"), TOTALS_OTHER_BOOT);
    for (size_t i = 0; i < bytes.length; i++) {
        assert_int_equal(totals_read(toy->store, bytes.data, i, "boot"), TOTALS_DAMAGED);
        bytes.data[i] ^= 4;
        assert_int_not_equal(totals_read(toy->store, bytes.data, bytes.length, "boot"),
                             TOTALS_RESTORED);
        bytes.data[i] ^= 4;
    }
    assert_int_equal(store_table(toy->store, 0)->row_count, 0);
    buffer_free(&bytes);
    toy_free(toy);
}

static void add_column(struct buffer *out, const char *name, uint64_t saved_total, uint64_t last) {
    buffer_append(out, name, strlen(name) + 1);
    buffer_append(out, "\1\0\4\0", 4);
    buffer_append(out, (uint64_t[]){saved_total, last}, 16);
}

/* Spelled out by hand, so that a change to the writer cannot hide a change of format. */
TEST(format_1_opens_though_tables_and_columns_have_since_gone) {
    static const char HEAD[] = "hca-exporter totals\0\1\1boot\0"
                               "gone\0\0\0"
                               "port\0\2a\0001";
    struct buffer bytes = {0};
    buffer_append(&bytes, HEAD, sizeof HEAD);
    add_column(&bytes, "dropped", 9, 9);
    add_column(&bytes, "bytes", 412, 3);
    buffer_append(&bytes, "down\0\10\0\0", 9); /* it was clear */
    buffer_append(&bytes, (uint64_t[2]){0}, 16);
    buffer_append(&bytes, "", 1);
    uint32_t sum = (uint32_t)crc32_z(0, (const Bytef *)bytes.data, bytes.length);
    buffer_append(&bytes, &sum, sizeof sum);

    struct toy *toy = toy_new(PLUGIN_SECOND, 0);
    assert_int_equal(totals_read(toy->store, bytes.data, bytes.length, "boot"), TOTALS_RESTORED);
    read_raw(toy, 4);
    assert_int_equal(total(toy, TOY_BYTES), 416);
    toy_step(toy, "a", TOY_DOWN, plugin_verdict(true));
    assert_true(toy_number(toy, TOY_DOWN, ASPECT_VALUE) == 1);
    buffer_free(&bytes);
    toy_free(toy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_restored_row_is_unseen_until_sampled_and_outlasts_sweeps_and_restarts),
        cmocka_unit_test(a_clear_after_a_crash_restarts_a_total_that_may_have_been_served_higher),
        cmocka_unit_test(a_self_restoring_row_is_saved_only_at_a_clean_stop),
        cmocka_unit_test(the_first_rise_of_a_total_asks_for_a_save_and_later_ones_do_not),
        cmocka_unit_test(a_crash_loses_no_readings_and_nothing_of_a_slow_row),
        cmocka_unit_test(no_cut_or_flipped_file_restores_anything),
        cmocka_unit_test(format_1_opens_though_tables_and_columns_have_since_gone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
