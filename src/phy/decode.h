/* Turns the first block of NVIDIA's registers into values. Any bytes are safe to decode, and a NULL
 * `data`, for a register that could not be read, makes them all unknown. */
#ifndef PHY_DECODE_H
#define PHY_DECODE_H

#include "phy/module.h"

#define PHY_NO_COUNT UINT64_MAX

/* Errors as they arrive, as they are after error correction, and after retransmission too. */
enum phy_stage { PHY_RAW, PHY_EFFECTIVE, PHY_SYMBOL, PHY_STAGES };

/* Each may be PHY_NO_COUNT. */
struct phy_counters {
    uint64_t milliseconds; /* since they were cleared */
    uint64_t bits, errors[PHY_STAGES], lane_errors[PHY_LANES];
};

enum phy_retransmission { PHY_REJECTED, PHY_RESENT, PHY_RETRIES, PHY_RETRANSMISSIONS };

enum { PHY_BINS = 21, PHY_DIAGNOSIS_LENGTH = 200, PHY_FANS = 16 };

/* The most bad symbols that a codeword in each bin of the FEC histogram has. */
struct phy_bins {
    uint8_t count, symbols[PHY_BINS];
};

struct phy_diagnosis {
    double code; /* NaN if unknown */
    char text[PHY_DIAGNOSIS_LENGTH + 1];
};

enum phy_side { PHY_NEITHER, PHY_THIS_END, PHY_FAR_END };

/* Why a link last went down. All zero is unknown. */
struct phy_link_down {
    uint8_t side; /* enum phy_side: whose receiver took it down */
    uint8_t own_reason, far_reason;
};

/* Numbers are NaN, and texts empty, where unknown. */
struct phy_switch {
    double celsius, peak_celsius, limit_celsius, uptime_seconds;
    char firmware[36], board[PHY_NAME_LENGTH + 1];
    uint16_t fans; /* a bit for each tachometer */
    double fan_rpm[PHY_FANS], fan_faults[PHY_FANS];
};

bool phy_decode_support(const uint8_t *data);
struct phy_counters phy_decode_counters(const uint8_t *data);
void phy_decode_retransmissions(const uint8_t *data, uint64_t counts[PHY_RETRANSMISSIONS]);
struct phy_bins phy_decode_bins(const uint8_t *data);
/* The highest that has counted a codeword, or -1. */
int phy_decode_highest_bin(const uint8_t *data, const struct phy_bins *bins);
void phy_decode_diagnosis(const uint8_t *data, struct phy_diagnosis *diagnosis);
struct phy_link_down phy_decode_link_down(const uint8_t *data);
/* By the module's lanes. An odd page leaves it unread. */
void phy_decode_module(const uint8_t *data, struct phy_module *module);
/* None if they are odd. */
struct phy_lanes phy_decode_lanes(const uint8_t *data);
/* 0 if the local port has none. */
unsigned phy_decode_ib_port(const uint8_t *data);

void phy_decode_temperature(const uint8_t *data, struct phy_switch *health);
void phy_decode_firmware(const uint8_t *data, struct phy_switch *health);
uint16_t phy_decode_fans(const uint8_t *data);
double phy_decode_fan_speed(const uint8_t *data);
void phy_decode_fan_faults(const uint8_t *data, struct phy_switch *health);

#endif
