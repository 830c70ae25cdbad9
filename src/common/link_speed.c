/* The speeds and widths of InfiniBand links. */
#include "common/link_speed.h"

#include <strings.h>

/* Up to QDR, 10 bits on the wire carry 8 of data; FDR10's and FDR's 66 carry 64. From EDR on, the
 * nominal rate is the data rate. */
const struct link_speed_row link_speeds[LINK_SPEED_COUNT] = {
    [LINK_SPEED_UNKNOWN] = {"", 0, "", 0},
    [LINK_SPEED_SDR] = {"SDR", 2.5, "2.5", 250000000},
    [LINK_SPEED_DDR] = {"DDR", 5, "5.0", 500000000},
    [LINK_SPEED_QDR] = {"QDR", 10, "10.0", 1000000000},
    [LINK_SPEED_FDR10] = {"FDR10", 10, "", 1250000000},
    [LINK_SPEED_FDR] = {"FDR", 14, "14.0625", 1704545454},
    [LINK_SPEED_EDR] = {"EDR", 25, "25.78125", 3125000000},
    [LINK_SPEED_HDR] = {"HDR", 50, "53.125", 6250000000},
    [LINK_SPEED_NDR] = {"NDR", 100, "106.25", 12500000000},
    [LINK_SPEED_XDR] = {"XDR", 200, "212.5", 25000000000},
};

const struct link_width_row link_widths[LINK_WIDTH_COUNT] = {
    {"1X", 1}, {"4X", 4}, {"8X", 8}, {"12X", 12}, {"2X", 2}};

enum link_speed link_speed_named(const char *name) {
    for (enum link_speed speed = LINK_SPEED_SDR; name && speed < LINK_SPEED_COUNT; speed++)
        if (strcasecmp(name, link_speeds[speed].name) == 0)
            return speed;
    return LINK_SPEED_UNKNOWN;
}

uint8_t link_lanes_named(const char *name) {
    for (unsigned i = 0; name && i < LINK_WIDTH_COUNT; i++)
        if (strcasecmp(name, link_widths[i].name) == 0)
            return link_widths[i].lanes;
    return 0;
}

uint8_t link_lanes_of_mask(unsigned mask) {
    for (unsigned i = 0; i < LINK_WIDTH_COUNT; i++)
        if (mask == 1U << i)
            return link_widths[i].lanes;
    return 0;
}

uint64_t link_bytes_per_second(unsigned lanes, enum link_speed speed) {
    return lanes * link_speeds[speed].lane_bytes_per_second;
}
