/* The layouts are those of mstflint's register_access_table.adb. */
#include "phy/decode.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "phy/bytes.h"

enum { PAGE = 8 }; /* where a group of PPCNT, or a page of PDDR, begins */

bool phy_decode_support(const uint8_t *data) {
    enum { CAPABILITIES = 124, READS_REGISTERS = 1 << 20 };
    uint64_t capabilities = data ? bytes_number(data + CAPABILITIES, 4) : 0;
    return (capabilities & READS_REGISTERS) && capabilities != UINT32_MAX;
}

static uint64_t count_at(const uint8_t *data, size_t offset) {
    return data ? bytes_number(data + PAGE + offset, 8) : PHY_NO_COUNT;
}

struct phy_counters phy_decode_counters(const uint8_t *data) {
    enum { BITS = 0x08, SYMBOL = 0x10, CORRECTED = 0x18, LANES = 0x20, EFFECTIVE = 0x7c };
    enum { EFFECTIVE_RATIO = 0x66 };
    /* Firmware that lacks the group may answer with zeros. */
    if (data && !count_at(data, 0) && !count_at(data, BITS))
        data = NULL;
    struct phy_counters counters = {
        .milliseconds = count_at(data, 0),
        .bits = count_at(data, BITS),
        .errors = {count_at(data, CORRECTED), count_at(data, EFFECTIVE), count_at(data, SYMBOL)}};
    for (size_t lane = 0; lane < PHY_LANES; lane++)
        counters.lane_errors[lane] = count_at(data, LANES + 8 * lane);
    /* Firmware that counts these gives a ratio of 15E-255 for none, and not 0E-0. */
    if (data && !counters.errors[PHY_EFFECTIVE] && !bytes_u16(data + PAGE + EFFECTIVE_RATIO))
        counters.errors[PHY_EFFECTIVE] = PHY_NO_COUNT;
    return counters;
}

/* A link without retransmission has received no codeword. */
void phy_decode_retransmissions(const uint8_t *data, uint64_t counts[PHY_RETRANSMISSIONS]) {
    data = count_at(data, 0) ? data : NULL;
    counts[PHY_REJECTED] = count_at(data, 0x08);
    counts[PHY_RESENT] = count_at(data, 0x20);
    counts[PHY_RETRIES] = count_at(data, 0x28);
}

struct phy_bins phy_decode_bins(const uint8_t *data) {
    struct phy_bins bins = {.count = data && data[0] >> 4 && data[5] <= PHY_BINS ? data[5] : 0};
    for (size_t bin = 0; bin < bins.count; bin++)
        bins.symbols[bin] = data[0x11 + 4 * bin] & 0x3f;
    return bins;
}

int phy_decode_highest_bin(const uint8_t *data, const struct phy_bins *bins) {
    int highest = -1;
    for (int bin = 0; bin < bins->count; bin++) {
        uint64_t count = count_at(data, 8 * (size_t)bin);
        if (count == PHY_NO_COUNT)
            return -1;
        highest = count ? bin : highest;
    }
    return highest;
}

void phy_decode_diagnosis(const uint8_t *data, struct phy_diagnosis *diagnosis) {
    *diagnosis = (struct phy_diagnosis){.code = NAN};
    if (!data || bytes_u16(data + PAGE + 6) == UINT16_MAX)
        return;
    diagnosis->code = bytes_u16(data + PAGE + 6);
    bytes_text(diagnosis->text, data + PAGE + 0x0c, PHY_DIAGNOSIS_LENGTH);
}

struct phy_link_down phy_decode_link_down(const uint8_t *data) {
    if (!data || (data[PAGE + 3] & 0x0f) > PHY_FAR_END)
        return (struct phy_link_down){0};
    return (struct phy_link_down){data[PAGE + 3] & 0x0f, data[PAGE + 7], data[PAGE + 11]};
}

enum { CABLE_ACTIVE = 1, CABLE_OPTICAL, CABLE_COPPER, CABLE_UNPLUGGED };

static void decode_identity(const uint8_t *page, struct phy_module *module) {
    static const char *const MEDIA[] = {"", "active cable", "optical module", "passive copper"};
    static const struct {
        const char *name;
        bool is_cmis;
    } FORMS[] = {{"QSFP28 ", false}, {"QSFP+ ", false}, {"SFP ", false},    {"QSA ", false},
                 {"", false},        {"SFP-DD ", true}, {"QSFP-DD ", true}, {"QSFP ", true},
                 {"OSFP ", true},    {"", false},       {"DSFP ", true},    {"QSFP ", false}};
    bool is_known = page[6] < PLUGIN_COUNT(FORMS);
    snprintf(module->type, sizeof module->type, "%s%s", is_known ? FORMS[page[6]].name : "",
             MEDIA[page[4] >> 4]);
    phy_module_set_length(module, is_known ? page[5] : 0, is_known && FORMS[page[6]].is_cmis);
    bytes_text(module->vendor, page + 0x14, PHY_NAME_LENGTH);
    bytes_text(module->part, page + 0x24, PHY_NAME_LENGTH);
    bytes_text(module->serial, page + 0x3c, PHY_NAME_LENGTH);
}

enum unit { CELSIUS, VOLTS, MICROWATTS, DBM, AMPERES, NO_UNIT };
enum { MOST_DBM = 40 }; /* ten watts */

static double convert(const uint8_t *page, size_t offset, enum unit unit) {
    unsigned bias_multiplier = page[0x9a] >> 2 & 3;
    switch (unit) {
    case CELSIUS:
        return bytes_s16(page + offset) / 256.0;
    case VOLTS:
        return bytes_u16(page + offset) / 1e4;
    case MICROWATTS:
        return bytes_u16(page + offset) / 1e6;
    case DBM:
        return bytes_s16(page + offset) <= MOST_DBM ? pow(10, bytes_s16(page + offset) / 10.0 - 3)
                                                    : NAN;
    case AMPERES:
        return bias_multiplier < 3 ? (bytes_u16(page + offset) << bias_multiplier) / 5e5 : NAN;
    default:
        return NAN;
    }
}

/* Old firmware gives whole dBm though microwatts were asked for, and does not say so. The upper
 * limits tell: a module's are a few dBm, or a thousand microwatts and more. */
static enum unit unit_of_power(const uint8_t *page) {
    int received = bytes_s16(page + 0x88), sent = bytes_s16(page + 0x8c);
    if (abs(received) > MOST_DBM || abs(sent) > MOST_DBM)
        return MICROWATTS;
    return bytes_number(page + 0x88, 8) ? DBM : NO_UNIT;
}

static void decode_measures(const uint8_t *page, struct phy_module *module) {
    static const struct {
        uint8_t value, limits, monitor;
    } PLACES[PHY_MEASURES] = {
        {0x4c, 0x80, 1}, {0x4e, 0x84, 2}, {0x50, 0x88, 8}, {0x60, 0x8c, 4}, {0x70, 0x90, 16}};
    enum unit power = unit_of_power(page);
    const enum unit units[PHY_MEASURES] = {CELSIUS, VOLTS, power, power, AMPERES};
    uint8_t monitors = page[0x9e];
    for (enum phy_measure measure = 0; measure < PHY_MEASURES; measure++) {
        size_t limits = PLACES[measure].limits;
        /* Old firmware names no monitor. A module has limits for what it measures. */
        if (monitors ? !(monitors & PLACES[measure].monitor) : !bytes_number(page + limits, 4))
            continue;
        phy_module_set_limits(module, measure, convert(page, limits, units[measure]),
                              convert(page, limits + 2, units[measure]));
        for (size_t lane = 0; lane < (measure >= PHY_RECEIVED ? PHY_LANES : 1); lane++)
            module->values[measure][lane] =
                convert(page, PLACES[measure].value + 2 * lane, units[measure]);
    }
    phy_module_end_reading(module);
}

void phy_decode_module(const uint8_t *data, struct phy_module *module) {
    unsigned cable = data ? data[PAGE + 4] >> 4 : 0;
    if (cable == CABLE_UNPLUGGED)
        *module = (struct phy_module){0};
    phy_module_unread(module);
    if (cable == CABLE_UNPLUGGED)
        module->presence = PHY_UNPLUGGED;
    if (cable < CABLE_ACTIVE || cable > CABLE_COPPER)
        return;
    decode_identity(data + PAGE, module);
    if (cable == CABLE_COPPER)
        module->presence = PHY_PASSIVE;
    else
        decode_measures(data + PAGE, module);
}

struct phy_lanes phy_decode_lanes(const uint8_t *data) {
    struct phy_lanes lanes = {.count = data && data[3] <= PHY_LANES ? data[3] : 0};
    for (size_t lane = 0; lane < lanes.count; lane++) {
        const uint8_t *word = data + 4 + 4 * lane;
        lanes.sending[lane] = word[1] & 0x0f;
        lanes.receiving[lane] = word[data[0] & 0x80 ? 0 : 1] & 0x0f;
        if (lanes.sending[lane] >= PHY_LANES || lanes.receiving[lane] >= PHY_LANES)
            return (struct phy_lanes){0};
    }
    return lanes;
}

unsigned phy_decode_ib_port(const uint8_t *data) {
    return data ? bytes_u16(data + 2) & 0x3ff : 0;
}

/* No chip runs at exactly 0 degrees, or at all ones. */
static double celsius_at(const uint8_t *data, size_t offset) {
    int eighths = data ? bytes_s16(data + offset) : 0;
    return eighths != 0 && eighths != -1 ? eighths / 8.0 : NAN;
}

void phy_decode_temperature(const uint8_t *data, struct phy_switch *health) {
    health->celsius = celsius_at(data, 0x06);
    health->peak_celsius = celsius_at(data, 0x0a);
    health->limit_celsius = celsius_at(data, 0x0e);
}

void phy_decode_firmware(const uint8_t *data, struct phy_switch *health) {
    health->uptime_seconds = NAN;
    *health->firmware = *health->board = '\0';
    unsigned major = data ? (unsigned)bytes_number(data + 0x44, 4) : 0;
    if (!major || major == UINT32_MAX)
        return;
    health->uptime_seconds = (double)bytes_number(data + 0x1c, 4);
    snprintf(health->firmware, sizeof health->firmware, "%u.%u.%04u", major,
             (unsigned)bytes_number(data + 0x48, 4), (unsigned)bytes_number(data + 0x4c, 4));
    bytes_text(health->board, data + 0x30, PHY_NAME_LENGTH);
}

uint16_t phy_decode_fans(const uint8_t *data) {
    return data && bytes_number(data + 4, 4) != UINT32_MAX ? bytes_u16(data + 4) : 0;
}

double phy_decode_fan_speed(const uint8_t *data) {
    return data && bytes_u16(data + 6) != UINT16_MAX ? (double)bytes_u16(data + 6) : NAN;
}

void phy_decode_fan_faults(const uint8_t *data, struct phy_switch *health) {
    bool known = data && bytes_number(data, 8) != UINT64_MAX;
    for (size_t fan = 0; fan < PHY_FANS; fan++)
        health->fan_faults[fan] =
            known ? (double)((bytes_u16(data) | bytes_u16(data + 4)) >> fan & 1) : NAN;
}
