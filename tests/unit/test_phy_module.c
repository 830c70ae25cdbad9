/* A module's page of PDDR, where mstlink is no judge: microwatts, the multiplier of the bias, and
 * the lanes of a twin-port module. */
#include <math.h>
#include <string.h>

#include "phy/decode.h"
#include "unit/unit.h"

enum { VOLTS = 0x4e, RECEIVED = 0x50, SENT = 0x60, BIAS = 0x70 };

static uint8_t data[220];
static char words[PHY_WORDS_SIZE];

static void put(size_t offset, int value) {
    data[8 + offset] = (uint8_t)(value >> 8);
    data[8 + offset + 1] = (uint8_t)value;
}

/* Lane n receives 1000 + n microwatts. */
static int set_up(void **state) {
    static const int LIMITS[] = {80 * 256, -2560, 36300, 29700, 5000, 100, 5000, 200, 7000, 1000};
    (void)state;
    memset(data, 0, sizeof data);
    put(4, 2 << 12);
    put(0x4c, 50 * 256);
    put(VOLTS, 33000);
    for (size_t lane = 0; lane < PHY_LANES; lane++) {
        put(RECEIVED + 2 * lane, 1000 + (int)lane);
        put(SENT + 2 * lane, 1200);
        put(BIAS + 2 * lane, 4000);
    }
    for (size_t i = 0; i < PLUGIN_COUNT(LIMITS); i++)
        put(0x80 + 2 * i, LIMITS[i]);
    return 0;
}

static struct phy_module decode(struct phy_lanes lanes) {
    struct phy_module module = {0};
    phy_decode_module(data, &module);
    phy_module_select(&module, lanes);
    return module;
}

static enum phy_verdict judge(bool link_up) {
    struct phy_module module = decode(phy_first_lanes(4));
    return phy_module_judge(&module, link_up, words);
}

TEST(the_multiplier_scales_the_bias_and_its_limits) {
    for (int code = 0; code < 3; code++) {
        put(0x9a, code << 10);
        struct phy_module module = decode(phy_first_lanes(4));
        assert_float_equal(module.values[PHY_BIAS][3], 0.008 * (1 << code), 1e-9);
        assert_float_equal(module.limits[PHY_BIAS][PHY_HIGH], 0.014 * (1 << code), 1e-9);
    }
    put(0x9a, 3 << 10); /* reserved */
    assert_true(isnan(decode(phy_first_lanes(4)).values[PHY_BIAS][0]));
}

TEST(a_twin_port_takes_its_own_lanes_in_their_order) {
    uint8_t map[220] = {0x80, 0, 0, 2, 7, 4, 0, 0, 6, 5};
    put(RECEIVED, 20); /* the other port's */
    struct phy_module module = decode(phy_decode_lanes(map));
    assert_float_equal(module.values[PHY_RECEIVED][0], 1007e-6, 1e-10);
    assert_float_equal(module.values[PHY_RECEIVED][1], 1006e-6, 1e-10);
    assert_true(isnan(module.values[PHY_RECEIVED][2]));
    assert_int_equal(phy_module_judge(&module, true, words), PHY_FINE);
    map[0] = 0; /* it receives where it sends */
    assert_float_equal(decode(phy_decode_lanes(map)).values[PHY_RECEIVED][0], 1004e-6, 1e-10);
    map[5] = 9;
    assert_int_equal(phy_decode_lanes(map).count, 0);
}

TEST(one_dark_lane_is_an_alarm_and_all_of_them_are_unknown) {
    put(RECEIVED + 2, 100);
    assert_int_equal(judge(true), PHY_FINE);
    put(RECEIVED + 2, 0);
    assert_int_equal(judge(true), PHY_LIGHT_ALARM);
    assert_string_equal(words,
                        "lane 1 of the module receives -40.0 dBm; its lower limit is -10.0 dBm");
    assert_int_equal(judge(false), PHY_UNKNOWN);
    memset(data + 8 + RECEIVED, 0, 8);
    assert_int_equal(judge(true), PHY_UNKNOWN);
}

TEST(light_that_no_module_can_have_is_absent) {
    for (size_t limit = 0x88; limit < 0x90; limit += 4) { /* in whole dBm */
        put(limit, 7);
        put(limit + 2, -10);
    }
    put(RECEIVED, -3);
    struct phy_module module = decode(phy_first_lanes(4));
    assert_float_equal(module.values[PHY_RECEIVED][0], 501e-6, 1e-6);
    assert_true(isnan(module.values[PHY_RECEIVED][1]));
    assert_int_equal(phy_module_judge(&module, true, words), PHY_FINE);
}

TEST(heat_is_an_alarm_though_the_link_is_down) {
    put(0x4c, 81 * 256);
    assert_int_equal(judge(false), PHY_ALARM);
}

TEST(a_module_that_has_yet_to_measure_raises_nothing) {
    put(0x4c, 0);
    put(VOLTS, 0);
    assert_int_equal(judge(true), PHY_UNKNOWN);
    put(0x4c, -1);
    put(VOLTS, -1);
    assert_int_equal(judge(true), PHY_UNKNOWN);
}

TEST(a_serial_number_with_other_bytes_than_text_is_unknown) {
    memcpy(data + 8 + 0x3c, "MT2231 ", sizeof "MT2231 ");
    assert_string_equal(decode(phy_first_lanes(4)).serial, "MT2231");
    data[8 + 0x3c + 2] = '\033';
    assert_string_equal(decode(phy_first_lanes(4)).serial, "");
}

#define CASE(name) cmocka_unit_test_setup(name, set_up)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_multiplier_scales_the_bias_and_its_limits),
        CASE(a_twin_port_takes_its_own_lanes_in_their_order),
        CASE(one_dark_lane_is_an_alarm_and_all_of_them_are_unknown),
        CASE(light_that_no_module_can_have_is_absent),
        CASE(heat_is_an_alarm_though_the_link_is_down),
        CASE(a_module_that_has_yet_to_measure_raises_nothing),
        CASE(a_serial_number_with_other_bytes_than_text_is_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
