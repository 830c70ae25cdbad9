/* Which registers a read asks for, and what it makes of refusals and of silence. */
#include <math.h>

#include "phy/read.h"
#include "unit/harmless.h"
#include "unit/unit.h"

#define MINUTE (60 * PLUGIN_SECOND)
#define DAY (1440 * MINUTE)

static const struct phy_link NDR = {.up = true, .retransmits = true, .lanes = 4, .gigabits = 400};

static struct firmware {
    uint8_t data[MAD_REGISTER_COUNT][MAD_REGISTER_SIZE];
    enum mad_status status[MAD_REGISTER_COUNT];
    unsigned asked[MAD_REGISTER_COUNT];
    bool silent;
    struct mad_register_request for_errors;
} firmware;
static struct phy_chip chip;
static struct phy_port port;
static uint64_t now;

static void count(uint8_t minutes, uint8_t symbol_errors) {
    uint8_t *group = firmware.data[MAD_PPCNT_ERRORS] + 8;
    group[0x05] = group[0x08] = minutes; /* the time, and the bits in units of 2^56 */
    group[0x17] = symbol_errors;
}

static int set_up(void **state) {
    (void)state;
    firmware = (struct firmware){0};
    firmware.data[MAD_GENERAL_INFO][125] = 0x10;
    firmware.data[MAD_PMLP][3] = 4;
    memcpy(&firmware.data[MAD_PDDR_MODULE_MICROWATTS][8 + 0x3c], "SN1", sizeof "SN1");
    firmware.data[MAD_PDDR_MODULE_MICROWATTS][8 + 4] = 2 << 4; /* optical */
    count(1, 0);
    chip = (struct phy_chip){.vendor_id = MAD_REGISTER_VENDOR};
    phy_port_init(&port);
    phy_port_see_link(&port, NDR, false);
    now = DAY;
    return 0;
}

/* A minute after the last. Returns the number of queries. */
static unsigned read_port(void) {
    struct phy_read read = {.chip = &chip, .port = &port, .number = 1, .interval = MINUTE};
    unsigned queries = 0;
    for (phy_read_begin(&read, now += MINUTE); phy_read_next(&read); queries++) {
        struct mad_register_request request = read.query.request;
        uint8_t packet[MAD_PACKET_SIZE] = {1, MAD_REGISTER_CLASS, 1, 1};
        mad_register_build(packet, request);
        assert_null(harmless_fault(packet));
        firmware.asked[request.name]++;
        if (request.name == MAD_PPCNT_ERRORS)
            firmware.for_errors = request;
        if (request.name == MAD_PLIB) /* local ports 9 and 10 are ports 2 and 1 */
            firmware.data[MAD_PLIB][3] = request.index < 9 ? 0 : (uint8_t)(11 - request.index);
        enum mad_status status = firmware.silent ? MAD_TIMED_OUT : firmware.status[request.name];
        read.query.unsupported = status == MAD_REFUSED;
        phy_read_take(&read, status, status == MAD_OK ? firmware.data[request.name] : NULL);
    }
    return queries;
}

TEST(what_training_settles_is_read_only_when_the_link_comes_up) {
    assert_int_equal(read_port(), 5);
    assert_int_equal(read_port(), 2);
    phy_port_see_link(&port, NDR, true);
    assert_int_equal(read_port(), 4);
    assert_int_equal(firmware.asked[MAD_GENERAL_INFO], 1);
    assert_int_equal(firmware.asked[MAD_PMLP], 2);
}

TEST(a_reply_of_all_ones_does_not_say_that_registers_can_be_read) {
    memset(firmware.data[MAD_GENERAL_INFO], 0xff, MAD_REGISTER_SIZE);
    assert_int_equal(read_port(), 1);
    assert_int_equal(read_port(), 0);
}

TEST(a_refusal_is_remembered_for_a_day) {
    firmware.status[MAD_PPCNT_ERRORS] = MAD_REFUSED;
    for (unsigned minute = 0; minute < 1440; minute++)
        read_port();
    assert_int_equal(firmware.asked[MAD_PPCNT_ERRORS], 1);
    assert_int_equal(phy_port_errors(&port).kind, PLUGIN_VALUE_ABSENT);
    assert_string_equal(port.module.serial, "SN1");
    firmware.status[MAD_PPCNT_ERRORS] = MAD_OK;
    read_port();
    assert_int_equal(phy_port_errors(&port).kind, PLUGIN_VALUE_READING);
}

TEST(a_garbled_reply_makes_a_value_absent_and_is_no_refusal) {
    read_port();
    firmware.status[MAD_PPCNT_ERRORS] = MAD_GARBLED;
    assert_int_equal(read_port(), 2);
    assert_int_equal(phy_port_errors(&port).kind, PLUGIN_VALUE_ABSENT);
    assert_true(isnan(port.ratios[PHY_SYMBOL]));
    firmware.status[MAD_PPCNT_ERRORS] = MAD_OK;
    count(3, 8);
    read_port();
    assert_true(port.ratios[PHY_SYMBOL] == 8 / 0x2p56);
}

TEST(a_group_of_zeros_is_no_healthy_link) {
    count(0, 0);
    read_port();
    assert_int_equal(phy_port_errors(&port).kind, PLUGIN_VALUE_ABSENT);
}

TEST(effective_errors_are_absent_where_the_firmware_does_not_count_them) {
    read_port();
    assert_int_equal(port.counters.errors[PHY_EFFECTIVE], PHY_NO_COUNT);
    memcpy(&firmware.data[MAD_PPCNT_ERRORS][8 + 0x66], (uint8_t[]){255, 15}, 2); /* 15E-255 */
    read_port();
    assert_int_equal(port.counters.errors[PHY_EFFECTIVE], 0);
}

TEST(a_silent_chip_is_asked_ever_less_often) {
    read_port();
    firmware.silent = true;
    char asked[27] = "";
    for (size_t minute = 0; minute < sizeof asked - 1; minute++)
        asked[minute] = (char)('0' + read_port());
    assert_string_equal(asked, "11101000100000001000000010");
    assert_int_equal(port.module.presence, PHY_UNREAD);
    firmware.silent = false;
    now += 8 * MINUTE;
    assert_int_equal(read_port(), 2);
}

TEST(the_errors_of_training_shut_the_gate_until_they_have_been_read) {
    read_port();
    assert_int_equal(phy_port_take_gate(&port).kind, PLUGIN_VALUE_NUMBER); /* a baseline */
    read_port();
    assert_int_equal(phy_port_take_gate(&port).kind, PLUGIN_VALUE_ABSENT);
    phy_port_see_link(&port, NDR, true);
    count(2, 200);
    firmware.silent = true;
    read_port();
    phy_port_take_gate(&port);
    firmware.silent = false;
    read_port();
    assert_int_equal(phy_port_take_gate(&port).kind, PLUGIN_VALUE_NUMBER);
    assert_false(phy_port_in_trouble(&port, DAY));
    count(3, 201);
    read_port();
    assert_int_equal(phy_port_take_gate(&port).kind, PLUGIN_VALUE_ABSENT);
    assert_true(phy_port_in_trouble(&port, DAY));
}

TEST(and_until_a_rule_has_been_given_them) {
    read_port();
    firmware.status[MAD_PPCNT_ERRORS] = MAD_GARBLED;
    read_port();
    phy_port_take_gate(&port); /* beside an absent count */
    firmware.status[MAD_PPCNT_ERRORS] = MAD_OK;
    read_port();
    assert_int_equal(phy_port_take_gate(&port).kind, PLUGIN_VALUE_NUMBER);
}

TEST(a_switch_is_asked_by_its_local_ports) {
    chip.switch_ports = 2;
    read_port();
    read_port();
    assert_int_equal(firmware.asked[MAD_PLIB], 10);
    assert_int_equal(firmware.for_errors.index, 10);
    assert_false(firmware.for_errors.by_ib_port);
}

TEST(a_switch_without_a_map_is_asked_by_infiniband_port_and_has_no_lanes) {
    chip.switch_ports = 2;
    firmware.status[MAD_PLIB] = MAD_REFUSED;
    read_port();
    assert_int_equal(firmware.asked[MAD_PLIB], 1);
    assert_int_equal(firmware.for_errors.index, 1);
    assert_true(firmware.for_errors.by_ib_port);
    assert_int_equal(port.lanes.count, 0);
}

TEST(a_reply_about_another_port_or_page_is_not_taken) {
    const struct mad_register_request asked = {MAD_PDDR_MODULE, .index = 7};
    const struct mad_register_request others[] = {{MAD_PDDR_MODULE, .index = 8},
                                                  {MAD_PDDR_LINK_DOWN, .index = 7},
                                                  {MAD_PPHCR, .index = 7},
                                                  {.name = MAD_GENERAL_INFO},
                                                  asked};
    for (size_t i = 0; i < PLUGIN_COUNT(others); i++) {
        uint8_t reply[MAD_PACKET_SIZE] = {0};
        mad_register_build(reply, others[i]);
        assert_int_equal(mad_register_matches(reply, asked), i + 1 == PLUGIN_COUNT(others));
    }
}

TEST(no_request_can_do_harm) {
    for (enum mad_register name = 0; name < MAD_REGISTER_COUNT; name++)
        for (unsigned index = 0; index < 512; index++) {
            uint8_t packet[MAD_PACKET_SIZE] = {1, MAD_REGISTER_CLASS, 1, 1};
            mad_register_build(packet,
                               (struct mad_register_request){name, (uint8_t)index, index > 255});
            assert_null(harmless_fault(packet));
            packet[MAD_REGISTER_OFFSET + 4] |= 0x80; /* clears PPCNT */
            assert_non_null(harmless_fault(packet));
        }
}

#define CASE(name) cmocka_unit_test_setup(name, set_up)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(what_training_settles_is_read_only_when_the_link_comes_up),
        CASE(a_reply_of_all_ones_does_not_say_that_registers_can_be_read),
        CASE(a_refusal_is_remembered_for_a_day),
        CASE(a_garbled_reply_makes_a_value_absent_and_is_no_refusal),
        CASE(a_group_of_zeros_is_no_healthy_link),
        CASE(effective_errors_are_absent_where_the_firmware_does_not_count_them),
        CASE(a_silent_chip_is_asked_ever_less_often),
        CASE(the_errors_of_training_shut_the_gate_until_they_have_been_read),
        CASE(and_until_a_rule_has_been_given_them),
        CASE(a_switch_is_asked_by_its_local_ports),
        CASE(a_switch_without_a_map_is_asked_by_infiniband_port_and_has_no_lanes),
        CASE(a_reply_about_another_port_or_page_is_not_taken),
        CASE(no_request_can_do_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
