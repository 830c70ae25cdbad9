/* The speeds and widths of InfiniBand links.
 *
 * A link has two rates. The nominal one is its name in sysfs, ibstat and `expect`: 40 Gb/s for 4X
 * QDR. The data rate is what is left after line coding, and what traffic can reach: 4e9 bytes a
 * second. Our link_rate_bytes_per_second is the data rate, on a host and in the fabric alike. */
#ifndef COMMON_LINK_SPEED_H
#define COMMON_LINK_SPEED_H

#include <stdint.h>

/* Of one lane, slowest first. */
enum link_speed {
    LINK_SPEED_UNKNOWN,
    LINK_SPEED_SDR,
    LINK_SPEED_DDR,
    LINK_SPEED_QDR,
    LINK_SPEED_FDR10,
    LINK_SPEED_FDR,
    LINK_SPEED_EDR,
    LINK_SPEED_HDR,
    LINK_SPEED_NDR,
    LINK_SPEED_XDR,
    LINK_SPEED_COUNT
};

/* The row of LINK_SPEED_UNKNOWN has empty texts and zeros. */
extern const struct link_speed_row {
    const char *name;               /* "EDR" */
    double lane_gigabits;           /* nominal: 25 */
    const char *signalling;         /* gigabits on the wire, as iblinkinfo prints them */
    uint64_t lane_bytes_per_second; /* of data */
} link_speeds[LINK_SPEED_COUNT];

enum { LINK_WIDTH_COUNT = 5 };

/* Row N is bit N of PortInfo's LinkWidthActive. */
extern const struct link_width_row {
    const char *name; /* "4X" */
    uint8_t lanes;
} link_widths[LINK_WIDTH_COUNT];

/* These take any letter case, and NULL. What they do not know gives 0. */
enum link_speed link_speed_named(const char *name);
uint8_t link_lanes_named(const char *name);

/* From LinkWidthActive; 0 unless exactly one known bit is set. */
uint8_t link_lanes_of_mask(unsigned mask);

/* The data rate each way; 0 if either is unknown. It is not for Ethernet, whose sysfs `rate` only
 * borrows these names: there the nominal rate is the data rate. */
uint64_t link_bytes_per_second(unsigned lanes, enum link_speed speed);

#endif
